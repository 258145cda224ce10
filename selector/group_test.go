package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnUnpinnedRouteGoesBackInAPlannedMove(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("prod", production, selecting(), "/", "/2")
		w.add("a-preview", preview)
		w.apply(selecting("match-pin", "a-preview"), "/", "/2")
		w.runsTo("a-preview", "a-preview")
		w.explains("*a-preview is pinned", "prod would be chosen without the pin")
		assert.Empty(w, w.decide().Probed)

		w.pause(time.Minute, "")
		w.apply(selecting(), "/", "/2")
		w.runsTo("a-preview", "a-preview")
		w.pass(time.Minute)
		w.runsTo("prod", "prod")
		w.hasHistory("return #0,#1: a-preview -> prod", "pin #0,#1: prod -> a-preview")
	})
}

func TestOneUnpinnedSlotFollowsTheOthersToASuccessor(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("prod-1", production, selecting(), "/", "/2")
		w.add("a-preview", preview)
		w.apply(selecting("match-pin-"+w.slot().Slot.ID, "a-preview"), "/", "/2")
		w.runsTo("a-preview", "prod-1")
		w.add("prod-2", production)
		w.runsTo("a-preview", "prod-2")
		w.apply(selecting(), "/", "/2")
		w.add("prod-3", production)
		w.runsTo("prod-3", "prod-3")
		assert.NotContains(w, w.route().Record().State, "pinned=")
	})
}

func TestAnUnpinFromAServiceThatDoesNotMatchEndsOnTheOldOne(t *testing.T) {
	simulate(t, celForms, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.apply(selecting("match-pin", "sorry"))
		w.runsTo("sorry")
		w.apply(selecting())
		w.isOn("a-preview")
		w.runsTo("prod")
		w.hasHistory("return #0: a-preview -> prod", "unpin #0: sorry -> a-preview", "pin #0: prod -> sorry")
	})
}

func TestAPinInPlaceHoldsOffASuccessorAndIsNoMove(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("a", production, selecting())
		w.apply(selecting("match-pin", "a"))
		w.add("b", production)
		w.runsTo("a")
		assert.Zero(w, w.stamps)
		w.apply(selecting())
		w.isOn("a")
		w.runsTo("b")
	})
}

func TestASlotThatIsPinnedInPlaceMakesNoMoveWhenTheOthersLeave(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("a", production, selecting(), "/", "/2")
		w.apply(selecting("match-pin-"+w.slot().Slot.ID, "a"), "/", "/2")
		w.add("b", production)
		w.runsTo("a", "b")
		w.hasHistory("successor #1: a -> b")
	})
}

func TestAPinOnTheFirstSlotDoesNotDrawTheOthersToIt(t *testing.T) {
	for _, isOld := range []bool{false, true} {
		simulate(t, pinForms, func(w *world) {
			w.add("z-preview", preview)
			w.add("prod", production)
			pinned := w.pinningFirst("z-preview")
			if isOld {
				w.inherit(pinned, "/>z-preview", "/2>prod")
			}
			w.start(pinned, "/", "/2")
			w.pass(time.Hour)
			w.runsTo("z-preview", "prod")
		})
	}
}

func TestABridgeFollowsItsSelectorBehindAPin(t *testing.T) {
	w := newWorld(t, bridgedIngress)
	w.startOn("a", production, selecting())
	w.apply(selecting("match-pin", "sorry"))
	w.add("b", production)
	w.runsTo("sorry")
	w.apply(selecting())
	w.isOn("b")
	w.runsTo("b")
	w.hasHistory("unpin #0: sorry -> b", "pin #0: a -> sorry")
}

func TestANewBridgeLeadsWhereTheOthersDo(t *testing.T) {
	w := newWorld(t, bridgedIngress)
	w.startOn("prod", production, selecting())
	w.add("a-preview", preview)
	w.apply(selecting(), "/new", "/")
	w.runsTo("prod", "prod")
}

func TestACanaryRuleIsKeptIfItsServiceIsACandidateAndElseRefused(t *testing.T) {
	simulate(t, []form{plainIngress, classicIngress, plainGateway}, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("canary", "app=canary")
		want := `#0: selector "app=web" in namespace shop does not match Service canary, which the backend names: ` +
			`write placeholder to have a Service chosen, or set myorg.io/backend-match-labels-#0 to "-" to keep this one`
		assert.Equal(w, want, neutral.Replace(w.tryApply(selecting(), "/canary>canary", "/").Refusal))

		w.add("canary", preview)
		w.apply(selecting(), "/canary>canary", "/")
		w.runsTo("canary", "prod")
		w.add("prod-2", production)
		w.runsTo("canary", "prod-2")
		w.hasHistory("successor #1: prod -> prod-2")
	})
}

func TestOnlyTheSlotThatWasRescuedGoesBack(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("prod", production)
		w.add("canary", preview)
		w.inherit(selecting(), "/canary>canary", "/>prod")
		w.pods("prod", 0, 0)
		w.runsTo("canary", "canary")
		w.pass(time.Minute)
		w.pods("prod", 1, 0)
		w.runsTo("canary", "prod")
	})
}

