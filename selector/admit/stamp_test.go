package admit_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/record"
)

func TestAProposalForAServiceThatHasGoneChangesNeitherSlotNorRecord(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		before := w.Route().Record
		w.Add("web-2", fixture.Production)
		late := w.Stamp(w.Decide())
		w.Remove("web-2")
		w.Write(late)
		w.IsOn("web-1")
		assert.Equal(w, before, w.Route().Record)
	})
}

func TestAProposalCountsOnlyInTheWriteThatAdvancesTheStamp(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.RunsUnseen()
		w.Apply(fixture.Selecting())
		w.IsOn("web-1")
	})
}

func TestAStampWithoutAProposalRunsOnlyAStrategyAgain(t *testing.T) {
	for want, n := range map[string]fixture.Notes{"b": fixture.Selecting(), "a": fixture.ByNewest} {
		fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
			w.StartOn("b", fixture.Production, n)
			w.Add("a", fixture.Preview)
			w.Pause(time.Hour, "")
			w.Annotate(fixture.Config.TimestampKey(), record.Timestamp(w.Now))
			w.IsOn(want)
			w.RunsTo(want)
		})
	}
}
