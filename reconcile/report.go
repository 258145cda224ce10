package reconcile

import (
	"cmp"
	"context"
	"log/slog"
	"time"
)

// Report is the one list from which logs, output, metrics and the exit code derive.
type Report struct {
	// Results are sorted by namespace, name and kind.
	Results []Result
	// OtherPrefix lists, in the same order, the routes that were skipped because their
	// selectors have another prefix. They do not count as annotated.
	OtherPrefix []Result
	// Ended is when the report was made, and Duration how long the pass took.
	Ended    time.Time
	Duration time.Duration
	// Err is set if the pass could not list something, or was cut short.
	Err error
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

// compareResults orders those of one namespace.
func compareResults(a, b Result) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

func logResult(log *slog.Logger, result Result) {
	level := slog.LevelInfo
	switch {
	case result.Outcome.Fault():
		level = slog.LevelError
	case result.warning() != "", result.OtherPrefix:
		level = slog.LevelWarn
	case result.Outcome == Current, result.Outcome == Pinned:
		level = slog.LevelDebug
	}
	log.LogAttrs(context.Background(), level, "Evaluated route",
		slog.String("kind", string(result.Kind)), slog.String("namespace", result.Namespace), slog.String("name", result.Name),
		slog.String("outcome", string(result.Outcome)), slog.String("reason", result.Reason))
}