func TestACanaryThatRecoversNeverDrawsTheMainSlot(t *testing.T) {
	for _, names := range [][]string{{"prod", "canary"}, {"canary", "prod"}} {
		simulate(t, everyForm, func(w *world) {
			for _, name := range names {
				w.add(name, "app=web track="+name)
			}
			w.inherit(selecting(), "/canary>canary", "/>prod")
			w.run()
			w.pods("canary", 0, 0)
			w.runsTo("prod", "prod")
			w.pass(time.Minute)
			w.pods("canary", 1, 0)
			w.run()
			assert.Equal(w, "prod", w.reached()[1])
		})
	}
}

// runsUnseen has two runs stamp the route while no policy is in force.
func (w *world) runsUnseen() {
	w.unguarded = true
	w.run()
	w.run()
	w.unguarded = false
}

func TestAMoveThatNoPolicySawIsMadeLaterAndRecordedOnce(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.add("prod-2", production)
		w.runsUnseen()
		w.runsTo("prod-2")

		w.remove("prod-1")
		w.remove("prod-2")
		w.add("prod-3", production)
		w.runsUnseen()
		w.runsTo("prod-3")

		w.pods("prod-3", 0, 0)
		w.runsUnseen()
		w.runsTo("a-preview")

		w.pods("prod-3", 1, 0)
		w.pass(firstPenalty)
		w.runsUnseen()
		w.runsTo("prod-3")
		w.hasHistory(
			"return #0: a-preview -> prod-3", "unready #0: prod-3 -> a-preview", "gone #0: prod-2 -> prod-3", "successor #0: prod-1 -> prod-2")
	})
}

func TestAMoveThatNoPolicySawIsForgottenIfItIsNoLongerDue(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.pods("prod", 0, 0)
		w.runsUnseen()
		w.pods("prod", 1, 0)
		w.pass(time.Minute)
		w.runsTo("prod")
		w.hasHistory()
	})
}

func TestAnUnpinnedSlotGoesBackThoughNoPolicySawTheFirstTry(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("prod", production, selecting(), "/", "/2")
		w.add("a-preview", preview)
		w.apply(selecting("match-pin-"+w.slot().Slot.ID, "a-preview"), "/", "/2")
		w.run()
		w.apply(selecting(), "/", "/2")
		w.runsUnseen()
		w.runsTo("prod", "prod")
		w.hasHistory("return #0: a-preview -> prod", "pin #0: prod -> a-preview")
	})
}

func TestAChangeOfAListThatNoPolicySawIsRecordedOnce(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.startOn("a", production, selecting("strategy", "round-robin"))
	w.add("b", production)
	w.runsUnseen()
	w.runsTo("a,b")
	w.hasHistory("list #0: a -> a,b")
}

// rollOut leaves the route on prod-2, beside its predecessor and a preview.
func (w *world) rollOut(slots ...string) {
	w.startOn("prod-1", production, selecting(), slots...)
	w.add("a-preview", preview)
	w.add("prod-2", production)
	w.run()
}

func TestARollbackGoesToThePredecessorAndNotToAPreview(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.rollOut()
		w.remove("prod-2")
		w.runsTo("prod-1")
		w.add("prod-3", production)
		w.runsTo("prod-3")
	})
}

func TestAPreviewIsLeftForThePredecessorAndNeverGoneBackTo(t *testing.T) {
	for _, previewFails := range []bool{false, true} {
		simulate(t, everyForm, func(w *world) {
			w.rollOut()
			w.pods("prod-1", 0, 0)
			w.pods("prod-2", 0, 0)
			w.runsTo("a-preview")
			if previewFails {
				w.pods("a-preview", 0, 0)
			}
			w.recovers("prod-1")
			w.runsTo("prod-1")
			w.recovers("a-preview")
			w.runsTo("prod-1")
			w.recovers("prod-2")
			w.runsTo("prod-2")
		})
	}
}

func TestOnePathThatIsSplitInTwoGoesBackFromAnOlderPreview(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.rollOut("/")
		w.pass(time.Minute)
		w.apply(selecting(), "/app", "/api")
		w.runsTo("prod-2", "prod-2")
	})
}

func TestTheWayBackFollowsLabelsThatChangedInPlace(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.workloads["prod-1"].labels = "app=web team=shop"
		w.run()
		w.remove("prod-1")
		w.add("a-preview", preview)
		w.runsTo("a-preview")
		w.add("prod-2", "app=web team=shop")
		w.runsTo("prod-2")
	})
}

func TestAnEditOfAnOptionInARescueKeepsTheWayBack(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.pods("prod", 0, 0)
		w.runsTo("a-preview")
		w.apply(selecting("match-name", "*"))
		w.runsTo("a-preview")
		w.recovers("prod")
		w.runsTo("prod")
	})
}
