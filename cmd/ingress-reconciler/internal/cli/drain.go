package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

type drainFlags struct {
	routeFlags
	// drained is what the Service is to be.
	drained bool
	timeout time.Duration
}

type drainDocument struct {
	Namespace string `json:"namespace"`
	Service   string `json:"service"`
	Drained   bool   `json:"drained"`
	// Routes are those that still send traffic to a drained Service.
	Routes []inspect.Stay `json:"routes"`
}

func drainCommand() command {
	d := &drainFlags{drained: true}
	return command{
		use:     "drain SERVICE",
		summary: "Take a Service out of every route, and wait until none names it.",
		examples: `
  # Exit code 3 lists the routes that stay, and why.
  ingress-reconciler drain team-a/web-old &&
    kubectl delete -n team-a service/web-old`,
		groups: d.groups(oneRoute, func(f *pflag.FlagSet) {
			f.DurationVar(&d.timeout, "timeout", 5*time.Minute, "how long to wait; 0 looks once")
			d.define(f)
		}),
		takes: oneOperand,
		run:   d.run,
	}
}

func undrainCommand() command {
	d := &drainFlags{}
	return command{
		use:     "undrain SERVICE",
		summary: "Let routes use a drained Service again.",
		examples: `
  ingress-reconciler undrain team-a/web-old`,
		groups: d.groups(oneRoute, d.define),
		takes:  oneOperand,
		run:    d.run,
	}
}

func (d *drainFlags) define(f *pflag.FlagSet) {
	dryRunFlag(f, &d.dryRun, "server", "ask the cluster, and store nothing")
	outputFlag(f, &d.output)
}

// parseService takes [NAMESPACE/][service/]NAME, with any of kubectl's words for the type.
func (d *drainFlags) parseService(c console, text string) (types.NamespacedName, error) {
	words := strings.Split(text, "/")
	if at := len(words) - 2; at >= 0 && slices.Contains(serviceTypes, words[at]) {
		words = slices.Delete(words, at, at+1)
	}
	service := types.NamespacedName{Namespace: d.defaultNamespace(c), Name: words[len(words)-1]}
	if len(words) == 2 {
		service.Namespace = words[0]
	}
	switch {
	case len(words) > 2 || !isDNSLabel(service.Name) || !isDNSLabel(service.Namespace):
		return service, fmt.Errorf("%q does not name one Service: write NAME or NAMESPACE/NAME", text)
	case slices.ContainsFunc(d.scope.Namespaces, func(name string) bool { return name != service.Namespace }):
		return service, fmt.Errorf("%q is not in the namespace of -n", text)
	default:
		return service, nil
	}
}

func (d *drainFlags) run(ctx context.Context, c console, operands []string) error {
	if d.timeout < 0 {
		return usageError{errors.New("--timeout cannot be negative")}
	}
	service, err := d.parseService(c, operands[0])
	if err != nil {
		return usageError{err}
	}
	d.scope.Namespaces = []string{service.Namespace}
	finder, err := d.open(ctx, c, nil)
	if err != nil {
		return err
	}
	if err := finder.SetDrained(ctx, service, d.drained); err != nil {
		return fmt.Errorf("label Service %s: %w", service, err)
	}
	document := drainDocument{Namespace: service.Namespace, Service: service.Name, Drained: d.drained, Routes: []inspect.Stay{}}
	waits := d.drained && d.dryRun == config.DryRunNone
	if waits {
		document.Routes, err = finder.AwaitDrain(ctx, service, d.timeout)
		if err != nil {
			return fmt.Errorf("wait for the routes of Service %s, which is drained: %w", service, err)
		}
	}
	if err := emit(c.out, d.output, document, func(screen *term.Screen) { document.render(screen, waits, d.dryRunSuffix()) }); err != nil {
		return err
	}
	return strictIf(len(document.Routes) > 0)
}

func (d drainDocument) render(screen *term.Screen, waited bool, suffix string) {
	title := "Service " + d.Namespace + "/" + d.Service
	switch {
	case !d.Drained:
		screen.Text(title + " is not drained" + suffix)
	case !waited:
		screen.Text(title + " is drained" + suffix)
	case len(d.Routes) == 0:
		screen.Text(title + " is drained, and no route names it")
	default:
		screen.Text(title + " is drained, but these routes stay on it:")
	}
	for _, stay := range d.Routes {
		screen.Text(fmt.Sprintf("%s %s/%s: %s", stay.Kind, stay.Namespace, stay.Name, stay.Reason))
	}
}
