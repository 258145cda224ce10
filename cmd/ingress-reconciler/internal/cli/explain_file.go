package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// admitted is the outcome of a route in a file that admission would accept.
const admitted report.Outcome = "admitted"

// explainFiles explains what admission would do with each route of the files, or
// with the one that is named.
func (e *explainFlags) explainFiles(ctx context.Context, c console, operands []string) (worst int, err error) {
	input, err := e.readFiles(c, operands)
	if err != nil {
		return exitFailed, err
	}
	var cluster routes
	if _, err := e.cluster.config(); len(input.Services) == 0 && !errors.Is(err, errNoCluster) {
		e.options.Namespaces = []string{input.Routes[0].Object.GetNamespace()}
		if cluster, worst, err = e.open(ctx, c, nil); err != nil {
			return worst, err
		}
	} else if prefixes := selector.Prefixes(input.Routes[0].Object.GetAnnotations()); len(prefixes) == 1 && prefixes[0] != e.options.Prefix && !e.scope.Changed("annotation-prefix") {
		e.options.Prefix = prefixes[0]
		c.noteInstall("--annotation-prefix=" + prefixes[0] + " from the file")
	}
	catalog := input.Catalog(e.options.Resolver)
	for i, found := range input.Routes {
		var stored *selector.Route
		if cluster.Inspector != nil {
			if catalog, stored, err = surroundings(ctx, cluster, found); err != nil {
				return exitFailed, err
			}
		}
		route := e.options.FromObject(found.Object)
		if i > 0 && e.output != jsonFormat {
			fmt.Fprintln(c.out)
		}
		result := admissionResult(e.options.Resolver, found, &route, stored, catalog)
		code, err := e.show(c, result.NeedsAttention(), explanation{result, e.options.ExplainRequest(&route, stored, catalog), true})
		if worst = max(worst, code); err != nil {
			return exitFailed, err
		}
	}
	return worst, nil
}

// readFiles keeps the routes that were asked for, and requires one.
func (e *explainFlags) readFiles(c console, operands []string) (*manifest.Set, error) {
	input := &manifest.Set{Namespace: append(e.options.Namespaces, e.cluster.namespace())[0], Complete: true}
	for _, name := range e.paths {
		if err := input.Read(name, c.in); err != nil {
			return nil, err
		}
	}
	if len(input.Faults) > 0 {
		return nil, fmt.Errorf("%s: %s", input.Faults[0].Position, input.Faults[0].Message)
	}
	input.Routes = slices.DeleteFunc(input.Routes, func(r manifest.Route) bool {
		return len(operands) > 0 && operands[0] != r.Object.GetName() && operands[0] != path.Join(r.Object.GetNamespace(), r.Object.GetName()) ||
			e.kind != "" && e.options.FromObject(r.Object).Kind != e.kind
	})
	if len(input.Routes) == 0 {
		return nil, errors.New("the input has no such route")
	}
	for _, r := range input.Routes {
		if r.Unrendered != "" || input.Uncertain[r.Object.GetNamespace()] {
			return nil, errors.New("the choice depends on a variable or a template: render the input first")
		}
	}
	return input, nil
}

// surroundings reads the Services of a route, and what is stored under its name, if
// anything. It adds the stored pins to the route, since no apply removes them.
func surroundings(ctx context.Context, cluster routes, route manifest.Route) (selector.Catalog, *selector.Route, error) {
	request, err := cluster.InspectObject(ctx, route.Object)
	if err = cmp.Or(err, request.Unknown); err != nil {
		return nil, nil, err
	}
	stored, err := cluster.Inspect(ctx, request.Route.Kind, request.Route.Namespace, cmp.Or(request.Route.Name, route.Object.GetGenerateName()))
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return request.Catalog, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	annotations := map[string]string{}
	for _, key := range cluster.flags.options.PinKeys(stored.Route, "") {
		annotations[key] = stored.Object.GetAnnotations()[key]
	}
	maps.Copy(annotations, route.Object.GetAnnotations())
	route.Object.SetAnnotations(annotations)
	return request.Catalog, stored.Route, nil
}

func admissionResult(resolver selector.Resolver, found manifest.Route, route, stored *selector.Route, catalog selector.Catalog) report.Result {
	admission := resolver.Admit(route, stored, catalog)
	result := report.Result{
		Kind: route.Kind, Namespace: route.Namespace, Name: route.Name, Outcome: admitted, Reason: admission.Warning, Backends: report.Backends(admission.Decision),
	}
	_, unselected := resolver.Unselected(route, admission.Decision, catalog)
	switch dead, misses := cmp.Or(unselected, deadPin(admission)), resolver.NearMisses(found.Object.GetAnnotations()); {
	case admission.Refusal != "":
		result.Outcome, result.Reason = report.Refused, admission.Refusal
	case dead != "":
		result.Outcome, result.Reason = report.Unresolved, dead
	case len(misses) > 0:
		result.Reason, result.OtherPrefix = misses[0].String(), misses[0].Prefix != ""
	}
	return result
}
