package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestRoutesAreSortedAndFoundByNameAndKind(t *testing.T) {
	httpRoute := &Route{Route: route.Route{Kind: route.HTTPRoute, Name: "web"}}
	web := FormerIngress("a", "web")
	api := FormerIngress("a", "api")
	got := (&Contents{Routes: []*Route{web, httpRoute, api}}).Snapshot("a")
	assert.Equal(t, []*Route{api, httpRoute, web}, got.Routes)
	assert.Same(t, web, got.Find(FormerIngress("a", "web")))
	assert.Nil(t, got.Find(FormerIngress("a", "gone")))
}

func TestReadinessIsKnownOnlyIfEndpointsWereRead(t *testing.T) {
	route := NewRoute(bridging, ingress("x", nil))
	for lacksSlices, want := range map[error]*int{assert.AnError: nil, nil: new(2)} {
		contents := Contents{
			Services:    []*catalog.Service{{Namespace: "a", Name: "x"}},
			Endpoints:   []catalog.Endpoints{{Service: "x", Ports: ",,", Ready: 2}},
			LacksSlices: lacksSlices,
		}
		got := contents.Snapshot("a")
		assert.Equal(t, want, selector.ReadyEndpoints(got.Catalog, &route.Route, &route.Slots[0], nil))
	}
}

func TestSlicesWithNoOwnerGoToTheIngressThatCouldHaveTheirBridge(t *testing.T) {
	labels := map[string]string{discoveryv1.LabelServiceName: conformance.BridgeName("web", "", "/")}
	first := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Name: "1", Labels: labels}}
	second := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Name: "2", Labels: labels}}
	contents := Contents{Routes: []*Route{NewRoute(bridging, ingress("x", annotated))}, BridgeSlices: []*discoveryv1.EndpointSlice{second, first}}
	assert.Equal(t, map[string]bridge.Parts{"web": {Slices: []*discoveryv1.EndpointSlice{first, second}}}, contents.Snapshot("a").Bridges)
}

func TestAddingNamespacesLeavesTheOriginalAsItIs(t *testing.T) {
	near := &catalog.Service{Namespace: "a", Name: "x"}
	far := &catalog.Service{Namespace: "b", Name: "x"}
	own := (&Contents{Services: []*catalog.Service{near}}).Snapshot("a")
	both := own.With("a", catalog.New([]*catalog.Service{far}))
	assert.Same(t, near, both.Catalog.Service("a", "x"))
	assert.Same(t, far, both.Catalog.Service("b", "x"))
	assert.Nil(t, own.Catalog.Service("b", "x"))
}
