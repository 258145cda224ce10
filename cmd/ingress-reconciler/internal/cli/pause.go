package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// pausesInFlight is how many routes are written at a time.
const pausesInFlight = 10

// pauseFlags are those of pause and of resume.
type pauseFlags struct {
	routeFlags
	all      bool
	duration time.Duration
	reason   string
}

type pauseDocument struct {
	Routes []pauseResult `json:"routes"`
	// Unknown says what could not be listed.
	Unknown []string `json:"unknown"`
}

type pauseResult struct {
	routeID
	// Pause is the one that is in force afterwards, or nil.
	Pause *record.Pause `json:"pause"`
	Error string        `json:"error,omitempty"`

	wasPaused bool
}

func pauseCommand() command {
	p := &pauseFlags{}
	return command{
		use:     "pause ROUTE... | -l SELECTOR | --all",
		summary: "Hold the planned moves of routes for a while. Rescues go on.",
		examples: `
  ingress-reconciler pause team-a/web --for 30m --reason 'load test'

  # Every route of the cluster.
  ingress-reconciler pause -A --all --for 2h --reason 'incident'`,
		groups: p.groups(manyRoutes, func(f *pflag.FlagSet) {
			f.DurationVar(&p.duration, "for", time.Hour, "how long the pause lasts")
			f.StringVar(&p.reason, "reason", "", "why, for whoever finds the route paused")
			p.define(f)
		}),
		takes: anyOperands,
		run:   p.pause,
	}
}

func resumeCommand() command {
	p := &pauseFlags{}
	return command{
		use:     "resume ROUTE... | -l SELECTOR | --all",
		summary: "End the pause of routes.",
		examples: `
  ingress-reconciler resume team-a/web
  ingress-reconciler resume -A --all`,
		groups: p.groups(manyRoutes, p.define),
		takes:  anyOperands,
		run: func(ctx context.Context, c console, operands []string) error {
			return p.run(ctx, c, operands, "resume", nil)
		},
	}
}

func (p *pauseFlags) define(f *pflag.FlagSet) {
	f.BoolVar(&p.all, "all", false, "cover every annotated route in scope")
	directWritesFlag(f, &p.scope)
	dryRunFlag(f, &p.dryRun, "server", "ask the cluster, and store nothing")
	outputFlag(f, &p.output)
}

func (p *pauseFlags) pause(ctx context.Context, c console, operands []string) error {
	switch {
	case p.duration <= 0:
		return usageError{errors.New("--for must be more than zero")}
	case len(p.reason) > record.MaxPauseReason:
		return usageError{fmt.Errorf("--reason has %d bytes, and the limit is %d", len(p.reason), record.MaxPauseReason)}
	}
	return p.run(ctx, c, operands, "pause", record.NewPause(time.Now().Add(p.duration), p.reason))
}

// run gives each route the pause, which is nil for none. One that fails does not stop the others.
func (p *pauseFlags) run(ctx context.Context, c console, operands []string, verb string, pause *record.Pause) error {
	if coversScope := p.all || p.scope.Labels != ""; coversScope == (len(operands) > 0) {
		return usageError{errors.New("either name routes, or give -l or --all")}
	}
	finder, err := p.open(ctx, c, operands)
	if err != nil {
		return err
	}
	listed, err := routesToPause(ctx, c, finder, verb)
	if err != nil {
		return err
	}
	if len(listed.routes) == 0 {
		return errors.New("there is no annotated route in this scope")
	}
	document := pauseDocument{Routes: make([]pauseResult, len(listed.routes)), Unknown: append([]string{}, listed.unknown...)}
	var writes errgroup.Group
	writes.SetLimit(pausesInFlight)
	for i, found := range listed.routes {
		writes.Go(func() error {
			document.Routes[i] = setPause(ctx, finder, found, pause)
			return nil
		})
	}
	_ = writes.Wait() // Each result holds its own error.

	if err := emit(c.out, p.output, document, func(screen *term.Screen) { document.render(screen, p.dryRunSuffix()) }); err != nil {
		return err
	}
	if slices.ContainsFunc(document.Routes, func(r pauseResult) bool { return r.Error != "" }) {
		return errFailed
	}
	return strictIf(len(listed.unknown) > 0 || len(listed.missingNamespaces) > 0)
}

// routesToPause checks every name before anything is written.
func routesToPause(ctx context.Context, c console, finder *routeFinder, verb string) (listing, error) {
	if len(finder.named) == 0 {
		return finder.listScope(ctx, c, func(route *route.Route, _ metav1.Object) bool { return route.Annotated() })
	}
	var listed listing
	for _, name := range finder.named {
		found, err := finder.getOnly(ctx, verb, name)
		if err != nil {
			return listing{}, err
		}
		if !found.Route.Annotated() && found.Pause == nil {
			return listing{}, fmt.Errorf("%s %s: it has no selector, so nothing moves it", verb, name)
		}
		listed.routes = append(listed.routes, found)
	}
	return listed, nil
}

func setPause(ctx context.Context, finder *routeFinder, found inspect.Inspection, pause *record.Pause) pauseResult {
	result := pauseResult{routeID: idOf(found.Route), Pause: pause, wasPaused: found.Pause != nil}
	// A pause that has ended by itself is still stored, and resume removes it too.
	_, isStored := found.Object.GetAnnotations()[finder.scope.PauseKey()]
	if pause == nil && !isStored {
		return result
	}
	if err := finder.SetPause(ctx, found, pause); err != nil {
		result.Pause = found.Pause
		result.Error = err.Error()
	}
	return result
}

func (d pauseDocument) render(screen *term.Screen, suffix string) {
	for _, result := range d.Routes {
		switch {
		case result.Error != "":
			screen.Diagnostic(result.title(), "error", result.Error)
		case result.Pause != nil:
			screen.Text(result.title() + " is " + result.Pause.Describe() + suffix)
		case result.wasPaused:
			screen.Text(result.title() + " is resumed" + suffix)
		default:
			screen.Text(result.title() + " was not paused")
		}
	}
}
