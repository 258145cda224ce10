package report

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSummaryHasExplicitZerosAndLeavesOutOtherPrefixes(t *testing.T) {
	got := Report{Results: []Result{{Outcome: Current}, {Outcome: Failed}, {Outcome: Current}}, OtherPrefix: []Result{{Outcome: Skipped}}}
	assert.Equal(t, map[Outcome]int{
		Current: 2, Failed: 1,
		Skipped: 0, Invalid: 0, Refused: 0, NotMutated: 0, Deferred: 0, Stale: 0, Unresolved: 0, Unready: 0, Waiting: 0, Repaired: 0, Held: 0, Pinned: 0,
	}, got.Summary())
}

func TestErrorsCountTheRunsOwnAndEachFault(t *testing.T) {
	results := []Result{{Outcome: Failed}, {Outcome: NotMutated}, {Outcome: Refused}, {Outcome: Invalid}}
	assert.Equal(t, 0, Report{}.Errors())
	assert.Equal(t, 2, Report{Results: results}.Errors())
	assert.Equal(t, 3, Report{Results: results, Err: io.EOF}.Errors())
}
