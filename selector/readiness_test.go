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
		Endpoints: []discoveryv1.Endpoint{
			{},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(true)}},
			{Conditions: discoveryv1.EndpointConditions{Ready: new(false)}},
		},
	})
	assert.Equal(t, Endpoints{Service: "a", Family: discoveryv1.AddressTypeIPv6, Ready: 2, Changed: 30}, got)
}

func TestAPodWithTwoAddressesCountsOnce(t *testing.T) {
	a := web("a")
	catalog := catalogOf(a)
	assert.Nil(t, catalog[home].readyEndpoints(a))
	all := []Endpoints{
		{Service: "a", Family: discoveryv1.AddressTypeIPv4, Ready: 2},
		{Service: "a", Family: discoveryv1.AddressTypeIPv4, Ready: 3},
		{Service: "a", Family: discoveryv1.AddressTypeIPv6, Ready: 4},
	}
	catalog.SetEndpoints(home, all)
	catalog.SetEndpoints("without-services", all)
	assert.Equal(t, new(5), catalog[home].readyEndpoints(a))
	assert.Len(t, catalog, 1)
}

func TestReadyServicesComeFirstAndThenTheOneInUse(t *testing.T) {
	abc := func() Catalog { return catalogOf(web("a"), web("b"), web("c")) }
	for name, c := range map[string]struct {
		stored        string
		catalog       Catalog
		want, unready string
	}{
		"readiness is unknown":  {"c", abc(), "a", ""},
		"two are ready":         {"c", withReady(abc(), "b", "c"), "b", ""},
		"an external name":      {"a", withReady(catalogOf(web("a"), web("b", external))), "b", ""},
		"none is ready":         {"c", withReady(abc()), "c", "path-0: Service c in namespace shop has no ready endpoint: check its pods"},
		"none is ready or used": {"x", withReady(abc()), "a", "path-0: Service a in namespace shop has no ready endpoint: check its pods"},
	} {
		d := decideFirst(t, ingress(selecting("match-endpoints", "ready"), "/>"+c.stored), c.catalog)
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.unready, d.Unready, name)
	}
}

func TestReadinessCountsOnlyWhereItIsAskedFor(t *testing.T) {
	assert.True(t, ingress(selecting("match-endpoints-path-1", " Ready")).AsksReadiness())
	route := ingress(selecting("match-endpoints", "any", "match-name", "ready"), "/>b")
	assert.False(t, route.AsksReadiness())
	d := decideFirst(t, ingress(selecting(), "/>b"), withReady(catalogOf(web("a"), web("b")), "b"))
	assert.Equal(t, "a", d.Want.String())
}

func TestAChoiceIsDueSinceTheLastChangeThatItDependsOn(t *testing.T) {
	catalog := catalogOf(web("a", createdAt(10)), web("b", createdAt(20)))
	catalog.SetEndpoints(home, []Endpoints{{Service: "a", Ready: 1, Changed: 15}, {Service: "b", Changed: 30}, {Service: "b", Changed: 25}})
	for want, n := range map[time.Time]notes{
		time.Unix(10, 0): selecting(),
		time.Unix(20, 0): selecting("strategy", "round-robin"),
		time.Unix(30, 0): selecting("match-endpoints", "ready"),
		{}:               selecting("match-pin", "a"),
	} {
		assert.Equal(t, want, catalog.DueSince(decideFirst(t, httpRoute(n, "x"), catalog)), n)
	}
}
