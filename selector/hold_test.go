package selector_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
)

const (
	firstPenalty = 30 * time.Second
	isPreferred  = " is preferred, and the move to it is held"
)

func TestASmallerServiceGetsTheSlotOnceItStopsGrowing(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Pods("web-1", 10, 0)
		w.Add("web-2", fixture.Production)
		w.Pass(20 * time.Second)
		w.Pods("web-2", 2, 0)
		until := w.In(31 * time.Second)
		w.Pass(30 * time.Second)
		w.IsHeld("web-1", "web-2", "it has 2 ready endpoints against 10, and may get more until "+until)
		assert.Equal(w, until, record.FormatTime(w.Decide().Expires))
		w.Pass(time.Second)
		w.RunsTo("web-2")
	})
}

func TestAPauseHoldsAPlannedMoveUntilItsTimeIsUp(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Pause(time.Hour, "sale")
		until := w.In(time.Hour)
		w.Add("web-2", fixture.Production)
		w.Apply(fixture.Selecting())
		w.IsHeld("web-1", "web-2", "the route is paused until "+until+` ("sale")`)
		assert.Equal(w, until, record.FormatTime(w.Decide().Expires))
		w.Pass(time.Hour)
		w.RunsTo("web-2")
	})
}

func TestAServiceThatOnlyStoppedMatchingDoesNotWait(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.StartOn("b", fixture.Production, fixture.ByNewest)
		w.Workloads["b"].Labels = ""
		w.RunsTo("a")
		w.Workloads["b"].Labels = fixture.Production
		w.RunsTo("b")
	})
}

func TestAMoveWaitsForAsManyReadyEndpoints(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Pods("a", 10, 0)
		w.Add("b", fixture.Production)
		w.Pods("b", 1, 9)
		w.Pass(time.Hour)
		w.Apply(fixture.ByNewest)
		w.IsHeld("a", "b", "it has 1 ready endpoints against 10, and more are starting")
		w.Explains("*a is in use", "b"+isPreferred)
		assert.Zero(w, w.Stamps)
		w.Pods("b", 10, 2)
		w.RunsTo("b")
	})
}

func TestAServiceThatFlapsWaitsTwiceAsLongEachTimeWithinAnHour(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest, "/", "/2")
		w.Add("b", fixture.Production)
		w.RunsTo("b", "b")
		flap := func(penalty time.Duration) {
			w.Pods("b", 0, 1)
			w.RunsTo("a", "a")
			reason := fmt.Sprintf("it failed at %s, and waits until %s", w.In(0), w.In(penalty))
			w.Pods("b", 1, 0)
			w.Pass(penalty - time.Second)
			w.IsHeld("a", "b", reason)
			w.Pass(time.Second)
			w.RunsTo("b", "b")
		}
		flap(30 * time.Second)
		flap(time.Minute)
		flap(2 * time.Minute)
		w.Pass(time.Hour)
		flap(30 * time.Second)
	})
}

func TestARescueByAdmissionCountsAsAFailure(t *testing.T) {
	fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.StartOn("b", fixture.Production, fixture.ByNewest)
		w.Pods("b", 0, 1)
		w.Apply(fixture.ByNewest)
		w.Pods("b", 1, 0)
		w.IsHeld("a", "b", fmt.Sprintf("it failed at %s, and waits until %s", w.In(0), w.In(firstPenalty)))
		w.HasHistory("apply #0: b -> a")
	})
}

func TestANewServiceDoesNotInheritTheFailureOfItsName(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.StartOn("b", fixture.Production, fixture.ByNewest)
		w.Pods("b", 0, 0)
		w.RunsTo("a")
		w.Add("b", fixture.Production)
		w.RunsTo("b")
	})
}

func TestNothingHoldsARescue(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.Production)
		w.StartOn("b", fixture.Production, fixture.ByNewest)
		w.Pause(time.Hour, "")
		w.Pods("b", 0, 0)
		w.RunsTo("a")
		w.Pods("b", 1, 9)
		w.Pods("a", 0, 0)
		w.Probes = selector.Probes{}
		w.RunsTo("b")
	})
}
