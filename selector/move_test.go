package selector

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"
)

func TestANewMatchWithoutReadyEndpointsTakesNothing(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("old", production, selecting())
		w.add("new", production)
		w.pods("new", 0, 1)
		w.apply(selecting())
		w.runsTo("old")
		w.explains("new is not ready", "*old is in use")
		assert.Equal(w, "new", w.slot().Next.Name)
		assert.False(w, w.slot().Held())
		assert.Zero(w, w.stamps)
	})
}

func TestAServiceThatLosesItsEndpointsIsLeftAndAnApplyKeepsThat(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", preview)
		w.pods("a", 0, 0)
		w.explains("a is not ready", "*b is the only candidate that is ready")
		w.runsTo("b")
		w.apply(selecting())
		w.runsTo("b")
		w.hasHistory("unready #0: a -> b")
	})
}

func TestARescueSaysWhatBecameOfTheService(t *testing.T) {
	for why, lose := range map[Why]func(*world){
		Gone:      func(w *world) { w.remove("a") },
		Unmatched: func(w *world) { w.workloads["a"].labels = "app=db" },
		NotReady:  func(w *world) { w.pods("a", 0, 0) },
	} {
		simulate(t, directForms, func(w *world) {
			w.startOn("a", production, selecting())
			w.add("b", preview)
			lose(w)
			assert.Equal(w, []string{"a"}, w.slot().Abandons())
			w.runsTo("b")
			w.hasHistory(string(why) + " #0: a -> b")
		})
	}
}

func TestWithNoReadyMatchASlotStaysAndIsUnready(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("b", production, selecting())
		w.add("a", production)
		w.pods("a", 0, 0)
		w.pods("b", 0, 0)
		w.apply(selecting())
		w.runsTo("b")
		want := "#0: Service b in namespace " + w.namespace + " has no ready endpoint for port 80: check its pods and its targetPort"
		assert.Equal(w, want, neutral.Replace(w.slot().Unready))

		w.remove("b")
		w.runsTo("a")
	})
}

func TestAnyTurnsOffReadinessAndProbes(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting("strategy", "newest", "match-endpoints", "any"))
		w.add("b", production)
		w.pods("b", 0, 1)
		w.probe(1)
		assert.Empty(w, w.decide().Probed)
		w.runsTo("b")
		assert.Empty(w, w.slot().Unready)
	})
}

func TestEndpointsThatCannotServeTheSlotAreNotReady(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.publish("b", "metrics", discoveryv1.EndpointConditions{})
		w.runsTo("a")
		w.explains("*a is in use", "b is not ready")

		// This is how publishNotReadyAddresses shows a pod that is starting.
		w.publish("b", "http", discoveryv1.EndpointConditions{Ready: new(true), Serving: new(false)})
		w.runsTo("a")

		w.publish("b", "http", discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)})
		w.explains("a loses to b by strategy newest", "*b wins by strategy newest")
		w.runsTo("b")
	})
}

func TestAnExternalNameComesLastOnlyForGatewayRoutes(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production, external)
		if w.gateway {
			w.runsTo("a")
			w.explains("*a is in use", "b is an ExternalName Service, which comes after the ready ones")
			w.remove("a")
		}
		w.runsTo("b")
		assert.Empty(w, w.slot().Unready)
	})
}

func TestOfSeventeenMatchesTheReadyOneHasTheSlotAfterARun(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		for i := range 17 {
			name := fmt.Sprintf("web-%02d", i)
			w.add(name, production)
			w.pods(name, i/16, 0)
		}
		w.apply(selecting("match-endpoints", "ready"))
		w.runsTo("web-16")
		w.apply(selecting("match-endpoints", "ready"))
		w.isOn("web-16")
	})
}

func TestRemovingTheStrategyCutsNothingOver(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.runsTo("b")
		w.apply(selecting())
		w.runsTo("b")
		w.explains("a is replaced by its successor b", "*b is in use")
	})
}

func TestAnEditOfTheStrategyIsFollowedByAPlannedMove(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.runsTo("b")
		w.apply(selecting("strategy", "oldest"))
		w.isOn("b")
		w.runsTo("a")
		w.hasHistory("strategy #0: b -> a", "strategy #0: a -> b")
	})
}

func TestATieAndStickyKeepTheServiceInUse(t *testing.T) {
	for _, strategy := range []string{"newest", "oldest", "sticky"} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("b", production, selecting("strategy", strategy))
			w.add("a", production)
			w.workloads["a"].created = w.workloads["b"].created
			w.runsTo("b")
			if strategy != "sticky" {
				w.explains("a is as old as b, which keeps the slot", "*b wins by strategy "+strategy)
			}
		})
	}
}

func TestAWaitingSlotTakesItsFirstMatch(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.start(selecting("on-no-match", "wait"))
		w.isOn(Placeholder)
		w.add("a", production)
		w.runsTo("a")
		w.hasHistory("first-match #0: placeholder -> a")
	})
}

func TestAListFollowsReadinessAndIsNeverPaused(t *testing.T) {
	simulate(t, []form{plainGateway, farGateway}, func(w *world) {
		w.startOn("a", ofCluster("blue"), selecting("strategy", "round-robin"))
		w.pause(time.Hour, "")
		w.add("b", ofCluster("green"))
		w.runsTo("a,b")
		w.pods("a", 0, 0)
		w.runsTo("b")
		w.hasHistory("list #0: a,b -> b", "list #0: a -> a,b")
		assert.Empty(w, w.decide().Probed)
	})
}
