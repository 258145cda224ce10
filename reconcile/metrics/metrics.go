// Package metrics turns a report into Prometheus metrics, and pushes or serves them.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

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

// gather returns the metrics of a report. It leaves out the counters if totals is nil.
// Repair latency covers the routes that went wrong from since on.
func gather(results report.Report, totals *history, since time.Time) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(passGauges(results, since)...)
	lastSuccess := historyOf(results).lastSuccess
	if totals != nil {
		lastSuccess = totals.lastSuccess
		registry.MustRegister(
			counter(passesName, "Passes made.", totals.passes),
			counter(errorsName, "Passes that failed as a whole, plus failed and not-mutated routes.", totals.errors),
		)
	}
	if lastSuccess > 0 {
		registry.MustRegister(gauge(lastSuccessName, "When a pass last ended without an error.", lastSuccess))
	}
	registry.MustRegister(countGauges(results)...)
	registry.MustRegister(conditions(results)...)
	registry.MustRegister(problems(results))
	return registry
}

// passGauges describe the pass as a whole.
func passGauges(results report.Report, since time.Time) []prometheus.Collector {
	success := float64(oneIf(results.Errors() == 0))
	latency := worstLatency(results, since)
	return []prometheus.Collector{
		gauge(durationName, "How long the last pass took.", results.Duration.Seconds()),
		gauge(lastRunName, "When the last pass ended.", unixSeconds(results.Ended)),
		gauge("reconciliation_last_run_success", "1 if the last pass had no error, else 0.", success),
		gauge("reconciliation_kyverno_down", "1 if the last pass found Kyverno down, else 0.", float64(oneIf(results.KyvernoDown))),
		gauge("reconciliation_repair_latency_seconds", "The worst time from a route going wrong to its repair.", latency.Seconds()),
	}
}

// countGauges count slots and routes. After a failed list, low counts would read as
// "no problems", so then only dangling slots are reported, and only if there are any.
func countGauges(results report.Report) []prometheus.Collector {
	var dangling, ambiguous int
	for i := range results.Results {
		dangling += results.Results[i].Dangling
		ambiguous += results.Results[i].Ambiguous
	}
	var gauges []prometheus.Collector
	if !results.Partial || dangling > 0 {
		const help = "Slots that name a missing Service, other than those that wait for their first."
		gauges = append(gauges, gauge(danglingName, help, float64(dangling)))
	}
	if !results.Partial {
		const help = "Slots with several candidates and no strategy."
		gauges = append(gauges, gauge(ambiguousName, help, float64(ambiguous)), outcomes(results))
	}
	return gauges
}

func outcomes(results report.Report) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: outcomesName, Help: "Annotated routes by their outcome in the last pass."}
	series := prometheus.NewGaugeVec(options, []string{"outcome"})
	for outcome, count := range results.Summary() {
		series.WithLabelValues(string(outcome)).Set(float64(count))
	}
	return series
}

func gauge(name, help string, value float64) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return value })
}

func counter(name, help string, value float64) prometheus.Collector {
	return prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return value })
}

// worstLatency returns the longest wait for a repair, among the routes that went wrong from since on.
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
