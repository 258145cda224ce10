package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// startWithCanary has a run see an old route whose first slot is on a canary.
func (w *world) startWithCanary() {
	w.add("prod", production)
	w.add("canary", preview)
	w.inherit(selecting(), "/canary>canary", "/>prod")
	w.run()
}

// recovers makes a Service ready again, after its failure has stopped counting.
func (w *world) recovers(name string) {
	w.pass(time.Minute)
	w.pods(name, 1, 0)
}

func TestARescuedCanarySlotGoesBackToItsCanaryOrASuccessor(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startWithCanary()
		w.add("a-other", "app=web other=yes")
		w.pods("canary", 0, 0)
		w.runsTo("prod", "prod")
		w.recovers("canary")
		w.runsTo("canary", "prod")

		w.remove("canary")
		w.runsTo("prod", "prod")
		w.add("canary-2", preview)
		w.runsTo("canary-2", "prod")
	})
}

func TestAnUnpinnedCanarySlotGoesBackToItsCanary(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startWithCanary()
		w.apply(selecting("match-pin-"+w.slot().Slot.ID, "prod"), "/canary", "/")
		w.runsTo("prod", "prod")
		w.apply(selecting(), "/canary", "/")
		w.runsTo("canary", "prod")
		w.hasHistory("return #0: prod -> canary", "pin #0: canary -> prod")
	})
}

func TestPathsThatAreAddedOrRenumberedInARescueGoBack(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startWithCanary()
		w.pods("prod", 0, 0)
		w.runsTo("canary", "canary")
		w.apply(selecting(), "/", "/canary", "/new")
		w.runsTo("canary", "canary", "canary")
		w.recovers("prod")
		w.runsTo("prod", "canary", "prod")
	})
}

func TestACanaryThatAdmissionRescuedBeforeTheFirstRunDrawsNoSlot(t *testing.T) {
	for _, names := range [][]string{{"prod", "canary"}, {"canary", "prod"}} {
		for _, create := range []func(*world, notes, ...string){(*world).inherit, (*world).apply} {
			simulate(t, celForms, func(w *world) {
				for _, name := range names {
					w.add(name, "app=web track="+name)
				}
				create(w, selecting(), "/canary>canary", "/>prod")
				w.pods("canary", 0, 0)
				w.apply(selecting(), "/canary", "/")
				w.runsTo("prod", "prod")
				w.recovers("canary")
				w.runsTo("prod", "prod")
				w.hasHistory("apply #0: canary -> prod")
			})
		}
	}
}

func TestSeveralSlotsGoBackFromAPreviewThatAnApplyGaveThem(t *testing.T) {
	for _, previewIsOlder := range []bool{false, true} {
		simulate(t, celForms, func(w *world) {
			if previewIsOlder {
				w.add("z-preview", preview)
			}
			w.startOn("prod", production, selecting(), "/", "/2")
			if !previewIsOlder {
				w.add("z-preview", preview)
			}
			w.pods("prod", 0, 0)
			w.apply(selecting(), "/", "/2")
			w.runsTo("z-preview", "z-preview")
			w.recovers("prod")
			w.runsTo("prod", "prod")
		})
	}
}

func TestACanaryInTheFirstSlotOfANewRouteIsNotTakenForTheMainService(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("prod", production)
		w.add("canary", preview)
		w.start(selecting(), "/canary>canary", "/>prod")
		w.pods("canary", 0, 0)
		w.runsTo("prod", "prod")
		w.apply(selecting(), "/canary", "/", "/new>prod")
		w.recovers("canary")
		w.runsTo("canary", "prod", "prod")

		w.apply(selecting(), "/", "/new")
		w.runsTo("prod", "prod")
		assert.NotContains(w, w.route().Record().State, "own=")
	})
}

func TestARenamedPathGoesBackFromAPreviewAtOnce(t *testing.T) {
	for _, others := range [][]string{nil, {"/2"}} {
		simulate(t, directForms, func(w *world) {
			w.startOn("prod", production, selecting(), append([]string{"/old"}, others...)...)
			w.add("a-preview", preview)
			w.run()
			w.apply(selecting(), append([]string{"/new"}, others...)...)
			assert.Equal(w, "a-preview", w.reached()[0])
			w.run()
			w.hasHistory("return #0: a-preview -> prod", "apply #0: prod -> a-preview")
			assert.NotContains(w, w.route().Record().State, "failed=")
		})
	}
}

