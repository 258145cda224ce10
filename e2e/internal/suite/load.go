//go:build e2e

package suite

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

// perSecond is how many requests a load sends.
const perSecond = 25

// Load sends requests to a host, and keeps the answers.
type Load struct {
	t       *testing.T
	mutex   sync.Mutex
	answers []string
}

// StartLoad goes on until the test ends.
func StartLoad(t *testing.T, host string) *Load {
	l, pace := &Load{t: t}, rate.NewLimiter(perSecond, 1)
	var sender sync.WaitGroup
	t.Cleanup(sender.Wait)
	sender.Go(func() {
		for pace.Wait(t.Context()) == nil {
			answer := Ask(context.WithoutCancel(t.Context()), host)
			l.mutex.Lock()
			l.answers = append(l.answers, answer)
			l.mutex.Unlock()
		}
	})
	return l
}

// Seen returns the answers so far, in order.
func (l *Load) Seen() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.answers)
}

// Phase lasts for the requests of some seconds, and returns who answered them.
func (l *Load) Phase(seconds int) map[string]int {
	requests := seconds * perSecond
	before, counts := len(l.Seen()), map[string]int{}
	Eventually(l.t, "the requests of a phase", func() bool { return len(l.Seen()) >= before+requests })
	for _, answer := range l.Seen()[before:] {
		counts[answer]++
	}
	return counts
}

// RequireOnly requires that these Services have answered every request, one after the other.
func (l *Load) RequireOnly(answers ...string) {
	l.t.Helper()
	seen := l.Seen()
	failed := slices.IndexFunc(seen, func(answer string) bool { return !slices.Contains(answers, answer) })
	require.Equal(l.t, answers, slices.Compact(seen), "the first to fail was request %d", failed)
	l.t.Logf("%d requests, none failed", len(l.Seen()))
}

// RequireFailuresOnlyBetween is for a route that leaves a Service only when that drains. Traefik refuses
// new requests for a draining endpoint as soon as it sees it, which is when the rescue can only begin.
func (l *Load) RequireFailuresOnlyBetween(old, next string) {
	l.t.Helper()
	seen := l.Seen()
	require.Contains(l.t, [][]string{{old, next}, {old, "503", next}}, slices.Compact(slices.Clone(seen)))
	answered := slices.DeleteFunc(slices.Clone(seen), func(answer string) bool { return answer == "503" })
	l.t.Logf("%d of %d requests failed", len(seen)-len(answered), len(seen))
}
