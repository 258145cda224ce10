package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

type statusFlags struct {
	routeFlags
	onlyProblems, strict bool
}

type statusDocument struct {
	// Summary counts every slot, even those that --problems leaves out of Slots.
	Summary map[inspect.SlotState]int `json:"summary"`
	Slots   []statusRow               `json:"slots"`
	// Unknown says what could not be listed.
	Unknown []string `json:"unknown"`
}

type statusRow struct {
	routeID
	inspect.SlotStatus
	Problem   bool          `json:"problem"`
	LastStamp time.Time     `json:"lastStamp,omitzero"`
	LastMove  *lastMove     `json:"lastMove,omitempty"`
	Pause     *record.Pause `json:"pause,omitempty"`
}

type lastMove struct {
	// Time is zero until a run has recorded the move.
	Time time.Time  `json:"time,omitzero"`
	From string     `json:"from"`
	Why  record.Why `json:"why"`
}

func statusCommand() command {
	s := &statusFlags{}
	return command{
		use:     "status [ROUTE...]",
		summary: "Show where each route's traffic goes, and whether it arrives.",
		examples: `
  # What is broken, in the whole cluster.
  ingress-reconciler status -A --problems

  ingress-reconciler status -n team-a -o wide`,
		groups: s.groups(manyRoutes, s.define),
		takes:  anyOperands,
		run:    s.run,
	}
}

func (s *statusFlags) define(f *pflag.FlagSet) {
	f.BoolVar(&s.onlyProblems, "problems", false, "show only the slots that have a problem, or are unknown")
	f.BoolVar(&s.strict, "strict", false, "exit 3 if a slot has a problem")
	outputFlag(f, &s.output, wideFormat)
}

func (s *statusFlags) run(ctx context.Context, c console, operands []string) error {
	finder, err := s.open(ctx, c, operands)
	if err != nil {
		return err
	}
	listed, err := finder.list(ctx, c, hasStatus)
	if err != nil {
		return err
	}
	document := s.document(finder, listed)
	err = emit(c.out, s.output, document, func(screen *term.Screen) { document.render(screen, finder.scope.Namespaces, s.output) })
	if err != nil {
		return err
	}
	hasProblem := slices.ContainsFunc(document.Slots, func(row statusRow) bool { return row.Problem })
	needsAttention := hasProblem || len(listed.missingNamespaces) > 0
	return strictIf(s.strict && needsAttention)
}

// hasStatus keeps the routes that have selectors, or look as if they should.
func hasStatus(r *route.Route, object metav1.Object) bool {
	return hasSelectors(r, object) || r.Names(route.Placeholder)
}

func (s *statusFlags) document(finder *routeFinder, listed listing) statusDocument {
	// JSON shows the empty lists as [], and not as null.
	document := statusDocument{
		Summary: map[inspect.SlotState]int{},
		Slots:   []statusRow{},
		Unknown: append([]string{}, listed.unknown...),
	}
	for _, route := range listed.routes {
		for _, row := range statusRows(finder, route) {
			document.Summary[row.State]++
			if !s.onlyProblems || row.Problem || row.State == inspect.SlotUnknown {
				document.Slots = append(document.Slots, row)
			}
		}
	}
	return document
}

func statusRows(finder *routeFinder, found inspect.Inspection) []statusRow {
	// A route with no valid stamp gets the zero time.
	lastStamp, _ := time.Parse(time.RFC3339, found.Object.GetAnnotations()[finder.scope.TimestampKey()])
	var rows []statusRow
	for _, slot := range found.Slots {
		if finder.installed.LeavesOut(found.Route.Namespace) {
			slot = asLeftOut(slot)
		}
		row := statusRow{
			routeID:    idOf(found.Route),
			SlotStatus: slot,
			Problem:    slot.State.Problem() || found.Result.OtherPrefix,
			LastStamp:  lastStamp,
			Pause:      found.Pause,
		}
		if at, change, moved := record.LastChange(found.Moves, slot.Slot); moved {
			row.LastMove = &lastMove{Time: at, From: change.From, Why: change.Why}
		}
		rows = append(rows, row)
	}
	return rows
}

// asLeftOut marks a slot that no run will repair. A problem stays one.
func asLeftOut(slot inspect.SlotStatus) inspect.SlotStatus {
	slot.Reason = strings.TrimSuffix(leftOutReason+"; "+slot.Reason, "; ")
	if !slot.State.Problem() {
		slot.State = inspect.SlotSkipped
	}
	return slot
}

var statusHeadings = []string{"NAMESPACE", "ROUTE", "SLOT", "HOST/PATH", "SELECTOR", "SERVICE", "READY", "STATE", "MOVED", "FROM", "REASON"}

// statusGivesWay is the order in which columns move below their rows on a narrow terminal.
var statusGivesWay = []string{"FROM", "MOVED", "SELECTOR", "HOST/PATH", "SLOT", "SERVICE", "NAMESPACE", "ROUTE"}

func (d statusDocument) render(screen *term.Screen, namespaces []string, output format) {
	rows := [][]string{statusHeadings}
	for _, row := range d.Slots {
		rows = append(rows, row.cells())
	}
	if len(namespaces) == 1 {
		rows = withoutColumn(rows, "NAMESPACE")
	}
	if output != wideFormat {
		rows = withoutColumn(withoutColumn(rows, "SLOT"), "SELECTOR")
	}
	if len(d.Slots) > 0 {
		screen.Table(rows, slices.Index(rows[0], "STATE"), statusGivesWay...)
	}
	count := 0
	for _, slots := range d.Summary {
		count += slots
	}
	screen.Text(tally(countIn(count, "slot", namespaces), slices.Sorted(maps.Keys(d.Summary)), d.Summary))
}

// cells are in the order of statusHeadings. A "-" stands for what is not there, and a "?" for what is not known.
func (r statusRow) cells() []string {
	ready := "?"
	if r.ReadyEndpoints != nil {
		ready = strconv.Itoa(*r.ReadyEndpoints)
	} else if r.State == inspect.SlotDead || r.State == inspect.SlotWaiting {
		ready = "-"
	}
	moved := "-"
	from := "-"
	if r.LastMove != nil {
		moved = age(r.LastMove.Time)
		from = r.LastMove.From
	}
	reason := r.Reason
	// The reason has the pause already if that holds a move.
	if r.Pause != nil && !strings.Contains(reason, r.Pause.Describe()) {
		reason = strings.TrimPrefix(reason+"; "+r.Pause.Describe(), "; ")
	}
	where := cmp.Or(r.Where, r.Slot)
	return []string{r.Namespace, r.cell(), r.Slot, where, cmp.Or(r.Selector, "-"), r.Service, ready, string(r.State), moved, from, reason}
}
