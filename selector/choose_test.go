package selector_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestANewMatchWithoutReadyEndpointsTakesNothing(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		before := w.Stamps
		w.Add("web-2", fixture.Production)
		w.Pods("web-2", 0, 1)
		w.Apply(fixture.Selecting())
		w.RunsTo("web-1")
		w.Explains("*web-1 is in use", "web-2 is not ready")
		assert.Equal(w, "web-2", w.Slot().Next.Name)
		assert.False(w, w.Slot().Held())
		assert.Equal(w, before, w.Stamps)
	})
}

func TestAServiceThatLosesItsEndpointsIsLeftAndAnApplyKeepsThat(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.Selecting())
		w.Add("b", fixture.Production)
		w.Pods("a", 0, 0)
		w.Explains("a is not ready", "*b is the only candidate that is ready")
		w.RunsTo("b")
		w.Apply(fixture.Selecting())
		w.RunsTo("b")
		w.HasHistory("unready #0: a -> b")
	})
}

func TestARescueSaysWhatBecameOfTheService(t *testing.T) {
	for why, lose := range map[record.Why]func(*fixture.World){
		record.Gone:      func(w *fixture.World) { w.Remove("a") },
		record.Unmatched: func(w *fixture.World) { w.Workloads["a"].Labels = "app=db" },
		record.NotReady:  func(w *fixture.World) { w.Pods("a", 0, 0) },
	} {
		fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
			w.StartOn("a", fixture.Production, fixture.Selecting())
			w.Add("b", fixture.Production)
			lose(w)
			w.RunsTo("b")
			w.HasHistory(string(why) + " #0: a -> b")
		})
	}
}

func TestRemovingTheStrategyCutsNothingOver(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.ByNewest)
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-2")
		w.Apply(fixture.Selecting())
		w.RunsTo("web-2")
		w.Explains("web-1 is replaced by its successor web-2", "*web-2 is in use")
	})
}

func TestWithNoReadyMatchASlotStaysAndIsUnready(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("b", fixture.Production, fixture.Selecting())
		w.Add("a", fixture.Production)
		w.Pods("a", 0, 0)
		w.Pods("b", 0, 0)
		w.Apply(fixture.Selecting())
		w.RunsTo("b")
		want := "#0: Service b in namespace " + w.Namespace + " has no ready endpoint for port 80: check its pods and its targetPort"
		assert.Equal(w, want, fixture.Neutral.Replace(w.Slot().Unready))

		w.Remove("b")
		w.RunsTo("a")
	})
}

func TestAnyTurnsOffReadinessAndProbes(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.Selecting("strategy", "newest", "match-endpoints", "any"))
		w.Add("b", fixture.Production)
		w.Pods("b", 0, 1)
		w.Probe(1)
		assert.Empty(w, w.Decide().Probed)
		w.RunsTo("b")
		assert.Empty(w, w.Slot().Unready)
	})
}

func TestEndpointsThatCannotServeTheSlotAreNotReady(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production)
		w.Publish("b", "metrics", discoveryv1.EndpointConditions{})
		w.RunsTo("a")
		w.Explains("*a is in use", "b is not ready")

		// This is how publishNotReadyAddresses shows a pod that is starting.
		w.Publish("b", "http", discoveryv1.EndpointConditions{Ready: new(true), Serving: new(false)})
		w.RunsTo("a")

		w.Publish("b", "http", discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)})
		w.Explains("a loses to b by strategy newest", "*b wins by strategy newest")
		w.RunsTo("b")
	})
}

func TestAnExternalNameComesLastOnlyForGatewayRoutes(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production, fixture.External)
		if w.Gateway {
			w.RunsTo("a")
			w.Explains("*a is in use", "b is an ExternalName Service, which comes after the ready ones")
			w.Remove("a")
		}
		w.RunsTo("b")
		assert.Empty(w, w.Slot().Unready)
	})
}

