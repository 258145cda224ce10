package selector_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestTheHealthOfASlot(t *testing.T) {
	catalog := fixture.WithReady(fixture.CatalogOf(
		fixture.Web("up"), fixture.Service("down", "app=down"), fixture.Service("other-port", "", fixture.OnPort81), fixture.Service("external", "", fixture.External, fixture.OnPort81),
		fixture.Service(fixture.RootBridge, "", fixture.AsBridge)), "up", fixture.RootBridge)
	waiting := fixture.Notes{"match-labels": "app=none", "on-no-match": "wait"}
	bridgeTo := func(labels string) *route.Route {
		return fixture.Ingress(fixture.Notes{"match-labels": labels, "strategy": "round-robin"}, "/>"+fixture.RootBridge)
	}
	second := func(change func(*gatewayv1.HTTPBackendRef)) *route.Route {
		object := manifest.HTTPRoute(nil, "up,gone")
		change(&object.Spec.Rules[0].BackendRefs[1])
		return fixture.Read(object)
	}
	const gone = "Service gone does not exist"
	const lacksPort = "Service other-port does not expose port 80"
	for name, c := range map[string]struct {
		r    *route.Route
		want selector.Health
	}{
		"a ready Service":                   {fixture.Ingress(nil, "/>up"), selector.Health{}},
		"an unready Service":                {fixture.Ingress(nil, "/>down"), selector.Health{Condition: selector.Unready, Reason: "Service down has no ready endpoint"}},
		"a missing Service":                 {fixture.Ingress(nil, "/>gone"), selector.Health{Condition: selector.Broken, Reason: gone}},
		"a missing port":                    {fixture.Ingress(nil, "/>other-port"), selector.Health{Condition: selector.Broken, Reason: lacksPort}},
		"an external name without the port": {fixture.Ingress(nil, "/>external"), selector.Health{Condition: selector.Broken, Reason: "Service external does not expose port 80"}},
		"missing after unready":             {fixture.HTTPRoute(nil, "down,gone"), selector.Health{Condition: selector.Broken, Reason: gone}},
		"missing, with a weight of 0":       {second(func(r *gatewayv1.HTTPBackendRef) { r.Weight = new(int32(0)) }), selector.Health{}},
		"missing, of another kind":          {second(func(r *gatewayv1.HTTPBackendRef) { r.Kind = new(gatewayv1.Kind("Bucket")) }), selector.Health{}},
		"in a namespace out of sight":       {fixture.HTTPRoute(nil, "far/gone"), selector.Health{}},
		"the selected Service is gone":      {fixture.Ingress(fixture.Selecting(), "/>gone"), selector.Health{Condition: selector.Lost, Reason: gone}},
		"the author's reference is gone":    {fixture.HTTPRoute(fixture.Selecting(), "up,gone"), selector.Health{Condition: selector.Broken, Reason: gone}},
		"waiting on the placeholder":        {fixture.Ingress(waiting, "/>placeholder"), selector.Health{}},
		"waiting on a missing port":         {fixture.Ingress(waiting, "/>other-port"), selector.Health{Condition: selector.Lost, Reason: lacksPort}},
		"a bridge to a ready Service":       {bridgeTo("app=web"), selector.Health{}},
		"a bridge to an unready Service":    {bridgeTo("app=down"), selector.Health{Condition: selector.Unready, Reason: "no Service behind it has a ready endpoint"}},
		"a bridge to nothing":               {bridgeTo("app=none"), selector.Health{Condition: selector.Lost}},
	} {
		d := fixture.Decide(c.r, catalog).For(c.r.Slots[0].ID)
		assert.Equal(t, c.want, selector.HealthOf(catalog, c.r, &c.r.Slots[0], d), name)
	}
}

func TestOnlyBrokenAndLostSlotsAreDead(t *testing.T) {
	for condition, want := range map[selector.Condition]bool{selector.Working: false, selector.Unready: false, selector.Broken: true, selector.Lost: true} {
		assert.Equal(t, want, selector.Health{Condition: condition}.Dead(), condition)
	}
}

func TestReadyEndpointsAreCountedBehindASlot(t *testing.T) {
	catalog := fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"), fixture.Service("external", "", fixture.External), fixture.Service(fixture.RootBridge, "", fixture.AsBridge)), "a", "b")
	for name, c := range map[string]struct {
		r    *route.Route
		want *int
	}{
		"every reference without a selector": {fixture.HTTPRoute(nil, "a,b"), new(2)},
		"only the selected reference":        {fixture.HTTPRoute(fixture.Selecting(), "a,b"), new(1)},
		"the Services behind a bridge":       {fixture.Ingress(fixture.Selecting("strategy", "round-robin"), "/>"+fixture.RootBridge), new(2)},
		"one of two is missing":              {fixture.HTTPRoute(nil, "a,gone"), new(1)},
		"all are missing":                    {fixture.HTTPRoute(nil, "gone"), nil},
		"one is an external name":            {fixture.HTTPRoute(nil, "a,external"), nil},
	} {
		d := fixture.Decide(c.r, catalog).For(c.r.Slots[0].ID)
		assert.Equal(t, c.want, selector.ReadyEndpoints(catalog, c.r, &c.r.Slots[0], d), name)
	}
}

func TestAnExternalNameIsHealthyExactlyIfItCouldBeACandidate(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting(), "/>web")
	for _, ports := range []fixture.ServiceChange{fixture.WithPorts(), fixture.WithPorts(corev1.ServicePort{Port: 80}), fixture.OnPort81} {
		catalog := fixture.CatalogOf(fixture.Web("web", fixture.External, ports))
		isCandidate := len(fixture.DecideFirst(t, r, catalog).Candidates) == 1
		assert.Equal(t, isCandidate, !selector.HealthOf(catalog, r, &r.Slots[0], nil).Dead())
	}
}
