package selector_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
)

func TestAnUnpinnedRouteGoesBackInAPlannedMove(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("a-preview", fixture.Preview)
		w.Apply(fixture.Selecting("match-pin", "a-preview"), "/", "/2")
		w.RunsTo("a-preview", "a-preview")
		w.Explains("*a-preview is pinned", "prod would be chosen without the pin")
		w.Probes = selector.Probes{}
		assert.Empty(w, w.Decide().Probed)
		w.Probes = nil

		w.Pause(time.Minute, "")
		w.Apply(fixture.Selecting(), "/", "/2")
		w.RunsTo("a-preview", "a-preview")
		w.Pass(time.Minute)
		w.RunsTo("prod", "prod")
		w.HasHistory("return #0,#1: a-preview -> prod", "pin #0,#1: prod -> a-preview")
	})
}

func TestOneUnpinnedSlotFollowsTheOthersToASuccessor(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("a-preview", fixture.Preview)
		w.Apply(fixture.Selecting("match-pin-"+w.Slot().Slot.ID, "a-preview"), "/", "/2")
		w.RunsTo("a-preview", "prod-1")
		w.Add("prod-2", fixture.Production)
		w.RunsTo("a-preview", "prod-2")
		w.Apply(fixture.Selecting(), "/", "/2")
		w.Add("prod-3", fixture.Production)
		w.RunsTo("prod-3", "prod-3")
	})
}

func TestAnUnpinFromAServiceThatDoesNotMatchEndsOnTheOldOne(t *testing.T) {
	fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Apply(fixture.Selecting("match-pin", "sorry"))
		w.RunsTo("sorry")
		w.Apply(fixture.Selecting())
		w.IsOn("prod")
		w.RunsTo("prod")
		w.HasHistory("unpin #0: sorry -> prod", "pin #0: prod -> sorry")
	})
}

func TestAPinInPlaceHoldsOffASuccessorAndIsNoMove(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Apply(fixture.Selecting("match-pin", "web-1"))
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-1")
		assert.Zero(w, w.Stamps)
		w.Apply(fixture.Selecting())
		w.IsOn("web-1")
		w.RunsTo("web-2")
	})
}

func TestASlotThatIsPinnedInPlaceMakesNoMoveWhenTheOthersLeave(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Apply(fixture.Selecting("match-pin-"+w.Slot().Slot.ID, "web-1"), "/", "/2")
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-1", "web-2")
		w.HasHistory("successor #1: web-1 -> web-2")
	})
}

func TestAPinOnTheFirstSlotDoesNotDrawTheOthersToIt(t *testing.T) {
	for _, isOld := range []bool{false, true} {
		fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
			w.Add("z-preview", fixture.Preview)
			w.Add("prod", fixture.Production)
			pinned := w.PinningFirst("z-preview")
			if isOld {
				w.Inherit(pinned, "/>z-preview", "/2>prod")
			}
			w.Start(pinned, "/", "/2")
			w.Pass(time.Hour)
			w.RunsTo("z-preview", "prod")
		})
	}
}

func TestABridgeFollowsItsSelectorBehindAPin(t *testing.T) {
	w := fixture.NewWorld(t, fixture.BridgedIngress)
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Apply(fixture.Selecting("match-pin", "sorry"))
	w.Add("web-2", fixture.Production)
	w.RunsTo("sorry")
	w.Apply(fixture.Selecting())
	w.IsOn("web-2")
	w.RunsTo("web-2")
	w.HasHistory("unpin #0: sorry -> web-2", "pin #0: web-1 -> sorry")
}

func TestANewBridgeLeadsWhereTheOthersDo(t *testing.T) {
	w := fixture.NewWorld(t, fixture.BridgedIngress)
	w.StartOn("prod", fixture.Production, fixture.Selecting())
	w.Add("a-preview", fixture.Preview)
	w.Apply(fixture.Selecting(), "/new", "/")
	w.RunsTo("prod", "prod")
}

