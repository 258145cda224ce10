package queue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTaskMayAskForAFurtherTurnBeforeItIsReported(t *testing.T) {
	ended := make(chan Key, 2)
	withQueue(t, Options{TurnEnded: func(key Key) { ended <- key }}, func(h *harness) {
		h.add("a/x", checking, Ending{Next: &stamping}, repaired)
		assert.Equal(h, []string{"turn a/x", "turn a/x", "report a/x"}, h.callsWithin(time.Hour))
		assert.Len(h, ended, 2)
		assert.Equal(h, keyOf("a/x"), <-ended)
	})
}

func TestNewTaskTakesThePlaceOfAWaitingOne(t *testing.T) {
	withQueue(t, Options{Concurrency: 1}, func(h *harness) {
		tasks := h.addMany("a", 3, stamping)
		h.calls()
		assert.True(h, h.add("a/1", stamping, repaired).accepted)
		tasks[0].end(repaired)
		assert.Equal(h, []string{"report a/0", "turn a/1", "report a/1", "turn a/2"}, h.calls())
	})
}

func TestNewTaskOfAnotherLaneLeavesTheOldLine(t *testing.T) {
	withQueue(t, Options{Concurrency: 1}, func(h *harness) {
		tasks := h.addMany("a", 2, stamping)
		h.add("a/1", checking, Ending{})
		tasks[0].end(repaired)
		assert.Equal(h, []string{"turn a/0", "turn a/1", "report a/1", "report a/0"}, h.calls())
	})
}

func TestRunningTaskIsNeitherReplacedNorRemoved(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		running := h.add("a/x", stamping)
		assert.False(h, h.add("a/x", stamping).accepted)
		assert.False(h, h.Remove(keyOf("a/x")))
		running.end(repaired)
		assert.Equal(h, []string{"turn a/x", "report a/x"}, h.calls())
		assert.True(h, h.Remove(keyOf("a/x")))
	})
}

func TestRemovedTaskGetsNoFurtherCall(t *testing.T) {
	withQueue(t, Options{Concurrency: 1, Watching: true}, func(h *harness) {
		h.add("a/delayed", stamping, Ending{Retry: Soon})
		h.add("a/parked", stamping, Ending{Outage: Partial})
		running := h.add("a/running", stamping)
		h.add("a/waiting", stamping)
		h.calls()
		for _, id := range []string{"a/delayed", "a/parked", "a/waiting"} {
			assert.True(h, h.Remove(keyOf(id)), id)
		}
		running.end(repaired)
		assert.Equal(h, []string{"report a/running"}, h.callsWithin(time.Hour))
	})
}

func TestDrainStopsOnlyTasksThatWereNeverReported(t *testing.T) {
	withQueue(t, Options{Concurrency: 1, Watching: true}, func(h *harness) {
		h.add("a/reported", stamping, Ending{Retry: Later})
		h.add("a/running", stamping)
		h.add("a/waiting", stamping)
		h.calls()
		h.stop()
		assert.Equal(h, []string{"report a/running", "stopped a/waiting"}, h.callsWithin(time.Hour))
	})
}

func TestATurnThatOnlyReadsYieldsToARepair(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		h.add("a/x", Need{Lane: Check, Yields: true})
		assert.False(h, h.add("a/x", checking).accepted)
		assert.True(h, h.add("a/x", stamping, repaired).accepted)
		assert.Equal(h, []string{"turn a/x", "turn a/x", "report a/x"}, h.callsWithin(time.Hour))

		h.add("a/y", checking)
		assert.False(h, h.add("a/y", stamping).accepted)
	})
}
