package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAPodWithTwoAddressesCountsOnce(t *testing.T) {
	a := fixture.Web("a")
	services := fixture.CatalogOf(a)
	assert.Nil(t, services[fixture.Namespace].ReadyEndpoints(a, route.Port{Number: 80}))
	all := []catalog.Endpoints{
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv4, Ready: 2},
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv4, Ready: 3},
		{Service: "a", Ports: ",http,", Family: discoveryv1.AddressTypeIPv6, Ready: 4},
	}
	services.SetEndpoints(fixture.Namespace, all)
	services.SetEndpoints("without-services", all)
	assert.Equal(t, new(5), services[fixture.Namespace].ReadyEndpoints(a, route.Port{Number: 80}))
	assert.Len(t, services, 1)
}

func TestReadinessCountsUnlessTheSlotTakesAny(t *testing.T) {
	catalog := fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Web("b")), "b")
	for _, c := range []struct {
		options fixture.Notes
		want    string
	}{
		{fixture.Selecting(), "b"},
		{fixture.Selecting("match-endpoints", "any"), "a"},
		{fixture.Selecting("strategy", "weighted", "weights", "app=web:2"), "b"},
		{fixture.Selecting("strategy", "weighted", "weights", "app=web:2", "match-endpoints", "any"), "a:1,b:1"},
	} {
		assert.Equal(t, c.want, fixture.DecideFirst(t, fixture.HTTPRoute(c.options, "a"), catalog).Want.String(), c.options)
	}
}

func TestASliceCountsEndpointsThatAreReadyOrDoNotSay(t *testing.T) {
	got := catalog.FromEndpointSlice(&discoveryv1.EndpointSlice{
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
	assert.Equal(t, catalog.Endpoints{Service: "a", Family: discoveryv1.AddressTypeIPv6, Ports: ",http,,", Ready: 2, Starting: 2, Changed: 30}, got)
}

func TestReadyServicesComeFirstAndThenTheOneInUse(t *testing.T) {
	const cure = " for port 80: check its pods and its targetPort"
	abc := func() catalog.Catalog { return fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"), fixture.Web("c")) }
	for name, c := range map[string]struct {
		stored        string
		catalog       catalog.Catalog
		want, unready string
	}{
		"readiness is unknown":  {"c", abc(), "a", ""},
		"two are ready":         {"c", fixture.WithReady(abc(), "b", "c"), "b", ""},
		"an external name":      {"a", fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Web("b", fixture.External))), "b", ""},
		"none is ready":         {"c", fixture.WithReady(abc()), "c", "path-0: Service c in namespace shop has no ready endpoint" + cure},
		"none is ready or used": {"x", fixture.WithReady(abc()), "a", "path-0: Service a in namespace shop has no ready endpoint" + cure},
	} {
		d := fixture.DecideFirst(t, fixture.Ingress(fixture.Selecting("strategy", "first"), "/>"+c.stored), c.catalog)
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.unready, d.Unready, name)
	}
}
