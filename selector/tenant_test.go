package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const onlyOtherClusters = "matches only Services of other tenant clusters than blue, which it belongs to"

func TestARouteKeepsToItsClusterUnderEveryStrategy(t *testing.T) {
	for _, n := range []notes{selecting(), byNewest, selecting("strategy", "first"), selecting("strategy", "unique")} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("own", ofCluster("blue"), n)
			w.add("other", ofCluster("green"))
			w.apply(n)
			w.runsTo("own")
			w.explains("other belongs to the tenant cluster green", "*own is the only candidate")

			w.remove("own")
			w.apply(n)
			w.run()
			assert.NotContains(w, w.reached(), "other")
			assert.Contains(w, w.slot().NoMatch, onlyOtherClusters)

			w.add("own-2", ofCluster("blue"))
			w.runsTo("own-2")
		})
	}
}

func TestTheClusterHoldsForNewPathsAndThroughAReplace(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("own", ofCluster("blue"), selecting())
		w.add("other", ofCluster("green"))
		w.apply(selecting(), "/renamed", "/new")
		w.runsTo("own", "own")

		w.remove("own")
		require.Empty(w, w.write(w.manifest(selecting(), "/renamed", "/new")).Refusal)
		assert.Contains(w, w.slot().NoMatch, onlyOtherClusters)
		assert.Contains(w, w.tryApply(selecting(), "/third").Refusal, onlyOtherClusters)
	})
}

func TestAChangedSelectorStartsAfresh(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("own", ofCluster("blue"), selecting())
		w.remove("own")
		w.add("other", ofCluster("green"))
		w.apply(notes{"match-labels": "app in (web)"})
		w.runsTo("other")
	})
}

func TestWithNoClusterYetMatchesInSeveralAreNoMatch(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("a", ofCluster("green"))
		w.add("b", ofCluster("blue"))
		want := `#0: selector "app=web" in namespace ` + w.namespace +
			" matches Services of several tenant clusters (blue, green): add cluster.x-k8s.io/cluster-name to the selector"
		assert.Equal(w, want, neutral.Replace(w.tryApply(selecting()).Refusal))
	})
}

func TestASelectorThatNamesClustersMovesBetweenThem(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", ofCluster("blue"), notes{"match-labels": clusterLabel + " in (blue, green)", "strategy": "newest"})
		w.add("b", ofCluster("green"))
		w.runsTo("b")
	})
}

func TestAServiceOfNoClusterIsAlwaysACandidate(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("own", ofCluster("blue"), selecting())
		w.add("plain", production)
		w.add("other", ofCluster("green"))
		w.remove("own")
		w.runsTo("plain")
		w.remove("plain")
		assert.Contains(w, w.slot().NoMatch, onlyOtherClusters)
	})
}

func TestAnOldRouteBelongsToTheClusterOfItsStoredService(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.add("own", ofCluster("blue"))
		w.add("other", ofCluster("green"))
		w.inherit(byNewest, "/>own")
		w.apply(byNewest)
		w.runsTo("own")
		w.remove("own")
		assert.Contains(w, w.slot().NoMatch, onlyOtherClusters)
	})
}

func TestAPinToAnotherClusterDrawsNoOtherSlotThere(t *testing.T) {
	for _, create := range []func(*world, notes, ...string){(*world).inherit, (*world).apply} {
		simulate(t, pinForms, func(w *world) {
			w.add("own", ofCluster("blue"))
			w.add("other", ofCluster("green"))
			create(w, w.pinningFirst("other"), "/try>other", "/>own")
			w.apply(w.pinningFirst("other"), "/try", "/")
			w.runsTo("other", "own")
			w.apply(selecting(), "/try", "/")
			w.runsTo("own", "own")
		})
	}
}

func TestAPinBeforeTheFirstRunDoesNotChangeTheCluster(t *testing.T) {
	for _, runsWhilePinned := range []bool{false, true} {
		simulate(t, pinForms, func(w *world) {
			w.add("own", ofCluster("blue"))
			w.add("other", ofCluster("green"))
			w.inherit(selecting(), "/>own")
			w.apply(selecting("match-pin", "other"))
			if runsWhilePinned {
				w.runsTo("other")
			}
			w.apply(selecting())
			w.isOn("own")
			w.runsTo("own")
		})
	}
}

func TestAnOldRouteThatIsWhollyPinnedBelongsToTheClusterOfItsPin(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.add("own", ofCluster("blue"))
		w.add("other", ofCluster("green"))
		w.inherit(selecting("match-pin", "own"), "/>own")
		w.run()
		w.remove("own")
		assert.Contains(w, w.tryApply(selecting()).Refusal, onlyOtherClusters)
	})
}
