package metrics

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestProblemSeriesAreCappedFairly(t *testing.T) {
	for namespaces, want := range map[int]int{2: 20, 50: 10} {
		var got report.Report
		for i := range namespaces * 30 {
			got.Results = append(got.Results, report.Result{Namespace: fmt.Sprint("n", i/30), Name: fmt.Sprint(i), Outcome: report.Invalid})
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(problems(got))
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
	got := report.Report{Results: []report.Result{
		{Repair: &report.Repair{At: at(160), WentWrong: []time.Time{at(5), at(140)}}},
		{Repair: &report.Repair{At: at(161), WentWrong: []time.Time{at(100)}}},
		{},
	}}
	assert.Equal(t, 61*time.Second, worstLatency(got, at(100).Add(500*time.Millisecond)))
	assert.Equal(t, 20*time.Second, worstLatency(got, at(101)))
	assert.Zero(t, worstLatency(got, at(150)))
}
