package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	bridging   = route.Config{Prefix: route.DefaultPrefix, Bridges: true}
	scope      = &config.Scope{Settings: config.Settings{Config: bridging}}
	bridgeName = conformance.BridgeName("web", "", "/")
)

// ingress is a/web, with one path. Annotations are pairs such as "match-labels", "app=web".
func ingress(backend string, annotations ...string) *snapshot.Route {
	set := map[string]string{}
	for pair := range slices.Chunk(annotations, 2) {
		set[pair[0]] = pair[1]
	}
	return routeOf(conformance.Route{Set: set, Paths: []conformance.Path{{To: backend}}})
}

func routeOf(route conformance.Route) *snapshot.Route {
	object := conformance.Case{Namespace: "a"}.Object(route)
	object.SetName("web")
	return snapshot.NewRoute(bridging, object)
}

// admitted is ingress with the record that admission gives it in namespaceWith.
func admitted(backend, matchLabels string) *snapshot.Route {
	stored := ingress(backend, "match-labels", matchLabels)
	stored.Record = admit.Request(&stored.Route, nil, namespaceWith().Catalog).Kept
	return stored
}

// namespaceWith has the Services blue (app=web), x and y (app=pair), and idle
// (app=idle). All but idle have a ready endpoint.
func namespaceWith(routes ...*snapshot.Route) snapshot.Snapshot {
	contents := snapshot.Contents{Routes: routes}
	for _, name := range []string{"blue", "x", "y"} {
		contents.Endpoints = append(contents.Endpoints, catalog.Endpoints{Service: name, Ports: ",http,", Ready: 1})
	}
	for name, labels := range map[string]string{"blue": "app=web", "x": "app=pair", "y": "app=pair", "idle": "app=idle"} {
		service := conformance.Case{Namespace: "a"}.Service(conformance.Service{Name: name, Labels: labels + ",name=" + name})
		service.Spec.ClusterIP = "198.18.0.1"
		contents.Services = append(contents.Services, catalog.FromService(bridging, service))
	}
	return contents.Snapshot("a")
}

func TestPlanSaysWhichRequestsARouteNeeds(t *testing.T) {
	type needs struct{ stamp, bridgeWrites, refresh bool }
	for name, tc := range map[string]struct {
		route *snapshot.Route
		want  needs
	}{
		"current":            {admitted("blue", "app=web"), needs{}},
		"invalid":            {ingress("old", "match-labels", "app: web"), needs{}},
		"stale":              {ingress("old", "match-labels", "app=web"), needs{stamp: true}},
		"no match":           {ingress("old", "match-labels", "app=none"), needs{refresh: true}},
		"unready":            {admitted("idle", "app=idle"), needs{refresh: true}},
		"a planned move":     {ingress("y", "match-labels", "app=pair", "strategy", "first"), needs{stamp: true, refresh: true}},
		"only its record":    {ingress("blue", "match-labels", "app=web"), needs{stamp: true, refresh: true}},
		"on the placeholder": {ingress("placeholder"), needs{refresh: true}},
		"lacks its bridge":   {ingress(bridgeName, "match-labels", "app=pair", "strategy", "round-robin"), needs{bridgeWrites: true, refresh: true}},
		"moves to a bridge":  {ingress("x", "match-labels", "app=pair", "strategy", "round-robin"), needs{stamp: true, bridgeWrites: true, refresh: true}},
	} {
		p := New(scope, tc.route, namespaceWith())
		assert.Equal(t, tc.want, needs{p.NeedsStamp(), p.NeedsBridgeWrites(), p.NeedsRefresh()}, name)
		assert.Equal(t, tc.want.stamp || tc.want.bridgeWrites, p.NeedsWrite(), name)
	}
}

func TestStampWaitsForTheBridgeThatItWouldName(t *testing.T) {
	p := New(scope, ingress("x", "match-labels", "app=pair", "strategy", "round-robin"), namespaceWith())
	assert.True(t, p.StampNeedsMissingBridge())
	assert.Equal(t, "path-0: x -> "+bridgeName+", "+bridgeName+": leads to x y", p.Changes())
	p.BridgesWritten = true
	assert.False(t, p.StampNeedsMissingBridge())
	assert.Equal(t, "path-0: x -> "+bridgeName, p.Changes())
}

func TestCacheDecidesNothingOnWhatItLacks(t *testing.T) {
	named := &config.Scope{Settings: config.Settings{Config: bridging, Namespaces: []string{"a"}}}
	excluding := &config.Scope{Settings: config.Settings{Config: bridging, Namespaces: []string{"c"}, Excluded: []string{"a"}}}
	looksAway := ingress("blue", "match-labels", "app=web", "namespace", "b")

	assert.Equal(t, Plan{Route: looksAway, Incomplete: true}, FromCache(named, looksAway, namespaceWith()))
	assert.False(t, FromCache(excluding, looksAway, snapshot.Snapshot{}).Incomplete)
	assert.False(t, FromCache(scope, looksAway, namespaceWith()).Incomplete)

	p := FromCache(named, looksAway, namespaceWith())
	assert.True(t, p.NeedsRefresh())
	assert.False(t, p.NeedsWrite())
	assert.Equal(t, looksAway.Result(report.Stale, "what it depends on has yet to be read"), p.Result())
}

func TestOnlyARescueLeavesAServiceThatHasToBeConfirmed(t *testing.T) {
	rescue := New(scope, routeOf(conformance.Route{
		Set:   map[string]string{"match-labels": "app=web"},
		Paths: []conformance.Path{{Path: "/a", To: "old"}, {Path: "/b", To: "old"}, {Path: "/c", To: "blue"}},
	}), namespaceWith())
	assert.Equal(t, []types.NamespacedName{{Namespace: "a", Name: "old"}}, rescue.Leaves())

	planned := New(scope, ingress("y", "match-labels", "app=pair", "strategy", "first"), namespaceWith())
	assert.Empty(t, planned.Leaves())
}
