package selector_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
)

func TestHomeHasThePresentShapeOfItsService(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Workloads["prod-1"].Labels = "app=web team=shop"
		w.Run()
		w.Remove("prod-1")
		w.Add("prod-2", fixture.Production)
		w.RunsTo("prod-2")
		w.Add("prod-3", "app=web team=shop")
		w.RunsTo("prod-3")
	})
}

func TestHomePassesOnlyToASuccessorOrToItsShapeOnceItIsGone(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		hasHome := func(name string) {
			w.Helper()
			assert.Equal(w, name, record.ParseHomes(w.Route().Record.Home).Of(w.Slot().Group).Service)
		}
		w.StartOn("web-1", "app=web build=1", fixture.Selecting())
		hasHome("web-1")
		w.Add("web-2", "app=web build=1")
		w.RunsTo("web-2")
		hasHome("web-2")

		w.Add("web-3", "app=web build=3")
		w.Pods("web-2", 0, 0)
		w.RunsTo("web-3")
		hasHome("web-2")
		w.Remove("web-2")
		w.RunsTo("web-3")
		hasHome("web-3")

		w.Add("preview", fixture.Preview)
		w.Remove("web-1")
		w.Remove("web-3")
		w.RunsTo("preview")
		hasHome("web-3")
	})
}

func TestAnEditOfTheSelectorResetsHome(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("next", "app=web team=shop")
		w.Remove("web-1")
		w.RunsTo("next")
		w.Start(fixture.Notes{"match-labels": "app=web, app"})
		assert.Empty(w, w.Slot().AwayFromHome())
		w.Add("web-2", fixture.Production)
		w.RunsTo("next")
	})
}

func TestDistanceCountsLabelsAndTheName(t *testing.T) {
	usual := catalog.Shape{Name: "web-*", Labels: []string{"app=web", "track=stable"}}
	for want, shape := range []catalog.Shape{
		usual,
		{Name: "web", Labels: usual.Labels},
		{Name: "web-*", Labels: []string{"app=web", "preview=yes"}},
		{Name: "web", Labels: []string{"app=web", "preview=yes", "track=canary"}},
	} {
		assert.Equal(t, want, selector.Distance(shape, usual), shape)
	}
}