func TestACanaryRuleIsKeptIfItsServiceIsACandidateAndElseRefused(t *testing.T) {
	fixture.Simulate(t, []fixture.Form{fixture.PlainIngress, fixture.ClassicIngress, fixture.PlainGateway}, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("canary", "app=canary")
		want := `#0: selector "app=web" in namespace shop does not match Service canary, which the backend names: ` +
			`write placeholder to have a Service chosen, or set myorg.io/backend-match-labels-#0 to "-" to keep this one`
		assert.Equal(w, want, fixture.Neutral.Replace(w.TryApply(fixture.Selecting(), "/canary>canary", "/").Refusal))

		w.Add("canary", fixture.Preview)
		w.Apply(fixture.Selecting(), "/canary>canary", "/")
		w.RunsTo("canary", "prod-1")
		w.Add("prod-2", fixture.Production)
		w.RunsTo("canary", "prod-2")
		w.HasHistory("successor #1: prod-1 -> prod-2")
	})
}

// startWithCanary has a run see an old route whose first slot is on a canary.
func startWithCanary(w *fixture.World) {
	w.Add("prod", fixture.Production)
	w.Add("canary", fixture.Preview)
	w.Inherit(fixture.Selecting(), "/canary>canary", "/>prod")
	w.Run()
}

func TestARenamedCanaryPathKeepsItsCanary(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		startWithCanary(w)
		w.Apply(fixture.Selecting(), "/beta>canary", "/")
		w.RunsTo("canary", "prod")
	})
}

func TestACanaryThatTakesThePlaceOfAnotherIsKept(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		startWithCanary(w)
		w.Remove("canary")
		w.Add("next", "app=web track=next")
		w.Apply(fixture.Selecting(), "/next>next", "/")
		w.RunsTo("next", "prod")
	})
}

func TestARenamedPathKeepsAServiceThatAdmissionWouldNotHaveChosen(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting(), "/", "/old")
		w.Add("z-canary", fixture.Preview)
		w.Run()
		w.Apply(fixture.Selecting(), "/", "/canary>z-canary")
		w.RunsTo("prod", "z-canary")
	})
}

func TestACanaryThatIsGoneBeforeARunSeesItLeavesItsSlotToTheMainService(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		rollOut(w)
		w.Add("canary", "app=web track=canary")
		w.Apply(fixture.Selecting(), "/", "/canary>canary")
		w.Remove("canary")
		w.RunsTo("prod-2", "prod-2")
	})
}

func TestAPinAndItsRemovalBetweenTwoRunsMakeNoCanary(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("z-preview", fixture.Preview)
		w.Run()
		w.Apply(w.PinningFirst("z-preview"), "/", "/2")
		w.Apply(fixture.Selecting(), "/", "/2")
		w.RunsTo("prod", "prod")
	})
}

func TestARouteThatLosesItsCanaryRuleKeepsItsService(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.Add("canary", "app=web track=canary")
		w.Add("prod", "app=web track=prod")
		w.Start(fixture.Selecting(), "/canary>canary", "/>prod")
		w.Apply(fixture.Selecting(), "/")
		w.RunsTo("prod")
		w.Apply(fixture.Selecting(), "/", "/new>prod")
		w.RunsTo("prod", "prod")
	})
}

func TestARenamedMainPathStaysBesideACanary(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		startWithCanary(w)
		w.Apply(fixture.Selecting(), "/canary", "/", "/old>prod")
		w.Run()
		w.Apply(fixture.Selecting(), "/canary", "/", "/new")
		w.IsOn("canary", "prod", "prod")
		w.RunsTo("canary", "prod", "prod")
	})
}

