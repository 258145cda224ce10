package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
)

const onlyOtherClusters = "matches only Services of other tenant clusters than blue, which it belongs to"

func TestARouteKeepsToItsClusterUnderEveryStrategy(t *testing.T) {
	for _, n := range []fixture.Notes{fixture.Selecting(), fixture.ByNewest, fixture.Selecting("strategy", "first"), fixture.Selecting("strategy", "unique")} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.StartOn("own", fixture.OfCluster("blue"), n)
			w.Add("other", fixture.OfCluster("green"))
			w.Apply(n)
			w.RunsTo("own")
			w.Explains("other belongs to the tenant cluster green", "*own is the only candidate")

			w.Remove("own")
			w.Apply(n)
			w.Run()
			assert.NotContains(w, w.Reached(), "other")
			assert.Contains(w, w.Slot().NoMatch, onlyOtherClusters)

			w.Add("own-2", fixture.OfCluster("blue"))
			w.RunsTo("own-2")
		})
	}
}

func TestTheClusterHoldsForNewPathsAndThroughAReplace(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("own", fixture.OfCluster("blue"), fixture.Selecting())
		w.Add("other", fixture.OfCluster("green"))
		w.Apply(fixture.Selecting(), "/renamed", "/new")
		w.RunsTo("own", "own")

		w.Remove("own")
		require.Empty(w, w.Write(w.Manifest(fixture.Selecting(), "/renamed", "/new")).Refusal)
		assert.Contains(w, w.Slot().NoMatch, onlyOtherClusters)
		assert.Contains(w, w.TryApply(fixture.Selecting(), "/third").Refusal, onlyOtherClusters)
	})
}

func TestAChangedSelectorStartsAfresh(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("own", fixture.OfCluster("blue"), fixture.Selecting())
		w.Remove("own")
		w.Add("other", fixture.OfCluster("green"))
		w.Apply(fixture.Notes{"match-labels": "app in (web)"})
		w.RunsTo("other")
	})
}

func TestWithNoClusterYetMatchesInSeveralAreNoMatch(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a", fixture.OfCluster("green"))
		w.Add("b", fixture.OfCluster("blue"))
		want := `#0: selector "app=web" in namespace ` + w.Namespace +
			" matches Services of several tenant clusters (blue, green): add cluster.x-k8s.io/cluster-name to the selector"
		assert.Equal(w, want, fixture.Neutral.Replace(w.TryApply(fixture.Selecting()).Refusal))
	})
}

func TestASelectorThatNamesClustersMovesBetweenThem(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.OfCluster("blue"), fixture.Notes{"match-labels": fixture.ClusterLabel + " in (blue, green)", "strategy": "newest"})
		w.Add("b", fixture.OfCluster("green"))
		w.RunsTo("b")
	})
}

func TestAServiceOfNoClusterIsAlwaysACandidate(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("own", fixture.OfCluster("blue"), fixture.Selecting())
		w.Add("plain", fixture.Production)
		w.Add("other", fixture.OfCluster("green"))
		w.Remove("own")
		w.RunsTo("plain")
		w.Remove("plain")
		assert.Contains(w, w.Slot().NoMatch, onlyOtherClusters)
	})
}

func TestAnOldRouteBelongsToTheClusterOfItsStoredService(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("own", fixture.OfCluster("blue"))
		w.Add("other", fixture.OfCluster("green"))
		w.Inherit(fixture.ByNewest, "/>own")
		w.Apply(fixture.ByNewest)
		w.RunsTo("own")
		w.Remove("own")
		assert.Contains(w, w.Slot().NoMatch, onlyOtherClusters)
	})
}

func TestAPinToAnotherClusterDrawsNoOtherSlotThere(t *testing.T) {
	for _, create := range []func(*fixture.World, fixture.Notes, ...string){(*fixture.World).Inherit, (*fixture.World).Apply} {
		fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
			w.Add("own", fixture.OfCluster("blue"))
			w.Add("other", fixture.OfCluster("green"))
			create(w, w.PinningFirst("other"), "/try>other", "/>own")
			w.Apply(w.PinningFirst("other"), "/try", "/")
			w.RunsTo("other", "own")
			w.Apply(fixture.Selecting(), "/try", "/")
			w.RunsTo("own", "own")
		})
	}
}

func TestAPinBeforeTheFirstRunDoesNotChangeTheCluster(t *testing.T) {
	for _, runsWhilePinned := range []bool{false, true} {
		fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
			w.Add("own", fixture.OfCluster("blue"))
			w.Add("other", fixture.OfCluster("green"))
			w.Inherit(fixture.Selecting(), "/>own")
			w.Apply(fixture.Selecting("match-pin", "other"))
			if runsWhilePinned {
				w.RunsTo("other")
			}
			w.Apply(fixture.Selecting())
			w.IsOn("own")
			w.RunsTo("own")
		})
	}
}

func TestAnOldRouteThatIsWhollyPinnedBelongsToTheClusterOfItsPin(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.Add("own", fixture.OfCluster("blue"))
		w.Add("other", fixture.OfCluster("green"))
		w.Inherit(fixture.Selecting("match-pin", "own"), "/>own")
		w.Run()
		w.Remove("own")
		assert.Contains(w, w.TryApply(fixture.Selecting()).Refusal, onlyOtherClusters)
	})
}