func TestOfSeventeenMatchesTheReadyOneHasTheSlotAfterARun(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		for i := range 17 {
			name := fmt.Sprintf("web-%02d", i)
			w.Add(name, fixture.Production)
			w.Pods(name, i/16, 0)
		}
		w.Apply(fixture.Selecting("match-endpoints", "ready"))
		w.RunsTo("web-16")
		w.Apply(fixture.Selecting("match-endpoints", "ready"))
		w.IsOn("web-16")
	})
}

func TestAnEditOfTheStrategyIsFollowedByAPlannedMove(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production)
		w.RunsTo("b")
		w.Apply(fixture.Selecting("strategy", "oldest"))
		w.IsOn("b")
		w.RunsTo("a")
		w.HasHistory("strategy #0: b -> a", "strategy #0: a -> b")
	})
}

func TestATieAndStickyKeepTheServiceInUse(t *testing.T) {
	for _, strategy := range []string{"newest", "oldest", "sticky"} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.StartOn("b", fixture.Production, fixture.Selecting("strategy", strategy))
			w.Add("a", fixture.Production)
			w.Workloads["a"].Created = w.Workloads["b"].Created
			w.RunsTo("b")
			if strategy != "sticky" {
				w.Explains("a is as old as b, which keeps the slot", "*b wins by strategy "+strategy)
			}
		})
	}
}

func TestAWaitingSlotTakesItsFirstMatch(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.Start(fixture.Selecting("on-no-match", "wait"))
		w.IsOn(route.Placeholder)
		w.Add("a", fixture.Production)
		w.RunsTo("a")
		w.HasHistory("first-match #0: placeholder -> a")
	})
}

func TestAListFollowsReadinessAndIsNeverPaused(t *testing.T) {
	fixture.Simulate(t, []fixture.Form{fixture.PlainGateway, fixture.FarGateway}, func(w *fixture.World) {
		w.StartOn("a", fixture.OfCluster("blue"), fixture.Selecting("strategy", "round-robin"))
		w.Pause(time.Hour, "")
		w.Add("b", fixture.OfCluster("green"))
		w.RunsTo("a,b")
		w.Pods("a", 0, 0)
		w.RunsTo("b")
		w.HasHistory("list #0: a,b -> b", "list #0: a -> a,b")
		w.Probes = selector.Probes{}
		assert.Empty(w, w.Decide().Probed)
	})
}

func TestAReadyPreviewTakesNothingAndIsReported(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.RunsTo("prod")
		w.Apply(fixture.Selecting())
		w.RunsTo("prod")
		assert.True(w, w.Slot().AlsoMatches() != nil)
		assert.Nil(w, w.Slot().Next)
		w.Explains("a-preview has other labels than home (preview=yes)", "*prod is in use")
	})
}

func TestASlotMovesToASuccessorWhicheverNameIsLower(t *testing.T) {
	for _, labels := range []string{fixture.Production, fixture.OfCluster("blue")} {
		for _, next := range []string{"web-1", "web-9"} {
			fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
				w.StartOn("web-5", labels, fixture.Selecting())
				w.Add(next, labels)
				assert.False(w, w.Slot().AlsoMatches() != nil)
				w.RunsTo(next)
				assert.False(w, w.Slot().AlsoMatches() != nil)
				w.HasHistory("successor #0: web-5 -> " + next)
			})
		}
	}
}

func TestTheThreeLabelsMakeASuccessorWhateverElseDiffers(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.OfCluster("blue"))
		w.Inherit(fixture.Selecting(), "/>a")
		w.Add("b", fixture.OfCluster("blue")+" vm=new")
		w.Explains("a is replaced by its successor b", "*b is the successor of a")
		w.RunsTo("b")
	})
}

func TestATwinFromBeforeTheRouteIsNoSuccessor(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.Add("b", fixture.Production)
		w.Start(fixture.Selecting())
		w.RunsTo("a")
		assert.True(w, w.Slot().AlsoMatches() != nil)
	})
}

func TestARescuePrefersASuccessorToAPreview(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Run()
		w.Remove("prod-1")
		w.Add("prod-2", fixture.Production)
		w.Explains("a-preview has other labels than home (preview=yes)", "*prod-2 is the closest to home")
		w.RunsTo("prod-2")
	})
}

