package metrics

import (
	"cmp"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// One tenant's mistakes must neither flood Prometheus nor hide another's. The limits
// apply to each metric that names routes.
const (
	maxRoutesPerNamespace = 20
	maxRoutes             = 500
)

var routeLabels = []string{"ingress_namespace", "ingress", "kind"}

// someRoutes returns the results that the filter keeps, within the limits. Every
// namespace's first comes before any namespace's second.
func someRoutes(results report.Report, keep func(*report.Result) bool) []rankedResult {
	var kept []rankedResult
	counts := map[string]int{}
	for i := range results.Results {
		result := &results.Results[i]
		rank := counts[result.Namespace]
		if keep(result) && rank < maxRoutesPerNamespace {
			kept = append(kept, rankedResult{Result: result, rank: rank})
			counts[result.Namespace]++
		}
	}
	slices.SortStableFunc(kept, func(a, b rankedResult) int { return cmp.Compare(a.rank, b.rank) })
	return kept[:min(len(kept), maxRoutes)]
}

type rankedResult struct {
	*report.Result
	// rank counts the kept results of the same namespace that come before this one.
	rank int
}

func problems(results report.Report) prometheus.Collector {
	options := prometheus.GaugeOpts{Name: problemName, Help: "1 for each route that has a problem."}
	series := prometheus.NewGaugeVec(options, slices.Concat(routeLabels, []string{"outcome"}))
	for _, r := range someRoutes(results, func(r *report.Result) bool { return r.Outcome.Problem() }) {
		series.WithLabelValues(r.Namespace, r.Name, string(r.Kind), string(r.Outcome)).Set(1)
	}
	return series
}

// routeMetrics name the routes that alerts are about, whatever their outcome.
var routeMetrics = []struct {
	name, help string
	value      func(*report.Result) int
}{
	{
		name:  "dangling",
		help:  "Slots of a route that name a missing Service.",
		value: func(r *report.Result) int { return r.Dangling },
	},
	{
		name:  "ambiguous",
		help:  "Slots of a route that a Service which is no successor matches too, with no strategy to choose.",
		value: func(r *report.Result) int { return r.Ambiguous },
	},
	{
		name:  "pinned",
		help:  "1 for each route with a pin.",
		value: func(r *report.Result) int { return oneIf(r.Pinned) },
	},
	{
		name:  "held",
		help:  "1 for each route with a planned move that is held.",
		value: func(r *report.Result) int { return oneIf(r.Held) },
	},
	{
		name:  "paused",
		help:  "1 for each route that is paused.",
		value: func(r *report.Result) int { return oneIf(r.Paused) },
	},
	{
		name:  "waiting",
		help:  "1 for each route that waits for a Service.",
		value: func(r *report.Result) int { return oneIf(r.Outcome == report.Waiting) },
	},
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// conditions returns a collector for each of the routeMetrics.
func conditions(results report.Report) (all []prometheus.Collector) {
	for _, metric := range routeMetrics {
		series := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: routePrefix + metric.name, Help: metric.help}, routeLabels)
		for _, r := range someRoutes(results, func(r *report.Result) bool { return metric.value(r) > 0 }) {
			series.WithLabelValues(r.Namespace, r.Name, string(r.Kind)).Set(float64(metric.value(r.Result)))
		}
		all = append(all, series)
	}
	return all
}
