package selector

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// watchLose has a watch see a Service go: deleted, or else relabelled out of the selector.
func (w *world) watchLose(name string, relabelled bool) {
	before := w.catalog().Service(w.namespace, name)
	if relabelled {
		w.workloads[name].labels = "app=retired"
	} else {
		w.remove(name)
	}
	departure, departed := before.Depart(w.catalog().Service(w.namespace, name), w.now)
	assert.True(w, departed)
	w.departures = withEntry(w.departures, name, departure)
}

// simulateDeparture loses the Service of a route that has no record, in each way.
func simulateDeparture(t *testing.T, forms []form, scenario func(w *world)) {
	t.Helper()
	for _, relabelled := range []bool{false, true} {
		simulate(t, forms, func(w *world) {
			w.add("prod-1", production)
			w.inherit(selecting(), "/>prod-1")
			w.run()
			assert.Zero(w, w.stamps, "a healthy route is not written")
			w.watchLose("prod-1", relabelled)
			scenario(w)
		})
	}
}

func TestARouteWithoutARecordGoesBackFromAPreviewThatAppearedInTheGap(t *testing.T) {
	simulateDeparture(t, everyForm, func(w *world) {
		w.run()
		w.add("a-preview", preview)
		w.runsTo("a-preview")
		w.departures = nil
		w.add("prod-2", production)
		w.runsTo("prod-2")
	})
}

func TestALongGapIsRecordedForTheNextJob(t *testing.T) {
	simulateDeparture(t, everyForm, func(w *world) {
		w.run()
		w.pass(departureGrace)
		w.run()
		assert.Equal(w, 1, w.stamps)

		w.departures = nil
		w.add("a-preview", preview)
		w.runsTo("a-preview")
		w.add("prod-2", production)
		w.runsTo("prod-2")
	})
}

func TestAShortGapCostsNoWriteBesideTheRescue(t *testing.T) {
	simulateDeparture(t, directForms, func(w *world) {
		assert.Equal(w, w.now.Add(departureGrace), w.decide().Expires)
		w.run()
		w.add("prod-2", production)
		w.runsTo("prod-2")
		w.pass(time.Minute)
		w.run()
		assert.Equal(w, 1, w.stamps)
		assert.NotContains(w, w.route().Record().State, "back=")
	})
}

func TestAnApplyInTheGapKeepsTheWayBack(t *testing.T) {
	for _, paths := range [][]string{{"/"}, {"/", "/api"}} {
		simulateDeparture(t, directForms, func(w *world) {
			w.add("a-preview", preview)
			w.apply(selecting(), paths...)
			w.run()
			w.departures = nil
			w.add("prod-2", production)
			w.run()
			assert.Subset(w, []string{"prod-2"}, w.reached())
		})
	}
}

func TestAPathThatIsAddedInTheGapGoesBackFromAnOlderPreview(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("z-preview", preview)
		w.startOn("prod-1", production, selecting(), "/>prod-1")
		w.watchLose("prod-1", false)
		w.apply(selecting(), "/", "/api")
		w.runsTo("z-preview", "z-preview")
		w.add("prod-2", production)
		w.runsTo("prod-2", "prod-2")
	})
}

func TestACanaryThatDepartsBeforeTheFirstRunDrawsNoSlot(t *testing.T) {
	for _, create := range []func(*world, notes, ...string){(*world).inherit, (*world).apply} {
		simulate(t, directForms, func(w *world) {
			w.add("prod", production)
			w.add("canary", preview)
			create(w, selecting(), "/canary>canary", "/>prod")
			w.watchLose("canary", false)
			w.apply(selecting(), "/canary", "/")
			w.runsTo("prod", "prod")
			w.add("canary-2", preview)
			w.runsTo("prod", "prod")
		})
	}
}

func TestAServiceThatKeepsItsLabelsHasNotDeparted(t *testing.T) {
	_, departed := service("web", production).Depart(service("web", production, headless), noon)
	assert.False(t, departed)
}
