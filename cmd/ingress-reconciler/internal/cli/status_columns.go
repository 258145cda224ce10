package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector"
)

// statusColumns are the columns of status, from left to right. The last is wrapped as prose.
var statusColumns = []statusColumn{
	{heading: "NAMESPACE", shown: unlessOneNamespace, cell: func(r statusRow) string { return r.Namespace }},
	{heading: "ROUTE", shown: always, cell: routeCell},
	{heading: "SLOT", shown: ifWide, cell: func(r statusRow) string { return r.Slot }},
	{heading: "HOST/PATH", shown: always, cell: func(r statusRow) string { return cmp.Or(r.Where, r.Slot) }},
	{heading: "SELECTOR", shown: ifWide, cell: func(r statusRow) string { return cmp.Or(r.Selector, "-") }},
	{heading: "SERVICE", shown: always, cell: func(r statusRow) string { return r.Service }},
	{heading: "READY", shown: always, cell: readyCell},
	{heading: "STATE", shown: always, cell: func(r statusRow) string { return string(r.State) }},
	{heading: "STAMPED", shown: always, cell: stampedCell},
	{heading: "REASON", shown: always, cell: func(r statusRow) string { return r.Reason }},
}

type statusColumn struct {
	heading string
	shown   func(statusView) bool
	cell    func(statusRow) string
}

// statusView is what the user has asked to see.
type statusView struct {
	// namespaces is empty for all.
	namespaces []string
	wide       bool
}

func always(statusView) bool               { return true }
func ifWide(v statusView) bool             { return v.wide }
func unlessOneNamespace(v statusView) bool { return len(v.namespaces) != 1 }

// routeCell gives the kind too, unless that is Ingress.
func routeCell(r statusRow) string {
	if r.Kind == selector.Ingress {
		return r.Name
	}
	return strings.ToLower(string(r.Kind)) + "/" + r.Name
}

// readyCell is "-" where there is no Service to count the endpoints of, and "?" where they are not known.
func readyCell(r statusRow) string {
	switch {
	case r.ReadyEndpoints != nil:
		return strconv.Itoa(*r.ReadyEndpoints)
	case r.State == inspect.SlotDead, r.State == inspect.SlotWaiting:
		return "-"
	default:
		return "?"
	}
}

// stampedCell is the age of the last stamp.
func stampedCell(r statusRow) string {
	if r.LastStamp.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(0, time.Since(r.LastStamp)))
}

func renderStatusTable(screen *term.Screen, rows []statusRow, view statusView) {
	var headings []string
	cells := make([][]string, len(rows))
	for _, column := range statusColumns {
		if !column.shown(view) {
			continue
		}
		headings = append(headings, column.heading)
		for i, row := range rows {
			cells[i] = append(cells[i], column.cell(row))
		}
	}
	screen.Table(append([][]string{headings}, cells...), slices.Index(headings, "STATE"))
}