func TestARenamedPathStaysAfterARolloutThatChangedALabel(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod-1", "app=web version=1", fixture.Selecting(), "/", "/old")
		w.Add("prod-2", "app=web version=2")
		w.Remove("prod-1")
		w.RunsTo("prod-2", "prod-2")
		w.Add("a-preview", fixture.Preview)
		w.Run()
		w.Apply(fixture.Selecting(), "/", "/new")
		w.RunsTo("prod-2", "prod-2")
	})
}

func TestACanaryKeepsItsServiceReadyOrNotAndNeverDrawsTheMainSlot(t *testing.T) {
	for _, names := range [][]string{{"prod", "canary"}, {"canary", "prod"}} {
		fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
			for _, name := range names {
				w.Add(name, map[string]string{"prod": fixture.Production, "canary": fixture.Preview}[name])
			}
			w.Inherit(fixture.Selecting(), "/canary>canary", "/>prod")
			w.Run()
			w.Pods("canary", 0, 0)
			w.RunsTo("canary", "prod")
			w.Pass(time.Minute)
			w.Pods("canary", 1, 0)
			w.Run()
			assert.Equal(w, "prod", w.Reached()[1])
		})
	}
}

func TestSeveralSlotsGoBackFromAPreviewThatAnApplyGaveThem(t *testing.T) {
	for _, previewIsOlder := range []bool{false, true} {
		fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
			if previewIsOlder {
				w.Add("z-preview", fixture.Preview)
			}
			w.StartOn("prod", fixture.Production, fixture.Selecting(), "/", "/2")
			if !previewIsOlder {
				w.Add("z-preview", fixture.Preview)
			}
			w.Remove("prod")
			w.Apply(fixture.Selecting(), "/", "/2")
			w.RunsTo("z-preview", "z-preview")
			w.Add("prod", fixture.Production)
			w.RunsTo("prod", "prod")
		})
	}
}

func TestARenamedPathStaysBesideAPreview(t *testing.T) {
	for _, others := range [][]string{nil, {"/2"}} {
		fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
			w.StartOn("prod", fixture.Production, fixture.Selecting(), append([]string{"/old"}, others...)...)
			w.Add("a-preview", fixture.Preview)
			w.Run()
			w.Apply(fixture.Selecting(), append([]string{"/new"}, others...)...)
			assert.Equal(w, "prod", w.Reached()[0])
			w.Run()
			w.HasHistory()
			assert.NotContains(w, w.Route().Record.State, "failed=")
		})
	}
}

func TestAPathThatIsAddedInARescueGoesBackFromAnotherPreview(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("b-preview", "app=web preview=b")
		w.Remove("prod")
		w.RunsTo("b-preview")
		w.Add("a-preview", "app=web preview=a")
		w.Apply(fixture.Selecting(), "/", "/new")
		w.Run()
		w.Add("prod", fixture.Production)
		w.RunsTo("prod", "prod")
	})
}

func TestACanaryThatIsTheOnlyStoredSlotDoesNotTakeItsGroup(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		startWithCanary(w)
		w.Apply(fixture.Selecting(), "/canary", "/renamed")
		w.IsOn("canary", "prod")
		w.RunsTo("canary", "prod")
		w.Apply(fixture.Selecting(), "/canary")
		w.RunsTo("canary")
		w.Apply(fixture.Selecting(), "/canary", "/")
		w.RunsTo("canary", "prod")
		w.HasHistory()
	})
}

func TestASlotThatAnApplyRescuedIsNoCanaryOfAServiceThatIsMadeAgain(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Remove("prod")
		w.Apply(fixture.Selecting())
		w.IsOn("a-preview")
		w.Add("prod", fixture.Production)
		w.RunsTo("prod")
	})
}

func TestAPathThatIsRenamedWhileItsServiceIsGoneDoesNotJoinACanary(t *testing.T) {
	fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
		startWithCanary(w)
		w.Remove("prod")
		w.Add("next", fixture.Production)
		w.Apply(fixture.Selecting(), "/canary", "/renamed")
		w.IsOn("canary", "next")
		w.RunsTo("canary", "next")
	})
}