func TestASlotGoesBackFromAPreviewToTheNewProduction(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Run()
		w.Remove("prod-1")
		w.RunsTo("a-preview")
		w.Add("prod-2", fixture.Production)
		w.Explains("a-preview has other labels than home (preview=yes)", "*prod-2 is home")
		w.RunsTo("prod-2")
		w.HasHistory("return #0: a-preview -> prod-2", "gone #0: prod-1 -> a-preview")
	})
}

func TestASlotGoesBackFromAPreviewThatAnApplyGaveIt(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Remove("prod-1")
		w.Apply(fixture.Selecting())
		w.IsOn("a-preview")
		w.Add("prod-2", fixture.Production)
		assert.Len(w, w.Decide().Noticed, 1)
		w.RunsTo("prod-2")
		w.HasHistory("return #0: a-preview -> prod-2", "apply #0: prod-1 -> a-preview")
	})
}

func TestHomeOutlastsManyPreviews(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		last := "prod"
		for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
			w.Add(name, "app=web preview="+name)
			w.Remove(last)
			w.RunsTo(name)
			last = name
		}
		w.Add("prod", fixture.Production)
		w.RunsTo("prod")
		w.Add("a", "app=web preview=a")
		w.RunsTo("prod")
	})
}

func TestAServiceThatIsRelabelledOutOfTheSelectorStillHasASuccessor(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Run()
		w.Workloads["prod-1"].Labels = "app=retired"
		w.Add("prod-2", fixture.Production)
		w.RunsTo("prod-2")
	})
}

func TestTheMoveForwardAfterARescueToThePredecessorIsToASuccessor(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-2")
		w.Pods("web-2", 0, 0)
		w.RunsTo("web-1")
		w.Recovers("web-2")
		w.Explains("web-1 is replaced by its successor web-2", "*web-2 is the successor of web-1")
		w.RunsTo("web-2")
		w.HasHistory("successor #0: web-1 -> web-2", "unready #0: web-2 -> web-1", "successor #0: web-1 -> web-2")
	})
}

// rollOut leaves the route on prod-2, beside its predecessor and a preview.
func rollOut(w *fixture.World, slots ...string) {
	w.StartOn("prod-1", fixture.Production, fixture.Selecting(), slots...)
	w.Add("a-preview", fixture.Preview)
	w.Add("prod-2", fixture.Production)
	w.Run()
}

func TestARollbackGoesToThePredecessorAndNotToAPreview(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		rollOut(w)
		w.Remove("prod-2")
		w.RunsTo("prod-1")
		w.Add("prod-3", fixture.Production)
		w.RunsTo("prod-3")
	})
}

func TestAPreviewIsNeverTakenWhileHomeOrItsPredecessorIsACandidate(t *testing.T) {
	for _, previewFails := range []bool{false, true} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			rollOut(w)
			w.Pods("prod-1", 0, 0)
			w.Pods("prod-2", 0, 0)
			w.RunsTo("prod-2")
			if previewFails {
				w.Pods("a-preview", 0, 0)
			}
			w.Recovers("prod-1")
			w.RunsTo("prod-1")
			w.Recovers("a-preview")
			w.RunsTo("prod-1")
			w.Recovers("prod-2")
			w.RunsTo("prod-2")
		})
	}
}

func TestOnePathThatIsSplitInTwoStaysBesideAnOlderPreview(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		rollOut(w, "/")
		w.Pass(time.Minute)
		w.Apply(fixture.Selecting(), "/app", "/api")
		w.RunsTo("prod-2", "prod-2")
	})
}

func TestARolloutThatIsTriedAgainIsFollowed(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("blue", fixture.Production, fixture.Selecting())
		w.Add("green", fixture.Production)
		w.RunsTo("green")
		w.Remove("green")
		w.RunsTo("blue")
		w.Pass(time.Hour)
		w.Add("green", fixture.Production)
		w.RunsTo("green")
		w.Add("blue", fixture.Production)
		w.RunsTo("blue")
	})
}
