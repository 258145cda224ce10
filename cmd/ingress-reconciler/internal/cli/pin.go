package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

// pinFlags are those of pin, unpin and undo.
type pinFlags struct {
	routeFlags
	verb, slot, service string
}

type pinDocument struct {
	Changes []inspect.PinChange `json:"changes"`
	// Problems name the slots that undo could not take back.
	Problems []string `json:"problems,omitempty"`
}

func pinCommand() command {
	p := &pinFlags{verb: "pin"}
	return command{
		use:     "pin ROUTE",
		summary: "Hold a route on a Service, whatever its selector says.",
		examples: `
  # Hold each backend where it is.
  ingress-reconciler pin team-a/web

  # Send one path to another Service.
  ingress-reconciler pin -n team-a ingress/web --slot path-1 --to web-old`,
		groups: p.groups(oneRoute, func(f *pflag.FlagSet) {
			f.StringVar(&p.service, "to", "", "Service of the route's namespace (default the one that each slot names)")
			p.define(f)
		}),
		takes: oneOperand,
		run:   p.run,
	}
}

func unpinCommand() command {
	p := &pinFlags{verb: "unpin"}
	return command{
		use:     "unpin ROUTE",
		summary: "Give a pinned route back to its selector.",
		examples: `
  ingress-reconciler unpin team-a/web --dry-run
  ingress-reconciler unpin team-a/web`,
		groups: p.groups(oneRoute, p.define),
		takes:  oneOperand,
		run:    p.run,
	}
}

func undoCommand() command {
	p := &pinFlags{verb: "undo"}
	return command{
		use:     "undo ROUTE",
		summary: "Take back a route's last move, by pinning it to the Services that it left.",
		examples: `
  ingress-reconciler undo team-a/web --dry-run
  ingress-reconciler undo team-a/web

  # Later, give it back to its selector.
  ingress-reconciler unpin team-a/web`,
		groups: p.groups(oneRoute, p.defineOutput),
		takes:  oneOperand,
		run:    p.run,
	}
}

func (p *pinFlags) define(f *pflag.FlagSet) {
	f.StringVar(&p.slot, "slot", "", "one slot, such as path-0, default or rule-0 (default all)")
	p.defineOutput(f)
}

func (p *pinFlags) defineOutput(f *pflag.FlagSet) {
	directWritesFlag(f, &p.scope)
	dryRunFlag(f, &p.dryRun, "server", "ask Kyverno what would change, and store nothing")
	outputFlag(f, &p.output)
}

// change makes the write that the verb stands for.
func (p *pinFlags) change(ctx context.Context, finder *routeFinder, found inspect.Inspection) (done pinDocument, err error) {
	switch {
	case p.verb == "unpin":
		done.Changes, err = finder.Unpin(ctx, found, p.slot)
	case found.Unknown != nil:
		err = found.Unknown
	case p.verb == "undo":
		done.Changes, done.Problems, err = finder.Undo(ctx, found)
	default:
		done.Changes, err = finder.Pin(ctx, found, p.slot, p.service)
	}
	return done, err
}

func (p *pinFlags) run(ctx context.Context, c console, operands []string) error {
	finder, err := p.open(ctx, c, operands)
	if err != nil {
		return err
	}
	name := finder.named[0]
	found, err := finder.getOnly(ctx, p.verb, name)
	if err != nil {
		return err
	}
	document, err := p.change(ctx, finder, found)
	if err != nil {
		return fmt.Errorf("%s %s: %w", p.verb, name, err)
	}
	route := idOf(found.Route).title()
	err = emit(c.out, p.output, document, func(screen *term.Screen) { document.render(screen, route, p.dryRunSuffix()) })
	if err != nil {
		return err
	}
	return strictIf(len(document.Problems) > 0)
}

func (d pinDocument) render(screen *term.Screen, route, suffix string) {
	if len(d.Changes) == 0 {
		screen.Text(route + ": nothing changed" + suffix)
	}
	for _, change := range d.Changes {
		screen.Text(route + ": " + describePinChange(change) + suffix)
		if change.Warning != "" {
			screen.Text("warning: " + change.Warning)
		}
	}
	for _, problem := range d.Problems {
		screen.Text("warning: " + problem)
	}
}

func describePinChange(change inspect.PinChange) string {
	state := "pinned"
	if change.Pin == "" {
		state = "unpinned"
	}
	move := "stays on " + change.To
	if change.From != change.To {
		move = "goes from " + change.From + " to " + change.To
	}
	if change.Next != "" {
		move += " until a run moves it to " + change.Next
	}
	return fmt.Sprintf("%s is %s, and %s", change.Slot, state, move)
}
