package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

type waitFlags struct {
	routeFlags
	goal    inspect.Goal
	timeout time.Duration
}

type waitDocument struct {
	routeID
	Done bool `json:"done"`
	// Reason says what is missing, unless it is done.
	Reason string               `json:"reason"`
	Slots  []inspect.SlotStatus `json:"slots"`
}

func waitCommand() command {
	w := &waitFlags{}
	return command{
		use:     "wait ROUTE",
		summary: "Wait until a route is on ready Services, and has none to move to.",
		examples: `
  # Exit code 3 means that the time ran out.
  ingress-reconciler wait team-a/web --from web-1 &&
    kubectl delete -n team-a service/web-1

  ingress-reconciler wait team-a/web --to version=2 --timeout 10m`,
		groups: w.groups(oneRoute, w.define),
		takes:  oneOperand,
		run:    w.run,
	}
}

func (w *waitFlags) define(f *pflag.FlagSet) {
	f.Var(checked{typeName: "service", set: w.setFrom}, "from", "Service that the route must have left")
	f.Var(checked{typeName: "selector", set: w.setTo}, "to", "labels that its chosen Services must have")
	f.StringVar(&w.goal.Slot, "slot", "", "one slot, such as path-0, default or rule-0 (default all)")
	f.DurationVar(&w.timeout, "timeout", 5*time.Minute, "how long to wait; 0 looks once")
	outputFlag(f, &w.output)
}

// serviceTypes are kubectl's words for a Service.
var serviceTypes = []string{"service", "services", "svc"}

// setFrom refuses what no route can name, such as an unset variable, since every route has left that.
func (w *waitFlags) setFrom(text string) error {
	name := text
	for _, prefix := range serviceTypes {
		name = strings.TrimPrefix(name, prefix+"/")
	}
	if !isDNSLabel(name) {
		return errors.New("write the name of one Service")
	}
	if w.goal.From != "" {
		return errors.New("give it once, and wait again for each further Service")
	}
	w.goal.From = name
	return nil
}

func (w *waitFlags) setTo(text string) error {
	parsed, err := labels.Parse(text)
	if err != nil {
		return err
	}
	if parsed.Empty() {
		return errors.New("write a label selector, such as version=2")
	}
	w.goal.To = parsed
	return nil
}

func (w *waitFlags) run(ctx context.Context, c console, operands []string) error {
	if w.timeout < 0 {
		return usageError{errors.New("--timeout cannot be negative")}
	}
	finder, err := w.open(ctx, c, operands)
	if err != nil {
		return err
	}
	name := finder.named[0]
	found, err := finder.getOnly(ctx, "wait", name)
	if err != nil {
		return err
	}
	found, unmet, err := finder.Wait(ctx, found, w.goal, w.timeout)
	if err != nil {
		return fmt.Errorf("wait %s: %w", name, err)
	}
	document := waitDocument{routeID: idOf(found.Route), Done: unmet == "", Reason: unmet, Slots: found.Slots}
	if err := emit(c.out, w.output, document, func(screen *term.Screen) { document.render(screen, w.timeout) }); err != nil {
		return err
	}
	return strictIf(!document.Done)
}

func (d waitDocument) render(screen *term.Screen, timeout time.Duration) {
	if !d.Done {
		screen.Text(fmt.Sprintf("%s has not settled after %s: %s", d.title(), timeout, d.Reason))
		return
	}
	var services []string
	for _, slot := range d.Slots {
		services = append(services, slot.Service)
	}
	screen.Text(d.title() + " has settled on " + strings.Join(sortedSet(services), ", "))
}
