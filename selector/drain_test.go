package selector_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
)

// cannotLeave requires that a run leaves the first slot as it is, held by a drained Service.
func cannotLeave(w *fixture.World, drained string) {
	w.Helper()
	w.RunsTo(w.Reached()...)
	require.True(w, w.Slot().Held())
	want := "#0: Service " + drained + " is drained, and no other that the slot may use is ready"
	require.Equal(w, want, fixture.Neutral.Replace(w.Slot().Hold.Reason))
}

func TestADrainedReleaseIsLeftAndTheNextIsFollowed(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-2", "web-2")
		w.Drain("web-2")
		w.Explains("*web-1 takes over from the drained web-2", "web-2 is drained")
		w.RunsTo("web-1", "web-1")
		assert.False(w, w.Slot().Held())

		w.Add("web-3", fixture.Production)
		w.RunsTo("web-3", "web-3")
		w.HasHistory("successor #0,#1: web-1 -> web-3", "drain #0,#1: web-2 -> web-1", "successor #0,#1: web-1 -> web-2")
	})
}

func TestAnUndrainedServiceGetsItsRouteBackWithNoWait(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-old", fixture.Production, fixture.Selecting())
		w.Add("web-new", fixture.Production)
		w.Drain("web-old")
		w.RunsTo("web-new")
		w.Undrain("web-old")
		w.RunsTo("web-old")
		w.HasHistory("return #0: web-new -> web-old", "drain #0: web-old -> web-new")
	})
}

func TestNoPlannedMoveGoesToADrainedService(t *testing.T) {
	for _, notes := range []fixture.Notes{fixture.Selecting(), fixture.ByNewest} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.StartOn("web-1", fixture.Production, notes)
			w.Add("web-2", fixture.Production)
			w.Drain("web-2")
			w.RunsTo("web-1")
			assert.Nil(w, w.Slot().Destination())
			w.Undrain("web-2")
			w.RunsTo("web-2")
		})
	}
}

func TestOnlyTheValueTrueDrains(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("web-2", fixture.Production+" myorg.io/drain=false")
	w.RunsTo("web-2")
}

func TestARouteWithNowhereToGoIsHeld(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Drain("web-1")
		cannotLeave(w, "web-1")

		w.Add("preview", fixture.Preview)
		w.Add("web-2", fixture.Production)
		w.Drain("web-2")
		w.Add("web-3", fixture.Production)
		w.Pods("web-3", 0, 1)
		cannotLeave(w, "web-1")

		w.Pods("web-3", 1, 0)
		w.RunsTo("web-3")
	})
}

func TestEachStrategyLeavesADrainedServiceForItsNextChoice(t *testing.T) {
	for strategy, c := range map[string]struct{ first, next, undrained string }{
		"newest": {"d", "a", "d"},
		"oldest": {"c", "b", "c"},
		"first":  {"a", "b", "a"},
		"sticky": {"a", "b", "b"},
	} {
		t.Run(strategy, func(t *testing.T) {
			fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
				for _, name := range []string{"c", "b", "a", "d"} {
					w.Add(name, "app=web track="+name)
				}
				notes := fixture.Selecting("strategy", strategy)
				w.Start(notes)
				w.IsOn(c.first)
				w.Drain(c.first)
				w.RunsTo(c.next)
				w.Apply(notes)
				w.IsOn(c.next)
				w.Undrain(c.first)
				w.RunsTo(c.undrained)
			})
		})
	}
}

func TestUniqueStillCountsADrainedService(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.Selecting("strategy", "unique"))
		w.Drain("a")
		cannotLeave(w, "a")
		w.Add("b", fixture.Production)
		w.RunsTo("a")
		assert.Contains(w, w.Slot().NoMatch, "strategy unique needs exactly one")
	})
}

func TestADrainedServiceIsTheLastResortOfARescue(t *testing.T) {
	for _, notes := range []fixture.Notes{fixture.Selecting(), fixture.ByNewest} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.Add("web-1", fixture.Production)
			w.Add("web-2", fixture.Production)
			w.StartOn("web-3", fixture.Production, notes)
			w.Drain("web-2")
			w.Remove("web-3")
			w.RunsTo("web-1")
			w.Pods("web-1", 0, 0)
			w.RunsTo("web-2")
			cannotLeave(w, "web-2")
			w.Recovers("web-1")
			w.RunsTo("web-1")
		})
	}
}

func TestAdmissionAvoidsADrainedServiceAndLeavesTheMoveToARun(t *testing.T) {
	for _, notes := range []fixture.Notes{fixture.Selecting(), fixture.ByNewest} {
		fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
			w.Add("web-1", fixture.Production)
			w.Add("web-2", fixture.Production)
			w.Add("web-3", fixture.Production)
			w.Drain("web-3")
			w.Apply(notes)
			w.IsOn("web-2")
			w.Drain("web-2")
			w.Apply(notes)
			w.IsOn("web-2")
			w.Remove("web-2")
			w.Apply(notes)
			w.IsOn("web-1")
		})
	}
}

