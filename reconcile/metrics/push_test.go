package metrics

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// pass returns the report of a pass that took 2 s, and ended at that Unix time.
func pass(ended int64, results ...report.Result) report.Report {
	return report.Report{Ended: time.Unix(ended, 0), Duration: 2 * time.Second, Results: results}
}

func resultOf(name string, outcome report.Outcome) report.Result {
	return report.Result{Kind: route.Ingress, Namespace: "a", Name: name, Outcome: outcome}
}

func TestAPushHoldsEveryMetricOfTheReport(t *testing.T) {
	waiting := resultOf("new", report.Waiting)
	waiting.Dangling = 2
	pinned := resultOf("old", report.Failed)
	pinned.Pinned = true
	pinned.Ambiguous = 3
	gateway := newPushgateway()

	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(100, waiting, pinned)))

	want := map[string]float64{}
	for _, outcome := range report.Outcomes() {
		want["ingresses "+string(outcome)] = 0
	}
	maps.Copy(want, map[string]float64{
		"total":                                1,
		"errors_total":                         1,
		"duration_seconds":                     2,
		"last_run_timestamp_seconds":           100,
		"last_run_success":                     0,
		"kyverno_down":                         0,
		"repair_latency_seconds":               0,
		"dangling_backends":                    2,
		"ambiguous_backends":                   3,
		"ingresses waiting":                    1,
		"ingresses failed":                     1,
		"ingress_dangling new a Ingress":       2,
		"ingress_waiting new a Ingress":        1,
		"ingress_ambiguous old a Ingress":      3,
		"ingress_pinned old a Ingress":         1,
		"ingress_problem old a Ingress failed": 1,
	})
	assert.Equal(t, want, gateway.values())
	assert.Equal(t, "GET PUT", gateway.methods())
}

func TestAPartialReportDoesNotReadAsNoProblems(t *testing.T) {
	gateway := newPushgateway()
	partial := pass(100)
	partial.Partial = true
	partial.Err = errors.New("a list failed")
	require.NoError(t, gateway.pusher(t).Push(t.Context(), partial))
	for _, name := range []string{"dangling_backends", "ambiguous_backends", "ingresses current"} {
		assert.NotContains(t, gateway.values(), name)
	}

	partial.Results = []report.Result{{Dangling: 1}}
	require.NoError(t, gateway.pusher(t).Push(t.Context(), partial))
	assert.Equal(t, 1.0, gateway.values()["dangling_backends"])
}

func TestCountersAndTheLastSuccessCarryOverFromRunToRun(t *testing.T) {
	gateway := newPushgateway()
	last, err := gateway.pusher(t).LastSuccess(t.Context())
	require.NoError(t, err)
	assert.Zero(t, last)

	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(100)))
	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(160, resultOf("web", report.Failed))))
	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(220, resultOf("web", report.NotMutated))))

	assert.Subset(t, gateway.values(), map[string]float64{"total": 3, "errors_total": 2})
	last, err = gateway.pusher(t).LastSuccess(t.Context())
	require.NoError(t, err)
	assert.Equal(t, time.Unix(100, 0), last)
}

func TestLatencyIsMeasuredFromWhenThePreviousRunBegan(t *testing.T) {
	gateway := newPushgateway()
	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(100)))
	repaired := resultOf("web", report.Repaired)
	repaired.Repair = &report.Repair{At: time.Unix(160, 0), WentWrong: []time.Time{time.Unix(97, 0), time.Unix(98, 0)}}

	require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(160, repaired)))

	assert.Equal(t, 62.0, gateway.values()["repair_latency_seconds"])
}

func TestAFailedReadLeavesTheCountersAndShowsAFailure(t *testing.T) {
	for name, send := range map[string]func(*Pusher) error{
		"Push":   func(p *Pusher) error { return p.Push(t.Context(), pass(160)) },
		"Update": func(p *Pusher) error { return p.Update(t.Context(), pass(160)) },
	} {
		gateway := newPushgateway()
		require.NoError(t, gateway.pusher(t).Push(t.Context(), pass(100)))
		gateway.statuses = []int{http.StatusForbidden}

		err := send(gateway.pusher(t))

		assert.EqualError(t, err, "read the last values from the Pushgateway: unexpected status code 403 from http://in-process/api/v1/metrics", name)
		assert.Subset(t, gateway.values(), map[string]float64{"total": 1, "last_run_success": 0, "last_success_timestamp_seconds": 100}, name)
	}
}

func TestEachPassIsCountedOnceEvenIfItsPushFailed(t *testing.T) {
	gateway := newPushgateway()
	pusher := gateway.pusher(t)
	gateway.statuses = []int{http.StatusOK, http.StatusBadRequest}
	require.ErrorContains(t, pusher.Push(t.Context(), pass(100)), "push to the Pushgateway: unexpected status code 400")

	require.NoError(t, pusher.Push(t.Context(), pass(160)))
	require.NoError(t, pusher.Push(t.Context(), pass(220)))

	assert.Equal(t, 3.0, gateway.values()["total"])
}

func TestAWatchAddsToTheCountersOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway := newPushgateway()
		pusher := gateway.pusher(t)
		for _, step := range []struct {
			methods string
			total   float64
		}{{"GET POST", 0}, {"POST", 0}, {"GET PUT", 3}, {"POST", 3}, {"GET PUT", 5}} {
			require.NoError(t, pusher.Update(t.Context(), pass(100)))
			assert.Equal(t, step.methods, gateway.methods())
			assert.Equal(t, step.total, gateway.values()["total"])
			<-time.After(30 * time.Second)
		}
	})
}

func TestRouteThatRecoveredLosesItsSeries(t *testing.T) {
	broken := resultOf("web", report.Unresolved)
	broken.Dangling = 1
	broken.Held = true
	broken.Paused = true
	series := map[string]float64{
		"ingress_problem web a Ingress unresolved": 1,
		"ingress_dangling web a Ingress":           1,
		"ingress_held web a Ingress":               1,
		"ingress_paused web a Ingress":             1,
	}
	for name, send := range map[string]func(*Pusher, context.Context, report.Report) error{"Push": (*Pusher).Push, "Update": (*Pusher).Update} {
		gateway := newPushgateway()
		pusher := gateway.pusher(t)
		require.NoError(t, pusher.Update(t.Context(), pass(100, broken)))
		assert.Subset(t, gateway.values(), series)

		require.NoError(t, send(pusher, t.Context(), pass(101, resultOf("web", report.Repaired))))

		for gone := range series {
			assert.NotContains(t, gateway.values(), gone, name)
		}
	}
}

func TestOnlyAStatusThatMayPassIsRetried(t *testing.T) {
	for status, attempts := range map[int]int{302: 1, 400: 1, 401: 1, 413: 1, 408: 4, 429: 4, 500: 4, 503: 4} {
		synctest.Test(t, func(t *testing.T) {
			gateway := newPushgateway()
			gateway.statuses = []int{http.StatusOK, status, status, status, status}

			err := gateway.pusher(t).Push(t.Context(), pass(100))

			assert.Error(t, err, status)
			assert.Equal(t, "GET"+strings.Repeat(" PUT", attempts), gateway.methods(), status)
		})
	}
}

func TestAPushgatewayThatHangsCostsNoMoreThanTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gateway := newPushgateway()
		gateway.hangs = true
		start := time.Now()

		err := gateway.pusher(t).Push(t.Context(), pass(100))

		assert.ErrorContains(t, err, "deadline exceeded")
		assert.Equal(t, gateway.settings().Timeout, time.Since(start))
	})
}
