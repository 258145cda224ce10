package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

// statusColumns are the columns of status, from left to right. The last is wrapped as prose.
var statusColumns = []statusColumn{
	{heading: "NAMESPACE", shown: unlessOneNamespace, cell: func(r statusRow) string { return r.Namespace }},
	{heading: "ROUTE", shown: always, cell: statusRow.cell},
	{heading: "SLOT", shown: ifWide, cell: func(r statusRow) string { return r.Slot }},
	{heading: "HOST/PATH", shown: always, cell: func(r statusRow) string { return cmp.Or(r.Where, r.Slot) }},
	{heading: "SELECTOR", shown: ifWide, cell: func(r statusRow) string { return cmp.Or(r.Selector, "-") }},
	{heading: "SERVICE", shown: always, cell: func(r statusRow) string { return r.Service }},
	{heading: "READY", shown: always, cell: readyCell},
	{heading: "STATE", shown: always, cell: func(r statusRow) string { return string(r.State) }},
	{heading: "MOVED", shown: always, cell: movedCell},
	{heading: "FROM", shown: always, cell: fromCell},
	{heading: "REASON", shown: always, cell: reasonCell},
}

// statusGivesWay is the order in which columns move below their rows on a narrow terminal.
var statusGivesWay = []string{"FROM", "MOVED", "SELECTOR", "HOST/PATH", "SLOT", "SERVICE", "NAMESPACE", "ROUTE"}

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

func movedCell(r statusRow) string {
	if r.LastMove == nil {
		return "-"
	}
	return age(r.LastMove.Time)
}

func fromCell(r statusRow) string {
	if r.LastMove == nil {
		return "-"
	}
	return r.LastMove.From
}

// reasonCell adds a pause, unless the reason is a move that it holds.
func reasonCell(r statusRow) string {
	if r.Pause == nil || strings.Contains(r.Reason, r.Pause.Describe()) {
		return r.Reason
	}
	return strings.TrimPrefix(r.Reason+"; "+r.Pause.Describe(), "; ")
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
	screen.Table(append([][]string{headings}, cells...), slices.Index(headings, "STATE"), statusGivesWay...)
}
