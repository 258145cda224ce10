package report

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestResultsSortByNamespaceNameAndKind(t *testing.T) {
	sorted := []Result{
		{Namespace: "a", Name: "x", Kind: route.HTTPRoute},
		{Namespace: "a", Name: "x", Kind: route.Ingress},
		{Namespace: "a", Name: "y", Kind: route.GRPCRoute},
		{Namespace: "b", Name: "a", Kind: route.GRPCRoute},
	}
	got := slices.Clone(sorted)
	slices.Reverse(got)
	slices.SortFunc(got, Compare)
	assert.Equal(t, sorted, got)
}

func TestProblemsAndLostBackendsWarn(t *testing.T) {
	assert.Equal(t, []Outcome{Invalid, Failed, Refused, NotMutated, Unresolved, Unready},
		outcomesWhere(func(o Outcome) bool { return Result{Outcome: o}.Warns() }))
	assert.Equal(t, []Outcome{Invalid, Failed, Refused, NotMutated, Unresolved, Unready, Waiting},
		outcomesWhere(func(o Outcome) bool { return Result{Outcome: o, Dangling: 1}.Warns() }))
}

func TestAnythingButARightRouteNeedsAttention(t *testing.T) {
	assert.Equal(t, []Outcome{Invalid, Failed, Refused, NotMutated, Deferred, Stale, Unresolved, Unready},
		outcomesWhere(func(o Outcome) bool { return Result{Outcome: o}.NeedsAttention() }))
	assert.True(t, Result{Outcome: Waiting, Dangling: 1}.NeedsAttention())
	assert.True(t, Result{Outcome: Skipped, OtherPrefix: true}.NeedsAttention())
}

func TestBackendsSayWhatEachSlotNamesAndShould(t *testing.T) {
	slot := &route.Slot{ID: "path-0", Backends: route.Backends{{Name: "old"}}}
	got := Backends(selector.Decision{Slots: []selector.Choice{{
		Match: &catalog.Match{Governed: route.Governed{Slot: slot, Options: &route.Options{}}},
		Want:  route.Backends{{Name: "new"}},
	}}})
	assert.Equal(t, []Backend{{Slot: "path-0", From: "old", To: "new"}}, got)
	assert.Equal(t, "path-0: old -> new", got[0].Change())
	assert.Equal(t, []Backend{}, Backends(selector.Decision{}), "JSON shows a list, and never null")
}

func TestRepairChangesOnlyAnOutcomeThatSaysLess(t *testing.T) {
	repair := Repair{Changes: []string{"x", "y"}}
	for outcome, want := range map[Outcome]Result{
		Current:    {Outcome: Repaired, Reason: "x, y", Repair: &repair},
		Held:       {Outcome: Repaired, Reason: "x, y", Repair: &repair},
		Pinned:     {Outcome: Repaired, Reason: "x, y", Repair: &repair},
		Skipped:    {Outcome: Skipped, Reason: "why; x, y", Repair: &repair},
		Unresolved: {Outcome: Unresolved, Reason: "why", Repair: &repair},
	} {
		before := Result{Outcome: outcome, Reason: "why"}
		assert.Equal(t, want, before.WithRepair(repair))
		assert.Equal(t, before, before.WithRepair(Repair{At: time.Unix(1, 0)}), "no change is no repair")
	}
}

func TestRepairsAddUp(t *testing.T) {
	got := Result{Outcome: Current}.
		WithRepair(Repair{At: time.Unix(3, 0), Changes: []string{"x"}, WentWrong: []time.Time{time.Unix(1, 0)}}).
		WithRepair(Repair{At: time.Unix(4, 0), Changes: []string{"y"}, WentWrong: []time.Time{time.Unix(2, 0)}})
	assert.Equal(t, Result{Outcome: Repaired, Reason: "x, y", Repair: &Repair{
		At: time.Unix(4, 0), Changes: []string{"x", "y"}, WentWrong: []time.Time{time.Unix(1, 0), time.Unix(2, 0)},
	}}, got)
}
