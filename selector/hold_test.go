package selector

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAMoveWaitsForAsManyReadyEndpoints(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.pods("a", 10, 0)
		w.add("b", production)
		w.pods("b", 1, 9)
		w.pass(time.Hour)
		w.apply(byNewest)
		w.isHeld("a", "b", "it has 1 ready endpoints against 10, and more are starting")
		w.explains("*a is in use", "b"+isPreferred)
		assert.Zero(w, w.stamps)
		w.pods("b", 10, 2)
		w.runsTo("b")
	})
}

func TestASmallerServiceGetsTheSlotOnceItStopsGrowing(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting())
		w.pods("a", 10, 0)
		w.add("b", production)
		w.pass(20 * time.Second)
		w.pods("b", 2, 0)
		until := w.in(31 * time.Second)
		w.pass(30 * time.Second)
		w.isHeld("a", "b", "it has 2 ready endpoints against 10, and may get more until "+until)
		assert.Equal(w, until, formatTime(w.decide().Expires))
		w.pass(time.Second)
		w.runsTo("b")
	})
}

func TestAServiceThatFlapsWaitsTwiceAsLongEachTimeWithinAnHour(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest, "/", "/2")
		w.add("b", production)
		w.runsTo("b", "b")
		flap := func(penalty time.Duration) {
			w.pods("b", 0, 1)
			w.runsTo("a", "a")
			reason := fmt.Sprintf("it failed at %s, and waits until %s", w.in(0), w.in(penalty))
			w.pods("b", 1, 0)
			w.pass(penalty - time.Second)
			w.isHeld("a", "b", reason)
			w.pass(time.Second)
			w.runsTo("b", "b")
		}
		flap(30 * time.Second)
		flap(time.Minute)
		flap(2 * time.Minute)
		w.pass(time.Hour)
		flap(30 * time.Second)
	})
}

func TestAServiceWhoseLabelsFlapWaitsToo(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", production)
		w.startOn("b", production, byNewest)
		w.workloads["b"].labels = ""
		w.runsTo("a")
		w.workloads["b"].labels = production
		w.isHeld("a", "b", fmt.Sprintf("it failed at %s, and waits until %s", w.in(0), w.in(firstPenalty)))
	})
}

func TestARescueByAdmissionCountsAsAFailure(t *testing.T) {
	simulate(t, celForms, func(w *world) {
		w.add("a", production)
		w.startOn("b", production, byNewest)
		w.pods("b", 0, 1)
		w.apply(byNewest)
		w.pods("b", 1, 0)
		w.isHeld("a", "b", fmt.Sprintf("it failed at %s, and waits until %s", w.in(0), w.in(firstPenalty)))
		w.hasHistory("apply #0: b -> a")
	})
}

func TestANewServiceDoesNotInheritTheFailureOfItsName(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", production)
		w.startOn("b", production, byNewest)
		w.pods("b", 0, 0)
		w.runsTo("a")
		w.add("b", production)
		w.runsTo("b")
	})
}

func TestNothingHoldsARescue(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", production)
		w.startOn("b", production, byNewest)
		w.pause(time.Hour, "")
		w.pods("b", 0, 0)
		w.runsTo("a")
		w.pods("b", 1, 9)
		w.pods("a", 0, 0)
		w.probes = Probes{}
		w.runsTo("b")
	})
}

func TestAPauseHoldsAPlannedMoveUntilItsTimeIsUp(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting())
		w.pause(time.Hour, "sale")
		until := w.in(time.Hour)
		w.add("b", production)
		w.apply(selecting())
		w.isHeld("a", "b", "the route is paused until "+until+` ("sale")`)
		assert.Equal(w, until, formatTime(w.decide().Expires))
		w.pass(time.Hour)
		w.runsTo("b")
	})
}

func TestAPauseIsReadWithinBounds(t *testing.T) {
	assert.Nil(t, parsePause("tomorrow, please"))
	assert.Nil(t, parsePause(" "))
	long := "x" + strings.Repeat("é", MaxPauseReason)
	assert.Equal(t, &Pause{Until: noon, Reason: long[:MaxPauseReason-1]}, parsePause(formatTime(noon)+" "+long))
}
