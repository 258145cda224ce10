package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAReadyPreviewTakesNothingAndIsAmbiguous(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.runsTo("prod")
		w.apply(selecting())
		w.runsTo("prod")
		assert.True(w, w.slot().Ambiguous())
		assert.Nil(w, w.slot().Next)
		w.explains("a-preview"+isLookAlike, "*prod is in use")
	})
}

func TestASlotMovesToASuccessorWhicheverNameIsLower(t *testing.T) {
	for _, labels := range []string{production, ofCluster("blue")} {
		for _, next := range []string{"a", "z"} {
			simulate(t, everyForm, func(w *world) {
				w.startOn("m", labels, selecting())
				w.add(next, labels)
				assert.False(w, w.slot().Ambiguous())
				assert.Empty(w, w.slot().Abandons())
				w.runsTo(next)
				assert.False(w, w.slot().Ambiguous())
				w.hasHistory("successor #0: m -> " + next)
			})
		}
	}
}

func TestTheThreeLabelsMakeASuccessorWhateverElseDiffers(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", ofCluster("blue"))
		w.add("b", ofCluster("blue")+" vm=new")
		w.inherit(selecting(), "/>a")
		w.explains("a is replaced by its successor b", "*b is the successor of a")
		w.runsTo("b")
	})
}

func TestATwinFromBeforeTheRouteIsNoSuccessor(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", production)
		w.add("b", production)
		w.start(selecting())
		w.runsTo("a")
		assert.True(w, w.slot().Ambiguous())
	})
}

func TestAHeadlessTwinSucceedsOnlyAHeadlessService(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", production, headless)
		w.runsTo("a")
		w.remove("a")
		w.runsTo("b")
		w.add("c", production, headless)
		w.runsTo("c")
	})
}

func TestARescuePrefersASuccessorToALookAlike(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.run()
		w.remove("prod-1")
		w.add("prod-2", production)
		w.explains("a-preview"+isLookAlike, "*prod-2 is the best that can be had")
		w.runsTo("prod-2")
	})
}

func TestASlotGoesBackFromAPreviewToTheNewProduction(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.run()
		w.remove("prod-1")
		w.runsTo("a-preview")
		w.add("prod-2", production)
		w.explains("a-preview"+isLookAlike, "*prod-2 takes the slot back from the look-alike a-preview")
		w.runsTo("prod-2")
		w.hasHistory("return #0: a-preview -> prod-2", "gone #0: prod-1 -> a-preview")
	})
}

func TestASlotGoesBackFromAPreviewThatAnApplyGaveIt(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.remove("prod-1")
		w.apply(selecting())
		w.isOn("a-preview")
		w.add("prod-2", production)
		assert.Len(w, w.decide().Noticed, 1)
		w.runsTo("prod-2")
		w.hasHistory("return #0: a-preview -> prod-2", "apply #0: prod-1 -> a-preview")
	})
}

func TestTheWayBackOutlastsManyLookAlikes(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		last := "prod"
		for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
			w.add(name, "app=web preview="+name)
			w.pods(last, 0, 0)
			w.runsTo(name)
			last = name
		}
		w.pass(time.Minute)
		w.pods("prod", 1, 0)
		w.runsTo("prod")
		w.pods("a", 1, 0)
		w.runsTo("prod")
	})
}

func TestAServiceThatIsRelabelledOutOfTheSelectorStillHasASuccessor(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.run()
		w.workloads["prod-1"].labels = "app=retired"
		w.add("prod-2", production)
		w.runsTo("prod-2")
	})
}

func TestTheWayBackFollowsAServiceThatReturnsWithOtherLabels(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod-1", production, selecting())
		w.add("a-preview", preview)
		w.remove("prod-1")
		w.runsTo("a-preview")
		w.add("prod-1", "app=web tier=front")
		w.add("prod-2", "app=web tier=front")
		w.runsTo("prod-2")
	})
}

func TestTheMoveForwardAfterARescueToThePredecessorIsToASuccessor(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", production)
		w.runsTo("b")
		w.pods("b", 0, 0)
		w.runsTo("a")
		w.recovers("b")
		w.explains("a is replaced by its successor b", "*b is the successor of a")
		w.runsTo("b")
		w.hasHistory("successor #0: a -> b", "unready #0: b -> a", "successor #0: a -> b")
	})
}