func TestADrainWaitsLikeAnyPlannedMove(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-old", fixture.Production, fixture.Selecting())
		w.Pods("web-old", 3, 0)
		w.Add("web-new", fixture.Production)
		w.Pods("web-new", 1, 2)
		w.Drain("web-old")
		w.IsHeld("web-old", "web-new", "it has 1 ready endpoints against 3, and more are starting")

		w.Pods("web-new", 3, 0)
		w.Pause(time.Minute, "")
		w.IsHeld("web-old", "web-new", "the route is paused until "+w.In(time.Minute))

		w.Pass(time.Minute)
		w.Replies("web-new", selector.Refused)
		w.Probe(1)
		w.IsHeld("web-old", "web-new", "it does not accept connections yet")

		w.Replies("web-new", selector.Accepted)
		w.Probe(1)
		w.RunsTo("web-new")
	})
}

func TestAPinWinsOverADrain(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("web-old", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("web-new", fixture.Production)
		w.Pin("web-old")
		w.Drain("web-old")
		w.RunsTo("web-old", "web-new")
		assert.False(w, w.Slot().Held())
		w.Pin("")
		w.RunsTo("web-new", "web-new")
	})
}

func TestADrainedCanaryJoinsItsGroup(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-canary", "app=web track=canary")
		w.Apply(fixture.Selecting(), "/", "/beta>web-canary")
		w.Drain("web-canary")
		w.Pause(time.Minute, "")
		w.RunsTo("web-1", "web-canary")
		assert.True(w, w.Decide().Slots[1].Held())

		w.Pass(time.Minute)
		w.RunsTo("web-1", "web-1")
		w.HasHistory("drain #1: web-canary -> web-1")
		w.Undrain("web-canary")
		w.Add("web-2", fixture.Production)
		w.RunsTo("web-2", "web-2")
	})
}

func TestADrainedCanaryLeavesInTheRunThatGivesItsGroupAHome(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.Add("web-1", fixture.Production)
		w.Add("web-canary", "app=web track=canary")
		w.Inherit(fixture.Selecting(), "/>web-1", "/beta>web-canary")
		w.Drain("web-canary")
		w.RunsTo("web-1", "web-1")
	})
}

func TestACanaryStaysWhileItsGroupIsDrained(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("web-old", fixture.Production, fixture.Selecting())
		w.Add("web-canary", "app=web track=canary")
		w.Apply(fixture.Selecting(), "/", "/beta>web-canary")
		w.Drain("web-old")
		cannotLeave(w, "web-old")
		w.Add("web-new", fixture.Production)
		w.RunsTo("web-new", "web-canary")
	})
}

func TestAListLeavesOutADrainedServiceEvenInAPause(t *testing.T) {
	fixture.Simulate(t, []fixture.Form{fixture.PlainGateway, fixture.FarGateway}, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.StartOn("b", fixture.Production, fixture.ByRoundRobin)
		w.Pause(time.Hour, "")
		w.Drain("a")
		w.RunsTo("b")
		w.Explains("a is drained", "*b gets an equal share")
		w.Apply(fixture.ByRoundRobin)
		w.IsOn("b")

		w.Drain("b")
		cannotLeave(w, "b")
		w.Undrain("a")
		w.RunsTo("a")
		w.Undrain("b")
		w.RunsTo("a,b")
	})
}

func TestADrainedServiceKeepsAShareThatNoOtherOfItsEntryCanTake(t *testing.T) {
	r := fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", "track=stable:90,track=canary:10"), "old,canary")
	old := fixture.Service("old", "app=web track=stable "+fixture.Drained)
	canary := fixture.Service("canary", "app=web track=canary")
	next := fixture.Service("next", "app=web track=stable")

	slot := fixture.DecideFirst(t, r, fixture.WithReady(fixture.CatalogOf(old, canary, next), "old", "canary"))
	assert.Equal(t, "canary:10,old:90", slot.Want.String())
	assert.True(t, slot.Held())

	slot = fixture.DecideFirst(t, r, fixture.WithReady(fixture.CatalogOf(old, canary, next), "old", "canary", "next"))
	assert.Equal(t, "canary:10,next:90", slot.Want.String())
	assert.False(t, slot.Held())
}

func TestARoundRobinBridgeLeavesOutADrainedService(t *testing.T) {
	r := fixture.Ingress(fixture.ByRoundRobin, "/>"+fixture.RootBridge)
	chosen := func(labelsOfB string) (names []string, held bool) {
		services := fixture.CatalogOf(fixture.Service("a", "app=web "+fixture.Drained), fixture.Service("b", labelsOfB))
		slot := fixture.DecideFirst(t, r, fixture.WithReady(services, "a", "b"))
		for _, service := range slot.Chosen {
			names = append(names, service.Name)
		}
		return names, slot.Held()
	}
	names, held := chosen("app=web")
	assert.Equal(t, []string{"b"}, names)
	assert.False(t, held)

	names, held = chosen("app=web " + fixture.Drained)
	assert.Equal(t, []string{"a", "b"}, names)
	assert.True(t, held)
}
