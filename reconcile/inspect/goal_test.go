package inspect

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
)

// lacks requires what keeps the route from a goal, which is "" if it is met.
func lacks(w *fixture.World, goal Goal, want string) {
	w.Helper()
	unmet := fixture.Neutral.Replace(goal.Unmet(w.Route(), w.Decide(), w.Catalog()))
	if want == "" {
		assert.Empty(w, unmet)
	} else {
		assert.Contains(w, unmet, want)
	}
}

func TestTheGoalIsNotMetAtAnyStepOfARollout(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Pods("web-1", 3, 0)
		lacks(w, Goal{}, "")
		lacks(w, Goal{From: "web-1"}, "#0: it is on web-1, and no other Service is preferred to that")

		w.Add("web-2", fixture.Production)
		w.Pods("web-2", 0, 3)
		lacks(w, Goal{}, "#0: it is to move to web-2, which is not ready yet")
		w.Pods("web-2", 1, 2)
		lacks(w, Goal{}, "is held: it has 1 ready endpoints against 3")
		w.Pods("web-2", 3, 0)
		w.Pause(time.Minute, "")
		lacks(w, Goal{}, "is held: the route is paused")
		w.Pass(time.Minute)
		w.Run()
		lacks(w, Goal{From: "web-1"}, "")

		w.Pods("web-2", 0, 0)
		w.RunsTo("web-1")
		lacks(w, Goal{}, "#0: it is to move to web-2")
	})
}

func TestTheGoalNamesTheMatchThatTheRouteDoesNotFollow(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("blue", "app=web version=blue", fixture.Selecting())
	w.Add("green", "app=web version=green")
	lacks(w, Goal{From: "blue"}, "it is on blue, and green is no successor of that: to follow the newest match, set backend-strategy: newest")
}

func TestTheGoalWaitsForTheRunThatMoves(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("web-2", fixture.Production)
	lacks(w, Goal{}, "#0: no run has moved it from web-1 to web-2 yet")
}

func TestTheGoalNeedsAReadyServiceThatMatches(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("web", "app=web version=1", fixture.Selecting("match-endpoints", "any"))
	version := func(value string) Goal { return Goal{To: labels.SelectorFromSet(labels.Set{"version": value})} }
	lacks(w, version("1"), "")
	lacks(w, version("2"), "#0: it is on web, which does not match version=2")
	w.Pods("web", 0, 1)
	lacks(w, Goal{}, "which has no ready endpoint")
	w.Remove("web")
	lacks(w, Goal{}, "matches no Service")
}

func TestTheGoalCoversSlotsThatNoSelectorMoves(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.Add("static", "app=static")
	w.StartOn("web", fixture.Production, fixture.Selecting("match-labels-path-1", "-"), "/", "/assets>static")
	lacks(w, Goal{To: labels.SelectorFromSet(labels.Set{"app": "web"})}, "")
	lacks(w, Goal{From: "static"}, "#1: it is on static, which no selector replaces")
	lacks(w, Goal{From: "static", Slot: "path-0"}, "")
	w.Pin("web")
	lacks(w, Goal{From: "web"}, "to which it is pinned")
	w.Remove("static")
	lacks(w, Goal{}, "#1: it is on static, which does not exist")
}

func TestTheGoalOfAListWaitsForNewMembersAndNotForTheRetiredOne(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.StartOn("old", fixture.Production, fixture.ByRoundRobin)
	w.Add("new", fixture.Production)
	w.Pods("new", 0, 1)
	lacks(w, Goal{}, "it is to move to new")
	w.Pods("new", 1, 0)
	w.Run()
	lacks(w, Goal{From: "old"}, "it is on old")
	w.Pods("old", 0, 0)
	w.Run()
	lacks(w, Goal{From: "old"}, "")
}

func TestTheGoalLooksBehindABridgeThatIsPinned(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("strategy", "round-robin", "match-pin", fixture.RootBridge), "/>"+fixture.RootBridge)
	catalog := fixture.WithReady(fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"), fixture.Service(fixture.RootBridge, "", fixture.AsBridge)), "a", "b", fixture.RootBridge)
	assert.Contains(t, Goal{From: "a"}.Unmet(r, fixture.Decide(r, catalog), catalog), "it is on a")
}

func TestTheGoalDoesNotWaitForAServiceThatNoWeightCovers(t *testing.T) {
	r := fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", "v=1:1"), "a")
	catalog := fixture.WithReady(fixture.CatalogOf(fixture.Service("a", "app=web v=1"), fixture.Web("b")), "a")
	assert.Empty(t, Goal{}.Unmet(r, fixture.Decide(r, catalog), catalog))
}
