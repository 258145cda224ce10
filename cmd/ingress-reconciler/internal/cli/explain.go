package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

type explainFlags struct {
	routeFlags
	paths  []string
	strict bool
}

type explanation struct {
	report.Result
	Slots []selector.Explanation `json:"slots"`
	// fromFile is whether the route is a request, and not what is stored.
	fromFile bool
}

func explainCommand() command {
	e := &explainFlags{}
	return command{
		name:    "explain",
		usage:   "[NAMESPACE/]NAME | -f FILE [flags]",
		summary: "Show which Service each backend of a route gets, and why the others lost.",
		examples: `
  ingress-reconciler explain team-a/web
  ingress-reconciler explain shop --kind httproute

  # A route that was refused, or one with its Services and no cluster.
  ingress-reconciler explain -f web.yaml`,
		groups: e.groups(false, func(f *pflag.FlagSet) {
			f.StringArrayVarP(&e.paths, "filename", "f", nil, "explain the routes of a file, against its own Services if it has any (repeatable)")
			f.BoolVar(&e.strict, "strict", false, "exit 3 if it is stale or has a problem")
			e.output.flag(f)
		}),
		maxOperands: 1,
		run:         e.run,
	}
}

func (e *explainFlags) run(ctx context.Context, c console, operands []string) (int, error) {
	switch {
	case len(e.paths) > 0:
		return e.explainFiles(ctx, c, operands)
	case len(operands) == 0:
		return exitUsage, errors.New("name a route, or give -f")
	}
	routes, code, err := e.open(ctx, c, operands)
	if err != nil {
		return code, err
	}
	found, err := routes.get(ctx, routes.named[0])
	if err != nil {
		return exitFailed, err
	}
	if found.Unknown != nil {
		found.Result.Outcome, found.Result.Reason = report.Outcome(inspect.SlotUnknown), found.Unknown.Error()
		return e.show(c, false, explanation{Result: found.Result, Slots: []selector.Explanation{}})
	}
	if routes.leavesOut(found.Route.Namespace) {
		c.note("warning: " + leftOutReason)
	}
	// An outcome says only whether the names are right.
	broken := slices.IndexFunc(found.Slots, func(s inspect.SlotStatus) bool { return s.State.Problem() })
	failing := found.Result.NeedsAttention() || broken >= 0
	if !found.Result.NeedsAttention() && broken >= 0 {
		slot := found.Slots[broken]
		found.Result.Reason = fmt.Sprintf("but %s is %s: %s", slot.Slot, slot.State, slot.Reason)
	}
	return e.show(c, failing, explanation{Result: found.Result, Slots: e.options.Explain(found.Route, found.Catalog)})
}

func (e *explainFlags) show(c console, failing bool, shown explanation) (int, error) {
	return emit(c.out, e.output, strictIf(e.strict && failing), shown, shown.render)
}

func (e explanation) render(s *screen) {
	verb := "is"
	if e.fromFile {
		verb = "would be"
	}
	s.text(strings.TrimSuffix(fmt.Sprintf("%s %s/%s %s %s: %s", e.Kind, e.Namespace, e.Name, verb, e.Outcome, e.Reason), ": "))
	for _, slot := range e.Slots {
		fmt.Fprintln(s)
		s.text(strings.TrimSpace(slot.Slot + "  " + slot.Where))
		var rows [][]string
		for _, option := range slot.Options {
			rows = append(rows, []string{"  option", option.Annotation + ": " + strings.Trim(option.Value, " \n")})
		}
		switch stored := slot.Stored + ", port " + slot.Port; {
		case slot.Port == "":
		case e.fromFile:
			rows = append(rows, []string{"  written", stored})
		case !slot.StoredExists:
			rows = append(rows, []string{"  stored", stored + ": this Service does not exist"})
		default:
			rows = append(rows, []string{"  stored", stored + readiness(slot.ReadyEndpoints)})
		}
		if slot.Pin != "" {
			rows = append(rows, []string{"  pin", slot.Pin})
		}
		rows = append(rows, []string{"  choice", cmp.Or(slot.Choice, "none: "+strings.TrimPrefix(slot.Note, slot.Slot+": "))})
		for _, service := range slot.Services {
			rows = append(rows, []string{"  Service", service.Name + " " + service.Reason + readiness(service.ReadyEndpoints)})
		}
		s.table(rows, -1)
	}
}

func readiness(endpoints *int) string {
	if endpoints == nil {
		return ""
	}
	return fmt.Sprintf(" (ready endpoints: %d)", *endpoints)
}
