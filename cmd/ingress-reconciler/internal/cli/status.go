package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector"
)

type statusFlags struct {
	routeFlags
	problems, strict bool
}

type statusReport struct {
	Summary map[inspect.SlotState]int `json:"summary"`
	Slots   []statusRow               `json:"slots"`
	// Unknown says what could not be listed.
	Unknown []string `json:"unknown"`
}

type statusRow struct {
	Kind      selector.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	inspect.SlotStatus
	Problem   bool      `json:"problem"`
	LastStamp time.Time `json:"lastStamp,omitzero"`
}

func statusCommand() command {
	s := &statusFlags{}
	return command{
		name:    "status",
		usage:   "[NAME...] [flags]",
		summary: "Show where each route's traffic goes, and whether it arrives.",
		examples: `
  # What is broken, in the whole cluster.
  ingress-reconciler status -A --problems

  ingress-reconciler status -n team-a -o wide`,
		groups: s.groups(true, func(f *pflag.FlagSet) {
			f.BoolVar(&s.problems, "problems", false, "show only the slots that have a problem, or are unknown")
			f.BoolVar(&s.strict, "strict", false, "exit 3 if a slot has a problem")
			s.output.flag(f, string(wideFormat))
		}),
		maxOperands: math.MaxInt,
		run:         s.run,
	}
}

func (s *statusFlags) run(ctx context.Context, c console, operands []string) (int, error) {
	routes, code, err := s.open(ctx, c, operands)
	if err != nil {
		return code, err
	}
	found, err := routes.list(ctx, c, func(route *selector.Route, object metav1.Object) bool {
		return route.Annotated() || route.Names(selector.Placeholder) || len(selector.Prefixes(object.GetAnnotations())) > 0
	})
	if err != nil {
		return exitFailed, err
	}
	report, failing := statusReport{map[inspect.SlotState]int{}, []statusRow{}, found.unknown}, len(found.missing) > 0
	for _, route := range found.routes {
		stamp, _ := time.Parse(time.RFC3339, route.Object.GetAnnotations()[s.options.TimestampKey()])
		for _, slot := range route.Slots {
			if routes.leavesOut(route.Route.Namespace) {
				if slot.Reason = strings.TrimSuffix(leftOutReason+"; "+slot.Reason, "; "); !slot.State.Problem() {
					slot.State = inspect.SlotSkipped
				}
			}
			row := statusRow{route.Route.Kind, route.Route.Namespace, route.Route.Name, slot, slot.State.Problem() || route.Result.OtherPrefix, stamp}
			report.Summary[slot.State]++
			if failing = failing || row.Problem; row.Problem || slot.State == inspect.SlotUnknown || !s.problems {
				report.Slots = append(report.Slots, row)
			}
		}
	}
	return emit(c.out, s.output, strictIf(s.strict && failing), report, func(out *screen) { s.render(out, report) })
}

func (s *statusFlags) render(out *screen, report statusReport) {
	rows := [][]string{{"NAMESPACE", "ROUTE", "SLOT", "HOST/PATH", "SELECTOR", "SERVICE", "READY", "STATE", "STAMPED", "REASON"}}
	for _, row := range report.Slots {
		ready, age := "?", "-"
		if row.ReadyEndpoints != nil {
			ready = fmt.Sprint(*row.ReadyEndpoints)
		} else if row.State == inspect.SlotDead || row.State == inspect.SlotWaiting {
			ready = "-"
		}
		if !row.LastStamp.IsZero() {
			age = duration.HumanDuration(max(0, time.Since(row.LastStamp)))
		}
		rows = append(rows, []string{
			row.Namespace, routeName(row.Kind, row.Name), row.Slot, cmp.Or(row.Where, row.Slot), cmp.Or(row.Selector, "-"), row.Service, ready, string(row.State), age, row.Reason,
		})
	}
	hidden := map[string]bool{"NAMESPACE": len(s.options.Namespaces) == 1, "SLOT": s.output != wideFormat, "SELECTOR": s.output != wideFormat}
	for column, heading := range slices.Backward(slices.Clone(rows[0])) {
		for i := 0; hidden[heading] && i < len(rows); i++ {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	if len(rows) > 1 {
		out.table(rows, slices.Index(rows[0], "STATE"))
	}
	total, noun := 0, "slots"
	for _, count := range report.Summary {
		total += count
	}
	if total == 1 {
		noun = "slot"
	}
	out.text(tally(total, noun+" in "+cmp.Or(strings.Join(s.options.Namespaces, ", "), "all namespaces"), slices.Sorted(maps.Keys(report.Summary)), report.Summary))
}
