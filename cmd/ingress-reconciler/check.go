package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/manifest"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/selector"
)

type checkFlags struct {
	resolver   selector.Resolver
	paths      []string
	namespaces []string
	output     format
	gateway    []selector.Kind
	strict     bool
}

func checkCommand() command {
	flags := &checkFlags{}
	return command{
		name:    "check",
		usage:   "-f FILE|DIR|- [flags]",
		summary: "Check the routes in manifests, without a cluster.",
		examples: `
  # Findings exit 3.
  ingress-reconciler check -f deploy/

  helm template ./chart | ingress-reconciler check -f -`,
		groups: []flagGroup{group("Options", func(f *pflag.FlagSet) {
			f.StringArrayVarP(&flags.paths, "filename", "f", nil, "file, folder, or - for standard input (repeatable)")
			f.VarP(namespaceList(&flags.namespaces), "namespace", "n", `namespace of objects that name none (default "default")`)
			resolverFlags(f, &flags.resolver)
			gatewayFlags(f, &flags.gateway)
			f.BoolVar(&flags.strict, "strict", false, "exit 3 on a warning too")
			flags.output.flag(f)
		})},
		run: flags.run,
	}
}

type checkReport struct {
	Findings []finding      `json:"findings"`
	Routes   []checkedRoute `json:"routes"`
}

type finding struct {
	manifest.Fault
	Severity string `json:"severity"`
}

// checkedRoute is an annotated route.
type checkedRoute struct {
	manifest.Position
	Kind      selector.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	// Resolved is whether the input has what it takes to choose its Services.
	Resolved bool                `json:"resolved"`
	Backends []reconcile.Backend `json:"backends"`
}

func (f *checkFlags) run(_ context.Context, c console, _ []string) (int, error) {
	if len(f.paths) == 0 || len(f.namespaces) > 1 {
		return exitUsage, errors.New("give at least one -f, and at most one -n")
	}
	input := &manifest.Set{Namespace: append(f.namespaces, "default")[0]}
	for _, path := range f.paths {
		if err := input.Read(path, c.in); err != nil {
			return exitFailed, err
		}
	}
	report := f.check(input)
	failing := slices.ContainsFunc(report.Findings, func(found finding) bool { return f.strict || found.Severity == "error" })
	return emit(c.out, f.output, strictIf(failing), report, report.render)
}

func (f *checkFlags) check(input *manifest.Set) checkReport {
	report := checkReport{Findings: []finding{}, Routes: []checkedRoute{}}
	for _, fault := range input.Faults {
		report.Findings = append(report.Findings, finding{fault, "error"})
	}
	known := f.index(input)
	for _, found := range input.Routes {
		route := f.resolver.FromObject(found.Object)
		if !route.Annotated() {
			continue
		}
		admission := f.resolver.Admit(&route, nil, known.catalog)
		add := func(severity, message string) {
			message = fmt.Sprintf("%s %s/%s: %s", route.Kind, route.Namespace, route.Name, message)
			report.Findings = append(report.Findings, finding{manifest.Fault{Position: found.At(admission.Key), Message: message}, severity})
		}
		checked := checkedRoute{found.At(""), route.Kind, route.Namespace, route.Name, known.resolves(&route, admission.Slots), []reconcile.Backend{}}
		switch {
		case route.Kind != selector.Ingress && !slices.Contains(f.gateway, route.Kind):
			add("warning", "it was not checked: pass --gateway-routes="+kindNames([]selector.Kind{route.Kind})+" if the cluster has it")
			continue
		case admission.Invalid != nil, admission.Refusal != "" && checked.Resolved:
			add("error", admission.Refusal)
		case admission.Warning != "":
			add("warning", admission.Warning)
		}
		if checked.Resolved {
			checked.Backends = reconcile.Backends(admission.Decision)
		}
		report.Routes = append(report.Routes, checked)
	}
	slices.SortStableFunc(report.Findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return report
}

// inputIndex is the part of a cluster that the input describes.
type inputIndex struct {
	catalog selector.Catalog
	// consents has an entry, which may be nil, for each Namespace.
	consents    map[string]*selector.Consent
	hasServices map[string]bool
}

// index lets the last object of a name win, as an apply would.
func (f *checkFlags) index(input *manifest.Set) inputIndex {
	known := inputIndex{consents: map[string]*selector.Consent{}, hasServices: map[string]bool{}}
	services := map[[2]string]*selector.Service{}
	for _, service := range input.Services {
		services[[2]string{service.Namespace, service.Name}], known.hasServices[service.Namespace] = f.resolver.FromService(service), true
	}
	for _, namespace := range input.Namespaces {
		known.consents[namespace.Name] = f.resolver.FromNamespace(namespace)
	}
	given := slices.DeleteFunc(slices.Collect(maps.Values(known.consents)), func(c *selector.Consent) bool { return c == nil })
	known.catalog = selector.NewCatalog(slices.Collect(maps.Values(services)), given...)
	return known
}

// resolves reports whether a missing match means something: the input must have
// Services wherever the route looks, or a Namespace that does not consent.
func (i inputIndex) resolves(route *selector.Route, slots []selector.SlotDecision) bool {
	if len(slots) == 0 {
		return i.hasServices[route.Namespace]
	}
	return !slices.ContainsFunc(slots, func(d selector.SlotDecision) bool {
		if consent, defined := i.consents[d.From]; d.From != route.Namespace && !consent.Allows(route.Namespace) {
			return !defined
		}
		return !i.hasServices[d.From]
	})
}

func (r checkReport) render(w io.Writer) {
	for _, found := range r.Findings {
		fmt.Fprintln(w, printable(fmt.Sprintf("%s:%d: %s: %s", found.File, found.Line, found.Severity, found.Message)))
	}
	resolved := len(slices.DeleteFunc(slices.Clone(r.Routes), func(i checkedRoute) bool { return !i.Resolved }))
	fmt.Fprintf(w, "annotated routes: %d, held against Services in the input: %d, findings: %d\n", len(r.Routes), resolved, len(r.Findings))
}
