package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/labels"
)

// lacks requires what keeps the route from a goal, which is "" if it is met.
func (w *world) lacks(goal Goal, want string) {
	w.Helper()
	unmet := neutral.Replace(goal.Unmet(w.route(), w.decide(), w.catalog()))
	if want == "" {
		assert.Empty(w, unmet)
	} else {
		assert.Contains(w, unmet, want)
	}
}

func TestTheGoalIsNotMetAtAnyStepOfARollout(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("old", production, selecting())
		w.pods("old", 3, 0)
		w.lacks(Goal{}, "")
		w.lacks(Goal{From: "old"}, "#0: it is on old, and no other Service is preferred to that")

		w.add("new", production)
		w.pods("new", 0, 3)
		w.lacks(Goal{}, "#0: it is to move to new, which is not ready yet")
		w.pods("new", 1, 2)
		w.lacks(Goal{}, "is held: it has 1 ready endpoints against 3")
		w.pods("new", 3, 0)
		w.pause(time.Minute, "")
		w.lacks(Goal{}, "is held: the route is paused")
		w.pass(time.Minute)
		w.run()
		w.lacks(Goal{From: "old"}, "")

		w.pods("new", 0, 0)
		w.runsTo("old")
		w.lacks(Goal{}, "#0: it is to move to new")
	})
}

func TestTheGoalNamesTheLookAlikeThatTheRouteDoesNotFollow(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("blue", "app=web version=blue", selecting())
	w.add("green", "app=web version=green")
	w.lacks(Goal{From: "blue"}, "it is on blue, and green is no successor of that: to follow the newest match, set backend-strategy: newest")
}

func TestTheDestinationIsKnownAtEachStepOfARollout(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("old", production, selecting())
	w.pods("old", 3, 0)
	assert.Nil(t, w.slot().Destination())
	w.add("new", production)
	for _, ready := range []int{0, 1, 3} {
		w.pods("new", ready, 3-ready)
		assert.Equal(t, "new", w.slot().Destination().Name, "with %d ready", ready)
	}
	w.pin("old")
	assert.Nil(t, w.slot().Destination())
}

func TestTheGoalWaitsForTheRunThatMoves(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("old", production, selecting())
	w.add("new", production)
	w.lacks(Goal{}, "#0: no run has moved it from old to new yet")
}

func TestTheGoalNeedsAReadyServiceThatMatches(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("web", "app=web version=1", selecting("match-endpoints", "any"))
	version := func(value string) Goal { return Goal{To: labels.SelectorFromSet(labels.Set{"version": value})} }
	w.lacks(version("1"), "")
	w.lacks(version("2"), "#0: it is on web, which does not match version=2")
	w.pods("web", 0, 1)
	w.lacks(Goal{}, "which has no ready endpoint")
	w.remove("web")
	w.lacks(Goal{}, "matches no Service")
}

func TestTheGoalCoversSlotsThatNoSelectorMoves(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.add("static", "app=static")
	w.startOn("web", production, selecting("match-labels-path-1", "-"), "/", "/assets>static")
	w.lacks(Goal{To: labels.SelectorFromSet(labels.Set{"app": "web"})}, "")
	w.lacks(Goal{From: "static"}, "#1: it is on static, which no selector replaces")
	w.lacks(Goal{From: "static", Slot: "path-0"}, "")
	w.pin("web")
	w.lacks(Goal{From: "web"}, "to which it is pinned")
	w.remove("static")
	w.lacks(Goal{}, "#1: it is on static, which does not exist")
}

func TestTheGoalOfAListWaitsForNewMembersAndNotForTheRetiredOne(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.startOn("old", production, byRoundRobin)
	w.add("new", production)
	w.pods("new", 0, 1)
	w.lacks(Goal{}, "it is to move to new")
	w.pods("new", 1, 0)
	w.run()
	w.lacks(Goal{From: "old"}, "it is on old")
	w.pods("old", 0, 0)
	w.run()
	w.lacks(Goal{From: "old"}, "")
}

func TestTheGoalLooksBehindABridgeThatIsPinned(t *testing.T) {
	route := ingress(selecting("strategy", "round-robin", "match-pin", rootBridge), "/>"+rootBridge)
	catalog := withReady(catalogOf(web("a"), web("b"), service(rootBridge, "", asBridge)), "a", "b", rootBridge)
	assert.Contains(t, Goal{From: "a"}.Unmet(route, decide(route, catalog), catalog), "it is on a")
}

func TestTheGoalDoesNotWaitForAServiceThatNoWeightCovers(t *testing.T) {
	route := httpRoute(selecting("strategy", "weighted", "weights", "v=1:1"), "a")
	catalog := withReady(catalogOf(service("a", "app=web v=1"), web("b")), "a")
	assert.Empty(t, Goal{}.Unmet(route, decide(route, catalog), catalog))
}
