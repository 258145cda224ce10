package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestASliceCountsEndpointsThatAreReadyOrDoNotSay(t *testing.T) {
	got := FromEndpointSlice(&discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Labels:            map[string]string{"kubernetes.io/service-name": "a"},
			CreationTimestamp: metav1.Unix(10, 0),
			ManagedFields:     []metav1.ManagedFieldsEntry{{Time: new(metav1.Unix(30, 0))}, {}, {Time: new(metav1.Unix(20, 0))}},
		},
		AddressType: discoveryv1.AddressTypeIPv6,
		Ports:       []discoveryv1.EndpointPort{{Name: new("http")}, {}},
		Endpoints: []discoveryv1.Endpoint{
			{},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(true)}},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(false)}},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(false)}},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(false), Terminating: new(true)}},
		},
	})
	assert.Equal(t, Endpoints{Service: "a", Family: discoveryv1.AddressTypeIPv6, Ports: ",http,,", Ready: 2, Starting: 2, Changed: 30}, got)
}

func TestAPodWithTwoAddressesCountsOnce(t *testing.T) {
	a := web("a")
	catalog := catalogOf(a)
	assert.Nil(t, catalog[home].readyEndpoints(a, Port{Number: 80}))
	all := []Endpoints{
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv4, Ready: 2},
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv4, Ready: 3},
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv6, Ready: 4},
	}
	catalog.SetEndpoints(home, all)
	catalog.SetEndpoints("without-services", all)
	assert.Equal(t, new(5), catalog[home].readyEndpoints(a, Port{Number: 80}))
	assert.Len(t, catalog, 1)
}

func TestReadyServicesComeFirstAndThenTheOneInUse(t *testing.T) {
	const cure = " for port 80: check its pods and its targetPort"
	abc := func() Catalog { return catalogOf(web("a"), web("b"), web("c")) }
	for name, c := range map[string]struct {
		stored        string
		catalog       Catalog
		want, unready string
	}{
		"readiness is unknown":  {"c", abc(), "a", ""},
		"two are ready":         {"c", withReady(abc(), "b", "c"), "b", ""},
		"an external name":      {"a", withReady(catalogOf(web("a"), web("b", external))), "b", ""},
		"none is ready":         {"c", withReady(abc()), "c", "path-0: Service c in namespace shop has no ready endpoint" + cure},
		"none is ready or used": {"x", withReady(abc()), "a", "path-0: Service a in namespace shop has no ready endpoint" + cure},
	} {
		d := decideFirst(t, ingress(selecting("strategy", "first"), "/>"+c.stored), c.catalog)
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.unready, d.Unready, name)
	}
}

func TestReadinessCountsUnlessTheSlotTakesAnyOrHasWeights(t *testing.T) {
	catalog := withReady(catalogOf(web("a"), web("b")), "b")
	for want, n := range map[string]notes{
		"b":       selecting(),
		"a":       selecting("match-endpoints", "any"),
		"a:1,b:1": selecting("strategy", "weighted", "weights", "app=web:2"),
	} {
		assert.Equal(t, want, decideFirst(t, httpRoute(n, "a"), catalog).Want.String())
	}
}

func TestAChoiceIsDueSinceTheLastChangeThatItDependsOn(t *testing.T) {
	catalog := catalogOf(web("a", createdAt(10)), web("b", createdAt(20)))
	catalog.SetEndpoints(home, []Endpoints{{Service: "a", Ready: 1, Changed: 15}, {Service: "b", Changed: 30}, {Service: "b", Changed: 25}})
	for want, n := range map[time.Time]notes{
		time.Unix(10, 0): selecting("match-endpoints", "any", "strategy", "first"),
		time.Unix(20, 0): selecting("strategy", "round-robin", "match-endpoints", "any"),
		time.Unix(30, 0): selecting(),
		{}:               selecting("match-pin", "a"),
	} {
		assert.Equal(t, want, decideFirst(t, httpRoute(n, "x"), catalog).DueSince(), n)
	}
}
