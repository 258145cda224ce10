package report

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// outcomesWhere keeps the order of precedence.
func outcomesWhere(holds func(Outcome) bool) []Outcome {
	return slices.DeleteFunc(Outcomes(), func(o Outcome) bool { return !holds(o) })
}

func TestEachOutcomePrecedesExactlyThoseAfterIt(t *testing.T) {
	order := []Outcome{
		"skipped", "invalid", "failed", "refused", "not-mutated", "deferred", "stale", "unresolved", "unready", "waiting", "repaired", "held", "pinned", "current",
	}
	assert.Equal(t, order, Outcomes())
	for i, outcome := range order {
		assert.Equal(t, order[i+1:], outcomesWhere(outcome.Precedes), outcome)
	}
}

func TestOnlyThePlatformsProblemsAreFaults(t *testing.T) {
	assert.Equal(t, []Outcome{Invalid, Failed, Refused, NotMutated, Unresolved, Unready}, outcomesWhere(Outcome.Problem))
	assert.Equal(t, []Outcome{Failed, NotMutated}, outcomesWhere(Outcome.Fault))
}
