package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestTheHealthOfASlot(t *testing.T) {
	catalog := withReady(catalogOf(
		web("up"), service("down", "app=down"), service("other-port", "", onPort81), service("external", "", external, onPort81),
		service(rootBridge, "", asBridge)), "up", rootBridge)
	waiting := notes{"match-labels": "app=none", "on-no-match": "wait"}
	bridgeTo := func(labels string) *Route {
		return ingress(notes{"match-labels": labels, "strategy": "round-robin"}, "/>"+rootBridge)
	}
	second := func(change func(*gatewayv1.HTTPBackendRef)) *Route {
		object := httpRouteObject(nil, "up,gone")
		change(&object.Spec.Rules[0].BackendRefs[1])
		return read(object)
	}
	const gone = "Service gone does not exist"
	const lacksPort = "Service other-port does not expose port 80"
	for name, c := range map[string]struct {
		route *Route
		want  Health
	}{
		"a ready Service":                   {ingress(nil, "/>up"), Health{}},
		"an unready Service":                {ingress(nil, "/>down"), Health{Unready, "Service down has no ready endpoint"}},
		"a missing Service":                 {ingress(nil, "/>gone"), Health{Broken, gone}},
		"a missing port":                    {ingress(nil, "/>other-port"), Health{Broken, lacksPort}},
		"an external name without the port": {ingress(nil, "/>external"), Health{Broken, "Service external does not expose port 80"}},
		"missing after unready":             {httpRoute(nil, "down,gone"), Health{Broken, gone}},
		"missing, with a weight of 0":       {second(func(r *gatewayv1.HTTPBackendRef) { r.Weight = new(int32(0)) }), Health{}},
		"missing, of another kind":          {second(func(r *gatewayv1.HTTPBackendRef) { r.Kind = new(gatewayv1.Kind("Bucket")) }), Health{}},
		"in a namespace out of sight":       {httpRoute(nil, "far/gone"), Health{}},
		"the selected Service is gone":      {ingress(selecting(), "/>gone"), Health{Lost, gone}},
		"the author's reference is gone":    {httpRoute(selecting(), "up,gone"), Health{Broken, gone}},
		"waiting on the placeholder":        {ingress(waiting, "/>placeholder"), Health{}},
		"waiting on a missing port":         {ingress(waiting, "/>other-port"), Health{Lost, lacksPort}},
		"a bridge to a ready Service":       {bridgeTo("app=web"), Health{}},
		"a bridge to an unready Service":    {bridgeTo("app=down"), Health{Unready, "no Service behind it has a ready endpoint"}},
		"a bridge to nothing":               {bridgeTo("app=none"), Health{Condition: Lost}},
	} {
		d := decide(c.route, catalog).For(c.route.Slots[0].ID)
		assert.Equal(t, c.want, catalog.Health(c.route, &c.route.Slots[0], d), name)
	}
}

func TestOnlyBrokenAndLostSlotsAreDead(t *testing.T) {
	for condition, want := range map[Condition]bool{Working: false, Unready: false, Broken: true, Lost: true} {
		assert.Equal(t, want, Health{Condition: condition}.Dead(), condition)
	}
}

func TestReadyEndpointsAreCountedBehindASlot(t *testing.T) {
	catalog := withReady(catalogOf(web("a"), web("b"), service("external", "", external), service(rootBridge, "", asBridge)), "a", "b")
	for name, c := range map[string]struct {
		route *Route
		want  *int
	}{
		"every reference without a selector": {httpRoute(nil, "a,b"), new(2)},
		"only the selected reference":        {httpRoute(selecting(), "a,b"), new(1)},
		"the Services behind a bridge":       {ingress(selecting("strategy", "round-robin"), "/>"+rootBridge), new(2)},
		"one of two is missing":              {httpRoute(nil, "a,gone"), new(1)},
		"all are missing":                    {httpRoute(nil, "gone"), nil},
		"one is an external name":            {httpRoute(nil, "a,external"), nil},
	} {
		d := decide(c.route, catalog).For(c.route.Slots[0].ID)
		assert.Equal(t, c.want, catalog.ReadyEndpoints(c.route, &c.route.Slots[0], d), name)
	}
}

func TestAnExternalNameIsHealthyExactlyIfItCouldBeACandidate(t *testing.T) {
	route := ingress(selecting(), "/>web")
	for _, ports := range []serviceChange{withPorts(), withPorts(corev1.ServicePort{Port: 80}), onPort81} {
		catalog := catalogOf(web("web", external, ports))
		isCandidate := len(decideFirst(t, route, catalog).Candidates) == 1
		assert.Equal(t, isCandidate, !catalog.Health(route, &route.Slots[0], nil).Dead())
	}
}
