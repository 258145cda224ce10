package queue

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var totalOutage = Ending{Outage: Total, Cause: errors.New("outage")}

func TestBriefOutageIsNotReported(t *testing.T) {
	withQueue(t, Options{Watching: true, Concurrency: 1}, func(h *harness) {
		first := h.add("a/0", stamping)
		h.add("a/1", stamping, repaired)
		first.end(totalOutage)
		h.add("a/2", stamping, repaired)
		h.add("a/check", checking, Ending{})
		assert.Equal(h, []string{"turn a/0", "turn a/check", "report a/check"}, h.calls())

		assert.Equal(h, []string{"turn a/0"}, h.callsWithin(firstScoutDelay))
		first.end(repaired)
		assert.Equal(h, []string{"report a/0", "turn a/1", "report a/1", "turn a/2", "report a/2"}, h.callsWithin(time.Hour))
	})
}

func TestLastingOutageIsReportedAndTriedByOneScoutAtATime(t *testing.T) {
	withQueue(t, Options{Watching: true}, func(h *harness) {
		h.addMany("a", 3, stamping, totalOutage, totalOutage, totalOutage)
		// The scouts leave after 100, 300, 700, 1500 and 3100 ms.
		assert.Equal(h, []string{"turn a/0", "turn a/0", "turn a/1", "turn a/2"}, h.callsWithin(time.Second))
		assert.Equal(h, []string{"turn a/0", "report a/0"}, h.callsWithin(time.Second))
		h.add("b/0", stamping)
		assert.Equal(h, []string{"blocked by outage b/0"}, h.calls())
		assert.ElementsMatch(h, []string{"blocked by outage a/2", "turn a/1", "report a/1"}, h.callsWithin(2*time.Second))
	})
}

func TestPartialOutageIsReportedAtOnceAndHoldsUpNoOtherRoute(t *testing.T) {
	withQueue(t, Options{Watching: true}, func(h *harness) {
		h.add("a/0", stamping, Ending{Outage: Partial})
		h.add("a/1", stamping, repaired)
		assert.Equal(h, []string{"turn a/0", "report a/0", "turn a/1", "report a/1"}, h.calls())
		assert.Equal(h, []string{"turn a/0"}, h.callsWithin(firstScoutDelay))
	})
}

func TestPassDoesNotWaitForAnOutageToEnd(t *testing.T) {
	withQueue(t, Options{}, func(h *harness) {
		h.addMany("a", 2, stamping, totalOutage)
		assert.Equal(h, []string{"turn a/0", "report a/0", "turn a/1", "report a/1"}, h.callsWithin(time.Hour))
	})
}