func TestARenamedCanaryPathKeepsItsCanary(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startWithCanary()
		w.apply(selecting(), "/beta>canary", "/")
		w.runsTo("canary", "prod")
	})
}

func TestAMainPathThatIsRenamedOntoTheCanaryGoesBack(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startWithCanary()
		w.apply(selecting(), "/canary", "/", "/old>prod")
		w.run()
		w.apply(selecting(), "/canary", "/", "/new")
		w.isOn("canary", "prod", "canary")
		w.runsTo("canary", "prod", "prod")
	})
}

func TestACanaryThatWasTakenForTheMainServiceIsForgottenWithItsRule(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("canary", "app=web track=canary")
		w.add("prod", "app=web track=prod")
		w.start(selecting(), "/canary>canary", "/>prod")
		w.apply(selecting(), "/")
		w.runsTo("prod")
		w.apply(selecting(), "/", "/new>prod")
		w.runsTo("prod", "prod")
	})
}

func TestACanaryRuleThatIsRescuedAndRemovedBeforeTheFirstRunDrawsNoSlot(t *testing.T) {
	simulate(t, celForms, func(w *world) {
		w.add("prod", production)
		w.add("canary", preview)
		w.inherit(selecting(), "/canary>canary", "/>prod")
		w.pods("canary", 0, 0)
		w.apply(selecting(), "/canary", "/")
		w.apply(selecting(), "/")
		w.runsTo("prod")
		w.recovers("canary")
		w.runsTo("prod")
	})
}

func TestRenamesAndCanariesAreToldApartAfterARollback(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.rollOut("/", "/old")
		w.remove("prod-2")
		w.runsTo("prod-1", "prod-1")
		w.apply(selecting(), "/", "/new")
		w.runsTo("prod-1", "prod-1")

		w.add("canary", "app=web track=canary")
		w.apply(selecting(), "/", "/new", "/canary>canary")
		w.run()
		w.pods("canary", 0, 0)
		w.runsTo("prod-1", "prod-1", "prod-1")
		w.recovers("canary")
		w.runsTo("prod-1", "prod-1", "canary")
	})
}

func TestACanaryThatTakesThePlaceOfAnotherIsKept(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startWithCanary()
		w.remove("canary")
		w.add("next", "app=web track=next")
		w.apply(selecting(), "/next>next", "/")
		w.runsTo("next", "prod")
	})
}

func TestARenamedPathKeepsAServiceThatAdmissionWouldNotHaveChosen(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod", production, selecting(), "/", "/old")
		w.add("z-canary", preview)
		w.run()
		w.apply(selecting(), "/", "/canary>z-canary")
		w.runsTo("prod", "z-canary")
	})
}

func TestACanaryThatIsGoneBeforeARunSeesItLeavesItsSlotToTheMainService(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.rollOut()
		w.add("canary", "app=web track=canary")
		w.apply(selecting(), "/", "/canary>canary")
		w.remove("canary")
		w.runsTo("prod-2", "prod-2")
	})
}

func TestAPinAndItsRemovalBetweenTwoRunsMakeNoCanary(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("prod", production, selecting(), "/", "/2")
		w.add("z-preview", preview)
		w.run()
		w.apply(w.pinningFirst("z-preview"), "/", "/2")
		w.apply(selecting(), "/", "/2")
		w.runsTo("prod", "prod")
	})
}

func TestAPathThatIsAddedInARescueGoesBackFromAnotherPreview(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("b-preview", "app=web preview=b")
		w.pods("prod", 0, 0)
		w.runsTo("b-preview")
		w.add("a-preview", "app=web preview=a")
		w.apply(selecting(), "/", "/new")
		w.run()
		w.recovers("prod")
		w.runsTo("prod", "prod")
	})
}

func TestARenamedPathGoesBackFromAPreviewAfterARolloutThatChangedALabel(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod-1", "app=web version=1", selecting(), "/", "/old")
		w.add("prod-2", "app=web version=2")
		w.remove("prod-1")
		w.runsTo("prod-2", "prod-2")
		w.add("a-preview", preview)
		w.run()
		w.apply(selecting(), "/", "/new")
		w.runsTo("prod-2", "prod-2")
	})
}
