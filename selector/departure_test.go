package selector

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

// watch has a watch see a change to a Service.
func (w *world) watch(name string, change func()) {
	before := w.catalog().Service(w.namespace, name)
	change()
	if departure, departed := before.Depart(w.catalog().Service(w.namespace, name), w.now); departed {
		w.departures = append(w.departures, departure)
	}
}

func (w *world) watchDeletion(name string) { w.watch(name, func() { w.remove(name) }) }

func (w *world) watchRelabelling(name, labels string) {
	w.watch(name, func() { w.workloads[name].labels = labels })
}

// simulateDeparture loses the Service of a route that has no record, in each way.
func simulateDeparture(t *testing.T, forms []form, scenario func(w *world)) {
	t.Helper()
	deleted := func(w *world) { w.watchDeletion("prod-1") }
	retired := func(w *world) { w.watchRelabelling("prod-1", "app=retired") }
	retiredAndDeleted := func(w *world) {
		retired(w)
		deleted(w)
	}
	for _, lose := range []func(*world){deleted, retired, retiredAndDeleted} {
		simulate(t, forms, func(w *world) {
			w.add("prod-1", production)
			w.inherit(selecting(), "/>prod-1")
			w.run()
			assert.Zero(w, w.stamps, "a healthy route is not written")
			lose(w)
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
		w.watchDeletion("prod-1")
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
			w.watchDeletion("canary")
			w.apply(selecting(), "/canary", "/")
			w.runsTo("prod", "prod")
			w.add("canary-2", preview)
			w.runsTo("prod", "prod")
		})
	}
}

func TestProductionWithMoreLabelsThanItsCanaryIsNoPreview(t *testing.T) {
	for _, canaryIsDeleted := range []bool{false, true} {
		simulate(t, directForms, func(w *world) {
			w.add("prod", "app=web chart=web managed-by=helm")
			w.add("z-canary", preview)
			w.apply(selecting(), "/canary>z-canary", "/>prod", "/api>prod")
			if canaryIsDeleted {
				w.watchDeletion("z-canary")
			}
			w.apply(selecting(), "/", "/api")
			w.runsTo("prod", "prod")
			w.add("z-canary-2", preview)
			w.pass(time.Hour)
			w.runsTo("prod", "prod")
		})
	}
}

func TestAJobCompletesTheWayBackOfOneThatMissedTheDeparture(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("prod-1", production)
		w.inherit(selecting(), "/>prod-1")
		w.watchDeletion("prod-1")
		known := w.departures
		w.add("a-preview", preview)
		w.departures = nil
		w.runsTo("a-preview")
		w.departures = known
		w.run()

		w.departures = nil
		w.add("prod-2", production)
		w.runsTo("prod-2")
	})
}

func TestLabelsThatAServiceShedWhileItMatchedAreNoWayBack(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("web-1", preview)
		w.inherit(selecting(), "/>web-1")
		w.watchRelabelling("web-1", production)
		w.run()
		// A fresh read shows the deletion before the watch does.
		w.remove("web-1")
		w.add("web-2", production)
		w.runsTo("web-2")
		w.add("z-preview", preview)
		w.runsTo("web-2")
	})
}

func TestNewLabelsOnAPinnedServiceCauseNoWrite(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.add("prod", production)
		w.add("sorry", "app=sorry chart=1")
		w.inherit(selecting("match-pin", "sorry"), "/>sorry")
		w.watchRelabelling("sorry", "app=sorry chart=2")
		w.pass(departureGrace)
		w.run()
		assert.Zero(w, w.stamps)
	})
}

func TestWhichChangesAreDepartures(t *testing.T) {
	leaving := service("web", production, terminating)
	crowded := service("web", production, func(s *corev1.Service) {
		for i := range maxHashedLabels {
			s.Labels[fmt.Sprint("extra-", i)] = "yes"
		}
	})
	plain := service("web", production)
	for name, c := range map[string]struct {
		was, next *Service
		want      bool
	}{
		"a deletion":              {plain, nil, true},
		"the start of a deletion": {plain, leaving, true},
		"its end":                 {leaving, nil, false},
		"new labels":              {plain, service("web", preview), true},
		"the same labels":         {plain, service("web", production, headless), false},
		"too many labels before":  {crowded, nil, false},
		"too many labels after":   {plain, crowded, false},
	} {
		_, departed := c.was.Depart(c.next, noon)
		assert.Equal(t, c.want, departed, name)
	}
}
