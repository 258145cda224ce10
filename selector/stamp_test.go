package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAProposalForAServiceThatHasGoneChangesNeitherSlotNorRecord(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, selecting())
		before := w.route().Record()
		w.add("b", production)
		late := w.stamp(w.decide())
		w.remove("b")
		w.write(late)
		w.isOn("a")
		assert.Equal(w, before, w.route().Record())
	})
}

func TestAProposalCountsOnlyInTheWriteThatAdvancesTheStamp(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", production)
		w.runsUnseen()
		w.apply(selecting())
		w.isOn("a")
	})
}

func TestAStampWithoutAProposalRunsOnlyAStrategyAgain(t *testing.T) {
	for want, n := range map[string]notes{"b": selecting(), "a": byNewest} {
		simulate(t, directForms, func(w *world) {
			w.startOn("b", production, n)
			w.add("a", preview)
			w.pause(time.Hour, "")
			w.annotate(resolver.TimestampKey(), Timestamp(w.now))
			w.isOn(want)
			w.runsTo(want)
		})
	}
}
