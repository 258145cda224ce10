package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/explain"
)

type explainFlags struct {
	routeFlags
	paths  []string
	strict bool
}

// unknownOutcome is shown for a route whose Services the user may not read.
const unknownOutcome report.Outcome = "unknown"

type explanation struct {
	report.Result
	Slots []explain.Explanation `json:"slots"`
	// fromFile is whether the route is a request, and not what is stored.
	fromFile bool
	// needsAttention is what --strict fails on.
	needsAttention bool
}

func explainCommand() command {
	e := &explainFlags{}
	groups := e.groups(oneRoute, e.define)
	flavorFlag(e.scopeGroup.FlagSet, &e.scope.Flavor, "policies to judge as (default those installed, or cel)")
	return command{
		use:     "explain ROUTE | -f FILE",
		summary: "Show which Service each backend of a route gets, and why the others lost.",
		examples: `
  ingress-reconciler explain team-a/web
  ingress-reconciler explain httproute/shop

  # A route that was refused, or one with its Services and no cluster.
  ingress-reconciler explain -f web.yaml`,
		groups: groups,
		takes:  arity{0, 1},
		run:    e.run,
	}
}

func (e *explainFlags) define(f *pflag.FlagSet) {
	f.StringArrayVarP(&e.paths, "filename", "f", nil, "explain the routes of a file, against its own Services if it has any (repeatable)")
	f.BoolVar(&e.strict, "strict", false, "exit 3 if it is stale or has a problem")
	outputFlag(f, &e.output)
}

func (e *explainFlags) run(ctx context.Context, c console, operands []string) error {
	if err := e.scope.CheckFlavor(); err != nil {
		return usageError{err}
	}
	if len(e.paths) > 0 {
		return e.runOnFiles(ctx, c, operands)
	}
	if len(operands) == 0 {
		return usageError{errors.New("name a route, or give -f")}
	}
	finder, err := e.open(ctx, c, operands)
	if err != nil {
		return err
	}
	found, err := finder.get(ctx, finder.named[0])
	if err != nil {
		return err
	}
	if found.Unknown == nil && finder.installed.LeavesOut(found.Route.Namespace) {
		c.note("warning: " + leftOutReason)
	}
	explained := explainStored(found)
	if err := emit(c.out, e.output, explained, explained.render); err != nil {
		return err
	}
	return strictIf(e.strict && explained.needsAttention)
}

func explainStored(found inspect.Inspection) explanation {
	explained := explanation{Result: found.Result, Slots: []explain.Explanation{}}
	if found.Unknown != nil {
		explained.Outcome = unknownOutcome
		explained.Reason = found.Unknown.Error()
		return explained
	}
	explained.Slots = explain.Slots(found.Route, found.Decision, found.Catalog)
	explained.needsAttention = found.Result.NeedsAttention()
	// An outcome says only whether the names are right. A slot may still lose its traffic.
	broken := slices.IndexFunc(found.Slots, func(slot inspect.SlotStatus) bool { return slot.State.Problem() })
	if broken >= 0 && !explained.needsAttention {
		slot := found.Slots[broken]
		explained.Reason = fmt.Sprintf("but %s is %s: %s", slot.Slot, slot.State, slot.Reason)
		explained.needsAttention = true
	}
	return explained
}

func (e explanation) render(screen *term.Screen) {
	verb := "is"
	if e.fromFile {
		verb = "would be"
	}
	headline := fmt.Sprintf("%s %s/%s %s %s: %s", e.Kind, e.Namespace, e.Name, verb, e.Outcome, e.Reason)
	screen.Text(strings.TrimSuffix(headline, ": "))
	for _, slot := range e.Slots {
		fmt.Fprintln(screen)
		screen.Text(strings.TrimSpace(slot.Slot + "  " + slot.Where))
		screen.Table(e.slotRows(slot), term.Uncolored)
	}
}

func (e explanation) slotRows(slot explain.Explanation) [][]string {
	var rows [][]string
	add := func(label, text string) { rows = append(rows, []string{"  " + label, text}) }

	for _, option := range slot.Options {
		add("option", option.Annotation+": "+strings.Trim(option.Value, " \n"))
	}
	backend := slot.Stored + ", port " + slot.Port
	switch {
	case slot.Port == "":
		// There is no Service backend to show.
	case e.fromFile:
		add("written", backend)
	case !slot.StoredExists:
		add("stored", backend+": this Service does not exist")
	default:
		add("stored", backend+readiness(slot.ReadyEndpoints))
	}
	if slot.Pin != "" {
		add("pin", slot.Pin)
	}
	add("choice", cmp.Or(slot.Choice, "none: "+strings.TrimPrefix(slot.Note, slot.Slot+": ")))
	// The headline has room for only one slot's reason.
	if slot.Choice != "" && slot.Note != "" && slot.Note != e.Reason {
		add("note", strings.TrimPrefix(slot.Note, slot.Slot+": "))
	}
	for _, service := range slot.Services {
		add("Service", service.Name+" "+service.Reason+readiness(service.ReadyEndpoints))
	}
	return rows
}

func readiness(endpoints *int) string {
	if endpoints == nil {
		return ""
	}
	return fmt.Sprintf(" (ready endpoints: %d)", *endpoints)
}
