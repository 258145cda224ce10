package metrics

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile"
)

func TestProblemSeriesAreCappedFairly(t *testing.T) {
	for namespaces, want := range map[int]int{2: 20, 50: 10} {
		var report reconcile.Report
		for i := range namespaces * 30 {
			report.Results = append(report.Results, reconcile.Result{Namespace: fmt.Sprint("n", i/30), Name: fmt.Sprint(i), Outcome: reconcile.Invalid})
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(problems(report))
		families, err := registry.Gather()
		require.NoError(t, err)
		counts := map[string]int{}
		for _, series := range families[0].GetMetric() {
			counts[series.GetLabel()[1].GetValue()]++
		}
		require.Len(t, counts, namespaces)
		for _, count := range counts {
			assert.Equal(t, want, count)
		}
	}
}

func TestLatencyCoversOnlyWhatWentWrongSinceThePreviousRun(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	report := reconcile.Report{Results: []reconcile.Result{
		{Repair: &reconcile.Repair{At: at(160), WentWrong: []time.Time{at(5), at(140)}}},
		{Repair: &reconcile.Repair{At: at(161), WentWrong: []time.Time{at(100)}}},
		{},
	}}
	assert.Equal(t, 61*time.Second, worstLatency(report, at(100).Add(500*time.Millisecond)))
	assert.Equal(t, 20*time.Second, worstLatency(report, at(101)))
	assert.Zero(t, worstLatency(report, at(150)))
}
