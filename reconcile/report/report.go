// Package report holds what a run has found: an outcome for each route, in one list.
package report

import (
	"slices"
	"time"
)

// Report is the one list from which logs, output, metrics and the exit code derive.
type Report struct {
	// Results are sorted by namespace, name and kind.
	Results []Result
	// OtherPrefix lists, in the same order, the routes that were skipped because their
	// selectors have another prefix. They do not count as annotated.
	OtherPrefix []Result
	// Ended is when the report was made.
	Ended time.Time
	// Duration is how long the pass took.
	Duration time.Duration
	// Err is set if the pass could not list something, was cut short, or found Kyverno down.
	Err error
	// KyvernoDown is whether it did the last, and so wrote routes directly.
	KyvernoDown bool
	// Partial is whether Results may lack routes, because a list failed.
	Partial bool
}

// Summary counts the results by outcome, with explicit zeros.
func (r Report) Summary() map[Outcome]int {
	summary := map[Outcome]int{}
	for _, outcome := range Outcomes() {
		summary[outcome] = 0
	}
	for i := range r.Results {
		summary[r.Results[i].Outcome]++
	}
	return summary
}

// Errors counts what makes the run a failure: its own error, and each fault.
func (r Report) Errors() int {
	count := 0
	if r.Err != nil {
		count++
	}
	for i := range r.Results {
		if r.Results[i].Outcome.Fault() {
			count++
		}
	}
	return count
}

// NeedsAttention reports whether any route does.
func (r Report) NeedsAttention() bool {
	return len(r.OtherPrefix) > 0 || slices.ContainsFunc(r.Results, Result.NeedsAttention)
}
