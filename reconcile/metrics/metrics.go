// Package metrics turns a report into Prometheus metrics, and pushes or serves them.
package metrics

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// The metrics that a run reads back from the Pushgateway.
const (
	passesName      = "reconciliation_total"
	errorsName      = "reconciliation_errors_total"
	durationName    = "reconciliation_duration_seconds"
	lastRunName     = "reconciliation_last_run_timestamp_seconds"
	lastSuccessName = "reconciliation_last_success_timestamp_seconds"
)

// The metrics that a report can lack.
const (
	danglingName  = "reconciliation_dangling_backends"
	ambiguousName = "reconciliation_ambiguous_backends"
	outcomesName  = "reconciliation_ingresses"
	problemName   = routePrefix + "problem"
	routePrefix   = "reconciliation_ingress_"
)

// withEmptyGauges adds an empty family for each of those that is absent. A POST leaves
// out of account the metrics that it does not name, so their old series would stay.
func withEmptyGauges(registry *prometheus.Registry) prometheus.Gatherer {
	names := []string{danglingName, ambiguousName, outcomesName, problemName}
	for _, metric := range routeMetrics {
		names = append(names, routePrefix+metric.name)
	}
	return prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := registry.Gather()
		for _, name := range names {
			if !slices.ContainsFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == name }) {
				families = append(families, &dto.MetricFamily{Name: &name, Type: dto.MetricType_GAUGE.Enum()})
			}
		}
		return families, err
	})
}

// history is what carries over from one run to the next.
type history struct {
	passes, errors float64
	// lastSuccess is in Unix seconds, and zero if unknown.
	lastSuccess float64
}

func (h history) plus(later history) history {
	return history{h.passes + later.passes, h.errors + later.errors, max(h.lastSuccess, later.lastSuccess)}
}

func historyOf(results report.Report) history {
	h := history{passes: 1, errors: float64(results.Errors())}
	if h.errors == 0 {
		h.lastSuccess = ended(results)
	}
	return h
}

func ended(results report.Report) float64 {
	return float64(results.Ended.UnixMilli()) / 1000
}

// gather leaves out the counters if totals is nil. Repair latency covers the
// routes that went wrong from since on.
func gather(results report.Report, totals *history, since time.Time) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, value float64) {
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return value }))
	}
	counter := func(name, help string, value float64) {
		registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return value }))
	}
	success := 0.0
	if results.Errors() == 0 {
		success = 1
	}
	gauge(durationName, "How long the last pass took.", results.Duration.Seconds())
	gauge(lastRunName, "When the last pass ended.", ended(results))
	gauge("reconciliation_last_run_success", "1 if the last pass had no error, else 0.", success)
	gauge("reconciliation_repair_latency_seconds", "The worst time from a route going wrong to its repair.", worstLatency(results, since).Seconds())
	if totals != nil {
		counter(passesName, "Passes made.", totals.passes)
		counter(errorsName, "Passes that failed as a whole, plus failed and not-mutated routes.", totals.errors)
	}
	lastSuccess := historyOf(results).lastSuccess
	if totals != nil {
		lastSuccess = totals.lastSuccess
	}
	if lastSuccess > 0 {
		gauge(lastSuccessName, "When a pass last ended without an error.", lastSuccess)
	}
	dangling, ambiguous := 0, 0
	for i := range results.Results {
		dangling, ambiguous = dangling+results.Results[i].Dangling, ambiguous+results.Results[i].Ambiguous
	}
	// Counts from a pass that could not list would read as "no problems".
	if !results.Partial || dangling > 0 {
		gauge(danglingName, "Slots that name a missing Service, other than those that wait for their first.", float64(dangling))
	}
	if !results.Partial {
		outcomes := prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: outcomesName, Help: "Annotated routes by their outcome in the last pass.",
		}, []string{"outcome"})
		for outcome, count := range results.Summary() {
			outcomes.WithLabelValues(string(outcome)).Set(float64(count))
		}
		registry.MustRegister(outcomes)
		gauge(ambiguousName, "Slots with several candidates and no strategy.", float64(ambiguous))
	}
	registry.MustRegister(append(conditions(results), problems(results))...)
	return registry
}

func worstLatency(results report.Report, since time.Time) (worst time.Duration) {
	// Objects' times are in whole seconds.
	since = since.Truncate(time.Second)
	for i := range results.Results {
		repair := results.Results[i].Repair
		if repair == nil {
			continue
		}
		for _, wrong := range repair.WentWrong {
			if !wrong.Before(since) {
				worst = max(worst, repair.At.Sub(wrong))
			}
		}
	}
	return worst
}
