package reconcile

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/internal/repair"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestEachResultHasItsLogLevelAndEvents(t *testing.T) {
	moved := &report.Repair{Changes: []string{"path-0: a -> b", "path-1: c -> d"}}
	const updated = "Normal BackendUpdated: path-0: a -> b, path-1: c -> d"
	for name, tc := range map[string]struct {
		result  report.Result
		attempt repair.Attempt
		level   slog.Level
		events  []string
	}{
		"current":        {result: report.Result{Outcome: report.Current}, level: slog.LevelDebug},
		"pinned":         {result: report.Result{Outcome: report.Pinned}, level: slog.LevelDebug},
		"deferred":       {result: report.Result{Outcome: report.Deferred}, level: slog.LevelInfo},
		"waiting":        {result: report.Result{Outcome: report.Waiting}, level: slog.LevelInfo},
		"another prefix": {result: report.Result{Outcome: report.Skipped, OtherPrefix: true}, level: slog.LevelWarn},
		"repaired":       {result: report.Result{Outcome: report.Repaired, Repair: moved}, level: slog.LevelInfo, events: []string{updated}},
		"invalid":        {result: report.Result{Outcome: report.Invalid}, level: slog.LevelWarn, events: []string{"Warning BackendAnnotationsInvalid: why"}},
		"refused":        {result: report.Result{Outcome: report.Refused}, level: slog.LevelWarn, events: []string{"Warning BackendUpdateRefused: why"}},
		"unready":        {result: report.Result{Outcome: report.Unready}, level: slog.LevelWarn, events: []string{"Warning BackendUnready: why"}},
		"failed":         {result: report.Result{Outcome: report.Failed}, level: slog.LevelError, events: []string{"Warning BackendUpdateFailed: why"}},
		"away from home": {
			result: report.Result{Outcome: report.Current, AwayFromHome: "labels"}, level: slog.LevelDebug, events: []string{"Warning BackendAwayFromHome: labels"},
		},
		"yet to leave home": {result: report.Result{Outcome: report.Stale, AwayFromHome: "labels"}, level: slog.LevelInfo},
		"waiting with no backend": {
			result: report.Result{Outcome: report.Waiting, Dangling: 1}, level: slog.LevelWarn, events: []string{"Warning BackendLost: why"},
		},
		"repaired in part": {
			result: report.Result{Outcome: report.Unresolved, Repair: moved}, level: slog.LevelWarn, events: []string{updated, "Warning BackendUnresolved: why"},
		},
		"not mutated by a stamp": {
			result: report.Result{Outcome: report.NotMutated}, attempt: repair.Attempt{Stamped: true},
			level: slog.LevelError, events: []string{"Warning BackendNotMutated: why"},
		},
		"not mutated by a dry run": {result: report.Result{Outcome: report.NotMutated}, level: slog.LevelError},
		"untried in an outage":     {result: report.Result{Outcome: report.Failed}, attempt: repair.Attempt{Untried: true}, level: slog.LevelError},
	} {
		t.Run(name, func(t *testing.T) {
			tc.result.Reason = "why"
			var got []string
			for _, event := range eventsFor(snapshot.FormerIngress("a", "web"), tc.result, tc.attempt) {
				got = append(got, event.Type+" "+event.Reason+": "+event.Message)
			}
			assert.Equal(t, tc.events, got)
			assert.Equal(t, tc.level, logLevel(tc.result))
		})
	}
}
