package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

// pinFlags are those of pin and of unpin.
type pinFlags struct {
	routeFlags
	slot, service string
}

type pinDocument struct {
	Changes []inspect.PinChange `json:"changes"`
}

func pinCommand() command {
	p := &pinFlags{}
	return command{
		name:    "pin",
		usage:   "[NAMESPACE/]NAME [flags]",
		summary: "Hold a route on a Service, whatever its selector says.",
		examples: `
  # Hold each backend where it is.
  ingress-reconciler pin team-a/web

  # Send one path to another Service.
  ingress-reconciler pin team-a/web --slot path-1 --to web-old`,
		groups: p.groups(oneRoute, func(f *pflag.FlagSet) {
			f.StringVar(&p.service, "to", "", "Service of the route's namespace (default the one that each slot names)")
			p.define(f)
		}),
		minOperands: 1,
		maxOperands: 1,
		run: func(ctx context.Context, c console, operands []string) error {
			return p.run(ctx, c, operands, "pin", p.pin)
		},
	}
}

func unpinCommand() command {
	p := &pinFlags{}
	return command{
		name:    "unpin",
		usage:   "[NAMESPACE/]NAME [flags]",
		summary: "Give a pinned route back to its selector.",
		examples: `
  ingress-reconciler unpin team-a/web --dry-run
  ingress-reconciler unpin team-a/web`,
		groups:      p.groups(oneRoute, p.define),
		minOperands: 1,
		maxOperands: 1,
		run: func(ctx context.Context, c console, operands []string) error {
			return p.run(ctx, c, operands, "unpin", p.unpin)
		},
	}
}

func (p *pinFlags) define(f *pflag.FlagSet) {
	f.StringVar(&p.slot, "slot", "", "one slot, such as path-0, default or rule-0 (default all)")
	dryRunFlag(f, &p.dryRun, "server", "ask Kyverno what would change, and store nothing")
	outputFlag(f, &p.output)
}

// pinChanger is pin or unpin.
type pinChanger func(context.Context, *inspect.Inspector, inspect.Inspection) ([]inspect.PinChange, error)

func (p *pinFlags) pin(ctx context.Context, inspector *inspect.Inspector, found inspect.Inspection) ([]inspect.PinChange, error) {
	if found.Unknown != nil {
		return nil, found.Unknown
	}
	return inspector.Pin(ctx, found, p.slot, p.service)
}

func (p *pinFlags) unpin(ctx context.Context, inspector *inspect.Inspector, found inspect.Inspection) ([]inspect.PinChange, error) {
	return inspector.Unpin(ctx, found, p.slot)
}

func (p *pinFlags) run(ctx context.Context, c console, operands []string, verb string, change pinChanger) error {
	finder, err := p.open(ctx, c, operands)
	if err != nil {
		return err
	}
	name := finder.named[0]
	found, err := finder.get(ctx, name)
	if err != nil {
		return err
	}
	if found.Result.OtherPrefix {
		return fmt.Errorf("%s %s: %s", verb, name, found.Result.Reason)
	}
	changes, err := change(ctx, finder.Inspector, found)
	if err != nil {
		return fmt.Errorf("%s %s: %w", verb, name, err)
	}
	route := fmt.Sprintf("%s %s", found.Route.Kind, name)
	return emit(c.out, p.output, pinDocument{changes}, func(screen *term.Screen) { p.render(screen, route, changes) })
}

func (p *pinFlags) render(screen *term.Screen, route string, changes []inspect.PinChange) {
	suffix := ""
	if p.dryRun != config.DryRunNone {
		suffix = " (dry run)"
	}
	if len(changes) == 0 {
		screen.Text(route + ": nothing changed" + suffix)
	}
	for _, change := range changes {
		screen.Text(route + ": " + describePinChange(change) + suffix)
		if change.Warning != "" {
			screen.Text("warning: " + change.Warning)
		}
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
	return fmt.Sprintf("%s is %s, and %s", change.Slot, state, move)
}
