package hint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAPlaceholderThatNothingReplacesIsReported(t *testing.T) {
	const problem = ": it names placeholder, which does not exist, and has no selector: "
	const cure = "write a Service's name, or a selector in myorg.io/backend-match-labels"
	weightless := manifest.HTTPRoute(nil, "placeholder")
	weightless.Spec.Rules[0].BackendRefs[0].Weight = new(int32(0))
	for name, c := range map[string]struct {
		r        *route.Route
		services []*catalog.Service
		slots    []string
		reason   string
		miss     string
	}{
		"no annotations": {
			r:     fixture.Ingress(nil, "/>a", "/1>placeholder", "default>placeholder"),
			slots: []string{"path-1", "default"}, reason: "path-1" + problem + cure,
		},
		"after the selected reference": {
			r: fixture.HTTPRoute(fixture.Selecting(), "placeholder,placeholder"), slots: []string{"rule-0"}, reason: "rule-0" + problem + cure,
		},
		"a misspelt key": {
			r:    fixture.Ingress(fixture.Notes{"labels": "app=web"}, "/>placeholder"),
			miss: hint.FirstMiss(hint.NearMisses(fixture.Config, fixture.Notes{"labels": "app=web"}.Metadata().Annotations)), slots: []string{"path-0"},
			reason: "path-0" + problem + "myorg.io/backend-labels looks like a misspelling of myorg.io/backend-match-labels, and is ignored",
		},
		"a selector":             {r: fixture.Ingress(fixture.Selecting(), "/>placeholder")},
		"invalid annotations":    {r: fixture.Ingress(fixture.Selecting("strategy", "best"), "/>placeholder")},
		"a Service of that name": {r: fixture.Ingress(nil, "/>placeholder"), services: []*catalog.Service{fixture.Web("placeholder")}},
		"another namespace":      {r: fixture.HTTPRoute(nil, "far/placeholder")},
		"a weight of 0":          {r: fixture.Read(weightless)},
	} {
		catalog := fixture.CatalogOf(c.services...)
		slots, reason := hint.Unselected(c.r, fixture.Decide(c.r, catalog), catalog, c.miss)
		var ids []string
		for _, slot := range slots {
			ids = append(ids, slot.ID)
		}
		assert.Equal(t, c.slots, ids, name)
		assert.Equal(t, c.reason, reason, name)
	}
}

func TestAFilterOnThePlaceholderIsReportedAsASlotIs(t *testing.T) {
	mirror := &gatewayv1.HTTPRequestMirrorFilter{BackendRef: manifest.Reference(route.Placeholder).BackendObjectReference}
	onRule := manifest.HTTPRoute(fixture.Selecting(), "web")
	onRule.Spec.Rules[0].Filters = []gatewayv1.HTTPRouteFilter{{RequestMirror: mirror}}
	onReference := manifest.HTTPRoute(fixture.Notes{}, "web")
	onReference.Spec.Rules[0].BackendRefs[0].Filters = []gatewayv1.HTTPRouteFilter{{ExternalAuth: &gatewayv1.HTTPExternalAuthFilter{BackendRef: mirror.BackendRef}}}
	grpc := &gatewayv1.GRPCRoute{ObjectMeta: fixture.Notes{}.Metadata()}
	grpc.Spec.Rules = []gatewayv1.GRPCRouteRule{{Filters: []gatewayv1.GRPCRouteFilter{{RequestMirror: mirror}}}}
	catalog := fixture.CatalogOf(fixture.Web("web"))
	for _, r := range []*route.Route{fixture.Read(onRule), fixture.Read(onReference), fixture.Read(grpc)} {
		decision := fixture.Decide(r, catalog)
		_, reason := hint.Unselected(r, decision, catalog, "")
		assert.Contains(t, reason, "rule-0: a filter names placeholder")
		assert.True(t, selector.HealthOf(catalog, r, &r.Slots[0], decision.For("rule-0")).Dead())
	}
}
