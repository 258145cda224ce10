package queue

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEachKindOfFailureHasItsRetries(t *testing.T) {
	const turn, report = "turn a/x", "report a/x"
	for name, tc := range map[string]struct {
		retry    Retry
		watching bool
		want     []string
	}{
		"never, in a pass":     {Never, false, []string{turn, report}},
		"never, in a watch":    {Never, true, []string{turn, report}},
		"later, in a pass":     {Later, false, []string{turn, report}},
		"later, in a watch":    {Later, true, append(slices.Repeat([]string{turn, report}, 6), turn)},
		"soon, in a pass":      {Soon, false, []string{turn, turn, turn, turn, turn, turn, report}},
		"soon, in a watch":     {Soon, true, []string{turn, turn, turn, turn, turn, turn, report, turn}},
		"a timeout in a pass":  {AfterTimeout, false, []string{turn, turn, report}},
		"a timeout in a watch": {AfterTimeout, true, append(slices.Repeat([]string{turn, report}, 6), turn)},
	} {
		t.Run(name, func(t *testing.T) {
			withQueue(t, Options{Watching: tc.watching}, func(h *harness) {
				h.add("a/x", stamping, slices.Repeat([]Ending{{Retry: tc.retry}}, 6)...)
				assert.Equal(h, tc.want, h.callsWithin(time.Hour))
			})
		})
	}
}

func TestDelaysDoubleUpToTwoMinutes(t *testing.T) {
	var history retries
	for _, mean := range []time.Duration{100, 200, 400, 800, 1600} {
		assert.InEpsilon(t, mean*time.Millisecond, history.after(Soon, true).delay, 0.5)
	}
	for _, least := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 120, 120} {
		assert.InEpsilon(t, least*time.Second, history.after(Soon, true).delay, 0.2)
	}
}

func TestRetryWaitsAsTheServerAsksAndHoldsNoWorker(t *testing.T) {
	withQueue(t, Options{Concurrency: 1}, func(h *harness) {
		h.add("a/x", stamping, Ending{Retry: Soon, RetryAfter: time.Minute})
		h.add("a/y", stamping, repaired)
		assert.Equal(h, []string{"turn a/x", "turn a/y", "report a/y"}, h.callsWithin(time.Minute))
		assert.Equal(h, []string{"turn a/x"}, h.callsWithin(time.Second))
	})
}
