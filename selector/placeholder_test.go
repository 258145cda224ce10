package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestAPlaceholderThatNothingReplacesIsReported(t *testing.T) {
	const problem = ": it names placeholder, which does not exist, and has no selector: "
	const cure = "write a Service's name, or a selector in myorg.io/backend-match-labels"
	weightless := httpRouteObject(nil, "placeholder")
	weightless.Spec.Rules[0].BackendRefs[0].Weight = new(int32(0))
	for name, c := range map[string]struct {
		route    *Route
		services []*Service
		slots    []string
		reason   string
	}{
		"no annotations": {
			route: ingress(nil, "/>a", "/1>placeholder", "default>placeholder"),
			slots: []string{"path-1", "default"}, reason: "path-1" + problem + cure,
		},
		"after the selected reference": {
			route: httpRoute(selecting(), "placeholder,placeholder"), slots: []string{"rule-0"}, reason: "rule-0" + problem + cure,
		},
		"a misspelt key": {
			route: ingress(notes{"labels": "app=web"}, "/>placeholder"), slots: []string{"path-0"},
			reason: "path-0" + problem + "myorg.io/backend-labels looks like a misspelling of myorg.io/backend-match-labels, and is ignored",
		},
		"a selector":             {route: ingress(selecting(), "/>placeholder")},
		"invalid annotations":    {route: ingress(selecting("strategy", "best"), "/>placeholder")},
		"a Service of that name": {route: ingress(nil, "/>placeholder"), services: []*Service{web("placeholder")}},
		"another namespace":      {route: httpRoute(nil, "far/placeholder")},
		"a weight of 0":          {route: read(weightless)},
	} {
		catalog := catalogOf(c.services...)
		slots, reason := resolver.Unselected(c.route, decide(c.route, catalog), catalog)
		var ids []string
		for _, slot := range slots {
			ids = append(ids, slot.ID)
		}
		assert.Equal(t, c.slots, ids, name)
		assert.Equal(t, c.reason, reason, name)
	}
}

func TestAFilterOnThePlaceholderIsReportedAsASlotIs(t *testing.T) {
	mirror := &gatewayv1.HTTPRequestMirrorFilter{BackendRef: reference(Placeholder).BackendObjectReference}
	onRule := httpRouteObject(selecting(), "web")
	onRule.Spec.Rules[0].Filters = []gatewayv1.HTTPRouteFilter{{RequestMirror: mirror}}
	onReference := httpRouteObject(notes{}, "web")
	onReference.Spec.Rules[0].BackendRefs[0].Filters = []gatewayv1.HTTPRouteFilter{{ExternalAuth: &gatewayv1.HTTPExternalAuthFilter{BackendRef: mirror.BackendRef}}}
	grpc := &gatewayv1.GRPCRoute{ObjectMeta: notes{}.metadata()}
	grpc.Spec.Rules = []gatewayv1.GRPCRouteRule{{Filters: []gatewayv1.GRPCRouteFilter{{RequestMirror: mirror}}}}
	catalog := catalogOf(web("web"))
	for _, route := range []*Route{read(onRule), read(onReference), read(grpc)} {
		decision := decide(route, catalog)
		_, reason := resolver.Unselected(route, decision, catalog)
		assert.Contains(t, reason, "rule-0: a filter names placeholder")
		assert.True(t, catalog.Health(route, &route.Slots[0], decision.For("rule-0")).Dead())
	}
}
