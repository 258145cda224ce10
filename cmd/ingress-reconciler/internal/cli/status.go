package cli

import (
	"context"
	"maps"
	"math"
	"slices"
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

// statusDocument is what status prints. Its table is in status_columns.go.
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
		groups:      s.groups(manyRoutes, s.define),
		maxOperands: math.MaxInt,
		run:         s.run,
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
	view := statusView{namespaces: finder.scope.Namespaces, wide: s.output == wideFormat}
	err = emit(c.out, s.output, document, func(screen *term.Screen) { document.render(screen, view) })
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

func (d statusDocument) render(screen *term.Screen, view statusView) {
	if len(d.Slots) > 0 {
		renderStatusTable(screen, d.Slots, view)
	}
	count := 0
	for _, slots := range d.Summary {
		count += slots
	}
	total := countIn(count, "slot", view.namespaces)
	screen.Text(tally(total, slices.Sorted(maps.Keys(d.Summary)), d.Summary))
}
