package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

type pinFlags struct {
	routeFlags
	slot, service string
}

func pinCommand() command {
	p := &pinFlags{}
	return p.command(command{
		name:    "pin",
		summary: "Hold a route on a Service, whatever its selector says.",
		examples: `
  # Hold each backend where it is.
  ingress-reconciler pin team-a/web

  # Send one path to another Service.
  ingress-reconciler pin team-a/web --slot path-1 --to web-old`,
	}, func(f *pflag.FlagSet) {
		f.StringVar(&p.service, "to", "", "Service of the route's namespace (default the one that each slot names)")
	}, func(ctx context.Context, r routes, found inspect.Inspection) ([]inspect.PinChange, error) {
		if found.Unknown != nil {
			return nil, found.Unknown
		}
		return r.Pin(ctx, found, p.slot, p.service)
	})
}

func unpinCommand() command {
	p := &pinFlags{}
	return p.command(command{
		name:     "unpin",
		summary:  "Give a pinned route back to its selector.",
		examples: "\n  ingress-reconciler unpin team-a/web --dry-run\n  ingress-reconciler unpin team-a/web",
	}, func(*pflag.FlagSet) {}, func(ctx context.Context, r routes, found inspect.Inspection) ([]inspect.PinChange, error) {
		return r.Unpin(ctx, found, p.slot)
	})
}

type pinChanger func(context.Context, routes, inspect.Inspection) ([]inspect.PinChange, error)

// command adds what pin and unpin share.
func (p *pinFlags) command(cmd command, flags func(*pflag.FlagSet), change pinChanger) command {
	cmd.usage, cmd.minOperands, cmd.maxOperands = "[NAMESPACE/]NAME [flags]", 1, 1
	cmd.groups = p.groups(false, func(f *pflag.FlagSet) {
		flags(f)
		f.StringVar(&p.slot, "slot", "", "one slot, such as path-0, default or rule-0 (default all)")
		dryRunFlag(f, &p.dryRun, "server", "ask Kyverno what would change, and store nothing")
		p.output.flag(f)
	})
	cmd.run = func(ctx context.Context, c console, operands []string) (int, error) {
		routes, code, err := p.open(ctx, c, operands)
		if err != nil {
			return code, err
		}
		found, err := routes.get(ctx, routes.named[0])
		if err != nil {
			return exitFailed, err
		}
		if found.Result.OtherPrefix {
			return exitFailed, fmt.Errorf("%s %s: %s", cmd.name, routes.named[0], found.Result.Reason)
		}
		changes, err := change(ctx, routes, found)
		if err != nil {
			return exitFailed, fmt.Errorf("%s %s: %w", cmd.name, routes.named[0], err)
		}
		return emit(c.out, p.output, exitDone, map[string][]inspect.PinChange{"changes": changes}, func(s *screen) {
			p.render(s, fmt.Sprint(found.Route.Kind, " ", routes.named[0]), changes)
		})
	}
	return cmd
}

func (p *pinFlags) render(s *screen, route string, changes []inspect.PinChange) {
	suffix := ""
	if p.dryRun != config.DryRunNone {
		suffix = " (dry run)"
	}
	if len(changes) == 0 {
		s.text(route + ": nothing changed" + suffix)
	}
	for _, change := range changes {
		verb, move := "pinned", "stays on "+change.To
		if change.Pin == "" {
			verb = "unpinned"
		}
		if change.From != change.To {
			move = "goes from " + change.From + " to " + change.To
		}
		s.text(fmt.Sprintf("%s: %s is %s, and %s%s", route, change.Slot, verb, move, suffix))
		if change.Warning != "" {
			s.text("warning: " + change.Warning)
		}
	}
}
