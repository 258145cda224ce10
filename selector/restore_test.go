package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestARestoreThatReordersCreationTimesChangesNothing(t *testing.T) {
	for _, n := range []notes{selecting(), byNewest} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("old", ofCluster("blue"), n)
			w.add("new", ofCluster("blue"))
			w.runsTo("new")
			w.restore("new", "old")
			w.runsTo("new")
			w.explains("*new is in use", "old was left in a planned move, and only a restore makes it look better")
			assert.Nil(w, w.slot().Next)

			w.pass(time.Hour)
			w.add("old", ofCluster("blue"))
			w.runsTo("old")
		})
	}
}

func TestARestoreThatFavoursAServiceThatWasLeftMovesNothingToAThirdEither(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.add("c", production)
		w.runsTo("c")
		w.restore("c", "b", "a")
		w.runsTo("c")
	})
}

func TestARestoreMovesNothingToALeftoverThatWasNeverUsedOrLeftInARescue(t *testing.T) {
	for _, n := range []notes{selecting(), byNewest} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("failed", ofCluster("blue"), n)
			w.add("unused", ofCluster("blue"))
			w.add("new", ofCluster("blue"))
			w.pods("failed", 0, 0)
			w.runsTo("new")
			w.restore("new", "failed", "unused")
			w.runsTo("new")

			w.pass(2 * time.Minute)
			w.add("next", ofCluster("blue"))
			w.runsTo("next")
		})
	}
}

func TestARestoreKeepsTheWayBackFromALookAlike(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.pods("prod", 0, 0)
		w.runsTo("a-preview")
		w.restore("prod", "a-preview")
		w.runsTo("prod")
	})
}

func TestALeftoverWhosePodsAreReadyFirstAfterARestoreIsLeftAgain(t *testing.T) {
	for _, n := range []notes{selecting(), byNewest} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("old", ofCluster("blue"), n)
			w.add("new", ofCluster("blue"))
			w.runsTo("new")
			w.restore("new", "old")
			w.pods("new", 0, 1)
			w.runsTo("old")
			w.recovers("new")
			w.runsTo("new")
			w.pass(time.Hour)
			w.runsTo("new")
		})
	}
}

func TestARestoreInARescueEndsOnTheServiceThatWasInUse(t *testing.T) {
	for refuge, failed := range map[string][]string{"old": {"new"}, "a-preview": {"old", "new"}} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("old", ofCluster("blue"), selecting())
			w.add("new", ofCluster("blue"))
			w.add("a-preview", preview)
			w.probe(1)
			w.runsTo("new")
			for _, name := range failed {
				w.pods(name, 0, 0)
			}
			w.runsTo(refuge)
			w.restore("a-preview", "new", "old")
			w.probe(1)
			w.runsTo("new")
		})
	}
}

func TestARolloutThatIsTriedAgainIsNotTakenForARestore(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("blue", production, selecting())
		w.add("green", production)
		w.runsTo("green")
		w.remove("green")
		w.runsTo("blue")
		w.pass(time.Hour)
		w.add("green", production)
		w.runsTo("green")
		w.add("blue", production)
		w.runsTo("blue")
	})
}
