package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// runDocument is the report of a run in JSON.
type runDocument struct {
	Summary     map[report.Outcome]int `json:"summary"`
	Results     []report.Result        `json:"results"`
	OtherPrefix []report.Result        `json:"otherPrefix,omitempty"`
}

// printReport prints nothing for a run that listed nothing: an empty report
// would read as a healthy cluster.
func printReport(w io.Writer, output format, final report.Report) error {
	if final.Partial && len(final.Results) == 0 {
		return nil
	}
	document := runDocument{Summary: final.Summary(), Results: final.Results, OtherPrefix: final.OtherPrefix}
	return emit(w, output, document, document.render)
}

// render gives a row to each route that is not current, or that an upgrade changes.
func (d runDocument) render(screen *term.Screen) {
	headings := []string{"NAMESPACE", "NAME", "KIND", "OUTCOME", "REASON"}
	rows := [][]string{headings}
	for _, results := range [][]report.Result{d.Results, d.OtherPrefix} {
		for _, result := range results {
			if result.Outcome != report.Current || result.LosesWayBack {
				rows = append(rows, []string{result.Namespace, result.Name, string(result.Kind), string(result.Outcome), result.Reason})
			}
		}
	}
	if len(rows) > 1 {
		screen.Table(rows, slices.Index(headings, "OUTCOME"), "KIND", "NAMESPACE", "NAME")
	}
	screen.Text(tally(fmt.Sprintf("%d annotated", len(d.Results)), report.Outcomes(), d.Summary))
}
