package check

import (
	"slices"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Report is what a check has found.
type Report struct {
	// Findings are sorted by file and line.
	Findings []Finding `json:"findings"`
	Routes   []Route   `json:"routes"`
	// Notes say what was not judged.
	Notes []string `json:"notes"`
}

// Severity says whether a finding fails a check.
type Severity string

const (
	// Error is for what the cluster would refuse.
	Error Severity = "error"
	// Warning is for what it would accept, but is probably not meant.
	Warning Severity = "warning"
)

// Finding is something wrong at a line of the input.
type Finding struct {
	manifest.Fault
	Severity Severity `json:"severity"`
}

// Route is an annotated route of the input.
type Route struct {
	manifest.Position
	Kind      route.Kind `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	// Resolved is whether the input has what it takes to choose the route's Services.
	// Without that, Backends is empty.
	Resolved bool             `json:"resolved"`
	Backends []report.Backend `json:"backends"`
}

// Fails reports whether there is an error or, if strict, any finding.
func (r Report) Fails(strict bool) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return strict || f.Severity == Error })
}

// Resolved counts the routes that were checked against Services.
func (r Report) Resolved() int {
	count := 0
	for _, route := range r.Routes {
		if route.Resolved {
			count++
		}
	}
	return count
}
