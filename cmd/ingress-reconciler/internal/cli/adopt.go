package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/adopt"
)

type adoptFlags struct {
	routeFlags
	reverse bool
}

type adoptDocument struct {
	Routes []conversion `json:"routes"`
}

func adoptCommand() command {
	a := &adoptFlags{}
	return command{
		use:     "adopt [ROUTE...]",
		summary: "Print routes with annotations that select the Services they name today.",
		examples: `
  # Manifests for Git or an apply. Exit code 3 means that one was left out.
  ingress-reconciler adopt -A > adopted.yaml
  kubectl apply -f adopted.yaml

  # For one route, only the annotations, which are also a patch.
  ingress-reconciler adopt team-a/web

  # Before an uninstall: the real names, and no annotations.
  ingress-reconciler adopt -A --reverse`,
		groups: a.groups(manyRoutes, a.define),
		takes:  anyOperands,
		run:    a.run,
	}
}

func (a *adoptFlags) define(f *pflag.FlagSet) {
	f.BoolVar(&a.reverse, "reverse", false, "print annotated routes with their real names, and without the annotations")
	outputFlag(f, &a.output, yamlFormat)
}

func (a *adoptFlags) run(ctx context.Context, c console, operands []string) error {
	finder, err := a.open(ctx, c, operands)
	if err != nil {
		return err
	}
	converter := converter{inspector: finder.Inspector, resolver: finder.scope.Config, installed: finder.installed, reverse: a.reverse}
	listed, err := finder.list(ctx, c, converter.appliesTo)
	if err != nil {
		return err
	}
	wantsPatch := len(operands) == 1 && !a.reverse && a.output != yamlFormat
	if wantsPatch {
		return a.printPatch(c, converter, listed.routes[0])
	}
	return a.printManifests(ctx, c, converter, listed)
}

func (a *adoptFlags) printPatch(c console, converter converter, found inspect.Inspection) error {
	adoption, err := converter.annotationsFor(found)
	if err != nil {
		return fmt.Errorf("adopt %s/%s: %w", found.Route.Namespace, found.Route.Name, err)
	}
	err = emit(c.out, a.output, adoption, func(screen *term.Screen) { renderPatch(screen, adoption) })
	if err != nil {
		return err
	}
	return strictIf(len(adoption.Problems) > 0)
}

func renderPatch(screen *term.Screen, adoption adopt.Adoption) {
	for _, problem := range adoption.Problems {
		fmt.Fprintln(screen, "# Not adopted:", term.Printable(problem))
	}
	if len(adoption.Annotations) > 0 {
		fmt.Fprintln(screen, "# Checked against today's Services: these change no backend.\nmetadata:\n  annotations:")
	}
	for _, key := range slices.Sorted(maps.Keys(adoption.Annotations)) {
		value := adoption.Annotations[key]
		hasLines := strings.HasSuffix(value, "\n")
		if hasLines {
			fmt.Fprintf(screen, "    %s: |\n      %s\n", key, strings.ReplaceAll(strings.TrimSpace(value), "\n", "\n      "))
		} else {
			fmt.Fprintf(screen, "    %s: %q\n", key, value)
		}
	}
}

func (a *adoptFlags) printManifests(ctx context.Context, c console, converter converter, listed listing) error {
	document := adoptDocument{Routes: []conversion{}}
	for _, found := range listed.routes {
		document.Routes = append(document.Routes, converter.convert(ctx, found))
	}
	switch {
	case len(document.Routes) == 0:
		c.note("There is no route to convert in this scope.")
	case a.reverse:
		c.note("kubectl apply removes only the annotations that an apply made. A comment in each manifest has the command that removes the rest.")
	}
	if err := emit(c.out, a.output, document, document.render); err != nil {
		return err
	}
	hasProblem := slices.ContainsFunc(document.Routes, func(route conversion) bool { return len(route.Problems) > 0 })
	return strictIf(hasProblem || len(listed.missingNamespaces) > 0 || len(listed.unknown) > 0)
}

// render puts the problems first, as comments, so that the whole can be applied.
func (d adoptDocument) render(screen *term.Screen) {
	for _, route := range d.Routes {
		for _, problem := range route.Problems {
			comment := "# Not converted: " + route.title() + ": " + problem
			fmt.Fprintln(screen, term.Printable(comment))
		}
	}
	for _, route := range d.Routes {
		if route.Manifest == nil {
			continue
		}
		fmt.Fprintln(screen, "---")
		if route.Cleanup != "" {
			fmt.Fprintln(screen, "# After the apply:", term.Printable(route.Cleanup))
		}
		fmt.Fprintf(screen, "%s", route.yaml)
	}
}
