package bridge

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var owner = Owner{Config: route.Config{Prefix: route.DefaultPrefix}, UID: "1"}

func TestSlicesHoldOneFamilyAndAThousandAddresses(t *testing.T) {
	port := route.Port{Number: 80}
	targets := []*catalog.Service{{ClusterIP: "2001:db8::1", Ports: []route.Port{port}}}
	for i := range 1001 {
		targets = append(targets, &catalog.Service{ClusterIP: fmt.Sprintf("198.18.%d.%d", i/256, i%256), Ports: []route.Port{port}})
	}
	plan := owner.Plan(bridgedAt(port, targets), Parts{})

	var got []string
	for _, write := range plan.Writes[1:] {
		var slice discoveryv1.EndpointSlice
		require.NoError(t, json.Unmarshal(write.Body, &slice))
		got = append(got, fmt.Sprint(slice.Name, " ", slice.AddressType, " ", len(slice.Endpoints)))
	}
	assert.Equal(t, []string{"b-ipv4-80-0 IPv4 1000", "b-ipv4-80-1 IPv4 1", "b-ipv6-80-0 IPv6 1"}, got)
	assert.False(t, plan.Withdraws())
}

func TestSliceThatAFinalizerHoldsIsEmptied(t *testing.T) {
	held := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Name: "b-ipv4-80-0", ResourceVersion: "7", DeletionTimestamp: new(metav1.Now())},
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{"198.18.0.1"}}},
	}
	parts := Parts{Slices: []*discoveryv1.EndpointSlice{held}}
	writes := owner.Plan(selector.Decision{}, parts).Writes
	require.Len(t, writes, 1)
	assert.Equal(t, http.MethodPatch, writes[0].Method)
	assert.JSONEq(t, `{"endpoints": null, "metadata": {"resourceVersion": "7"}}`, string(writes[0].Body))
	assert.True(t, writes[0].Withdraws)

	held.Endpoints = nil
	assert.Empty(t, owner.Plan(selector.Decision{}, parts).Writes)
}
