package reconcile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// pacedClock has namespaces plan and rest, in a time that only they advance.
type pacedClock struct {
	pacer
	now time.Time
}

func newPacedClock() *pacedClock { return &pacedClock{now: time.Unix(1e9, 0)} }

func (c *pacedClock) plan(namespace string, takes time.Duration) (rest time.Duration) {
	began := c.now
	c.now = c.now.Add(takes)
	return c.spend(namespace, began, c.now)
}

func TestAQuietNamespacePlansAFewTimesWithoutARest(t *testing.T) {
	clock := newPacedClock()
	for range 3 {
		for range 5 {
			assert.Zero(t, clock.plan("a", planBurst/5))
		}
		clock.now = clock.now.Add(time.Second)
	}
}

func TestANamespaceThatNeverStopsChangingGetsAFifthOfTheTime(t *testing.T) {
	clock := newPacedClock()
	start := clock.now
	const plans, each = 1000, 10 * time.Millisecond
	for range plans {
		rest := clock.plan("busy", each)
		clock.now = clock.now.Add(rest)
	}
	assert.InEpsilon(t, planShare*plans*each, clock.now.Sub(start), 0.01)
	assert.Zero(t, clock.plan("quiet", each))
}

func TestALongPlanIsFollowedByABoundedRestAndThenForgotten(t *testing.T) {
	clock := newPacedClock()
	assert.Equal(t, maxRest, clock.plan("large", time.Minute))
	clock.now = clock.now.Add(2 * maxRest)
	clock.plan("other", time.Millisecond)
	assert.NotContains(t, clock.refilled, "large")
}
