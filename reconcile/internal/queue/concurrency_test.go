package queue

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWorkersGrowOnceThePolicyIsProven(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		tasks := h.addMany("a", 30, stamping)
		assert.Equal(h, []string{"turn a/0", "turn a/1", "turn a/2", "turn a/3"}, h.calls(), "one of five is kept for others")
		tasks[0].end(repaired)
		assert.Len(h, h.calls(), 1+12, "the report, and turns for 15 of 20 workers")
	})
}

func TestLoudNamespaceLeavesWorkersToOthers(t *testing.T) {
	withQueue(t, Options{Concurrency: 4}, func(h *harness) {
		loud := h.addMany("loud", 9, stamping)
		h.addMany("quiet", 1, stamping)
		h.addMany("late", 1, stamping)
		assert.Equal(h, []string{"turn loud/0", "turn loud/1", "turn loud/2", "turn quiet/0"}, h.calls())
		loud[0].end(repaired)
		assert.Equal(h, []string{"report loud/0", "turn late/0"}, h.calls())
	})
}

func TestHangingStampsHoldUpNoCheck(t *testing.T) {
	withQueue(t, Options{Concurrency: 1}, func(h *harness) {
		h.addMany("a", 2, stamping)
		h.add("a/check", checking)
		assert.Equal(h, []string{"turn a/0", "turn a/check"}, h.calls())
	})
}

func TestLoadOfANamespaceIsBoundedUnlessItHasOneTurn(t *testing.T) {
	withQueue(t, Options{MaxLoad: 10}, func(h *harness) {
		a := h.addMany("a", 3, Need{Lane: Repair, Load: 5})
		h.addMany("b", 2, Need{Lane: Repair, Load: 11})
		assert.Equal(h, []string{"turn a/0", "turn a/1", "turn b/0"}, h.calls())
		a[0].end(repaired)
		assert.Equal(h, []string{"report a/0", "turn a/2"}, h.calls())
	})
}

func TestOnlyFiveUnprovenStampsAreReal(t *testing.T) {
	withQueue(t, Options{Concurrency: 20}, func(h *harness) {
		h.addMany("a", 6, stamping)
		assert.Equal(h, []string{"turn a/0", "turn a/1", "turn a/2", "turn a/3", "turn a/4", "dry-run a/5"}, h.calls())
	})
}

func TestMissingPolicyMeansDryRunsFirstUntilRenewed(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		h.add("a/0", stamping, Ending{Policy: PolicyMissing})
		h.add("a/1", stamping, repaired)
		h.add("a/2", stamping)
		h.Renew()
		h.add("a/3", stamping)
		assert.Equal(h, []string{"turn a/0", "report a/0", "dry-run a/1", "report a/1", "dry-run a/2", "turn a/3"}, h.calls())
	})
}

func TestStampsWaitOnlyForAWorker(t *testing.T) {
	const callsPerTask = 2
	withQueue(t, Options{}, func(h *harness) {
		h.addMany("a", 300, stamping, repaired)
		assert.Len(h, h.calls(), 300*callsPerTask)
	})
}

func TestUpkeepHasFewWorkersAndLeavesTheRepairsTheirs(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		for _, namespace := range []string{"a", "b", "c"} {
			h.addMany(namespace, 10, Need{Lane: Upkeep, Stamps: true})
		}
		assert.Equal(h, []string{"turn a/0", "turn a/1", "turn a/2", "turn a/3", "turn b/0"}, h.calls())

		h.addMany("d", 200, stamping, repaired)
		assert.Len(h, h.calls(), 2*200, "a turn and a report for each")
	})
}
