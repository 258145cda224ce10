package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/selector/record"
)

type historyFlags struct {
	routeFlags
	since time.Duration
}

type historyDocument struct {
	Moves []routeMove `json:"moves"`
	// Unknown says what could not be listed.
	Unknown []string `json:"unknown"`
}

type routeMove struct {
	routeID
	record.Move
}

// causes say who made a move, and why.
var causes = map[record.Why]string{
	record.Gone:        "a run: the Service was gone",
	record.Unmatched:   "a run: the Service no longer matched",
	record.NotReady:    "a run: the Service was not ready",
	record.Refusing:    "a run: the Service refused connections",
	record.ToSuccessor: "a run: a successor was ready",
	record.Return:      "a run: a Service closer to home was ready",
	record.ByDrain:     "a run: the Service was drained",
	record.ByStrategy:  "a run: the strategy preferred it",
	record.FirstMatch:  "a run: the first match",
	record.ListChanged: "a run: the list changed",
	record.ByApply:     "an apply: admission chose again",
	record.ByPin:       "a pin",
	record.ByUnpin:     "an unpin",
}

func historyCommand() command {
	h := &historyFlags{}
	return command{
		use:     "history [ROUTE...]",
		summary: "Show the last five moves of each route, and what caused them.",
		examples: `
  ingress-reconciler history team-a/web

  # What has changed, in the whole cluster.
  ingress-reconciler history -A --since 1h`,
		groups: h.groups(manyRoutes, h.define),
		takes:  anyOperands,
		run:    h.run,
	}
}

func (h *historyFlags) define(f *pflag.FlagSet) {
	f.DurationVar(&h.since, "since", 0, "show only the moves of this last while, such as 1h (default all)")
	outputFlag(f, &h.output)
}

func (h *historyFlags) run(ctx context.Context, c console, operands []string) error {
	if h.since < 0 {
		return usageError{errors.New("--since cannot be negative")}
	}
	finder, err := h.open(ctx, c, operands)
	if err != nil {
		return err
	}
	listed, err := finder.list(ctx, c, hasSelectors)
	if err != nil {
		return err
	}
	document := historyDocument{Moves: []routeMove{}, Unknown: append([]string{}, listed.unknown...)}
	now := time.Now()
	// A move with no time has been made since the last run.
	timeOf := func(move record.Move) time.Time { return cmp.Or(move.Time, now) }
	for _, found := range listed.routes {
		if found.Result.OtherPrefix {
			c.note("warning: " + idOf(found.Route).title() + ": " + found.Result.Reason)
		}
		for _, move := range found.Moves {
			if h.since == 0 || now.Sub(timeOf(move)) <= h.since {
				document.Moves = append(document.Moves, routeMove{idOf(found.Route), move})
			}
		}
	}
	slices.SortStableFunc(document.Moves, func(a, b routeMove) int { return timeOf(b.Move).Compare(timeOf(a.Move)) })
	return emit(c.out, h.output, document, func(screen *term.Screen) { document.render(screen, finder.scope.Namespaces) })
}

func (d historyDocument) render(screen *term.Screen, namespaces []string) {
	rows := [][]string{{"NAMESPACE", "ROUTE", "AGE", "SLOTS", "FROM", "TO", "CAUSE"}}
	for _, move := range d.Moves {
		for _, change := range move.Changes {
			cause := cmp.Or(causes[change.Why], string(change.Why))
			rows = append(rows, []string{move.Namespace, move.cell(), age(move.Time), slotsCell(change.Slots), change.From, change.To, cause})
		}
	}
	if len(namespaces) == 1 {
		rows = withoutColumn(rows, "NAMESPACE")
	}
	if len(d.Moves) > 0 {
		screen.Table(rows, term.Uncolored, "FROM", "TO", "SLOTS", "NAMESPACE", "ROUTE")
	}
	screen.Text(countIn(len(d.Moves), "move", namespaces))
}

// slotsCell writes three or more slots that follow each other as a range, such as path-0..path-255.
func slotsCell(slots []string) string {
	var ranges []string
	for start := 0; start < len(slots); {
		end := start + 1
		for end < len(slots) && slots[end] == nextSlot(slots[end-1]) {
			end++
		}
		if end-start < 3 {
			ranges = append(ranges, slots[start:end]...)
		} else {
			ranges = append(ranges, slots[start]+".."+slots[end-1])
		}
		start = end
	}
	return strings.Join(ranges, ",")
}

func nextSlot(slotID string) string {
	word, digits, _ := strings.Cut(slotID, "-")
	number, _ := strconv.Atoi(digits) // The default backend has no number, and no slot after it.
	return fmt.Sprintf("%s-%d", word, number+1)
}
