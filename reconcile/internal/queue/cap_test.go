package queue

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCapCountsOnlyRepairsAndStartsOverWhenRenewed(t *testing.T) {
	withQueue(t, Options{MaxRepairs: 1}, func(h *harness) {
		h.add("a/check", checking, repaired)
		h.calls()
		tasks := h.addMany("a", 3, stamping)
		assert.Equal(h, []string{"turn a/0"}, h.calls(), "a turn in flight may use up the cap")
		tasks[0].end(Ending{})
		assert.Equal(h, []string{"report a/0", "turn a/1"}, h.calls())
		tasks[1].end(repaired)
		assert.Equal(h, []string{"report a/1", "capped a/2"}, h.calls())

		h.add("a/2", stamping)
		h.add("a/check", checking)
		assert.Equal(h, []string{"capped a/2", "turn a/check"}, h.calls())
		h.Renew()
		assert.Equal(h, []string{"turn a/2"}, h.calls())
	})
}

func TestReserveIsKeptForNamespacesThatHadNoRepair(t *testing.T) {
	withQueue(t, Options{MaxRepairs: 4}, func(h *harness) {
		h.ReserveCap()
		h.addMany("loud", 3, stamping, repaired)
		h.calls()
		h.add("loud/3", stamping, repaired)
		h.add("quiet/0", stamping, repaired)
		h.add("late/0", stamping, repaired)
		assert.Equal(h, []string{"capped loud/3", "turn quiet/0", "report quiet/0", "capped late/0"}, h.calls())
	})
}
