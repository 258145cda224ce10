package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check"
	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/check/manifest"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/explain"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// runOnFiles explains what admission would do with each route of the files, or
// with the one that is named.
func (e *explainFlags) runOnFiles(ctx context.Context, c console, operands []string) error {
	input, err := e.readFiles(c, operands)
	if err != nil {
		return err
	}
	explain, err := e.chooseExplainer(ctx, c, input)
	if err != nil {
		return err
	}
	needsAttention := false
	for i, route := range input.Routes {
		explained, err := explain(route.Object)
		if err != nil {
			return err
		}
		if i > 0 && e.output != jsonFormat {
			fmt.Fprintln(c.out)
		}
		if err := emit(c.out, e.output, explained, explained.render); err != nil {
			return err
		}
		needsAttention = needsAttention || explained.needsAttention
	}
	return strictIf(e.strict && needsAttention)
}

// readFiles keeps the routes that were asked for, and requires one.
func (e *explainFlags) readFiles(c console, operands []string) (*manifest.Set, error) {
	namespace := e.namespacesFor(c, nil)[0]
	input, err := manifest.Read(e.paths, c.in, manifest.Options{Namespace: namespace, IgnoreKustomize: true})
	if err != nil {
		return nil, err
	}
	if len(input.Faults) > 0 {
		return nil, fmt.Errorf("%s: %s", input.Faults[0].Position, input.Faults[0].Message)
	}
	input.Routes = slices.DeleteFunc(input.Routes, func(route manifest.Route) bool { return !e.asksFor(route.Object, operands) })
	if len(input.Routes) == 0 {
		return nil, errors.New("the input has no such route")
	}
	for _, route := range input.Routes {
		if route.Unrendered != "" || input.Uncertain[route.Object.GetNamespace()] {
			return nil, errors.New("the choice depends on a variable or a template: render the input first")
		}
	}
	return input, nil
}

// asksFor takes an operand that has no namespace for a route of any.
func (e *explainFlags) asksFor(object metav1.Object, operands []string) bool {
	route := e.scope.FromObject(object)
	if len(operands) == 0 {
		return e.kind == "" || route.Kind == e.kind
	}
	readings, _ := e.readings(operands[0], route.Namespace) // An operand that is no name fits no route.
	return slices.ContainsFunc(readings, func(n routeName) bool {
		return n.namespace == route.Namespace && n.name == route.Name && cmp.Or(n.kind, route.Kind) == route.Kind
	})
}

// explainer explains a request to write a route.
type explainer func(route metav1.Object) (explanation, error)

// chooseExplainer goes by the Services of the cluster if the input has none, and else by those of the input.
func (e *explainFlags) chooseExplainer(ctx context.Context, c console, input *manifest.Set) (explainer, error) {
	first := input.Routes[0].Object
	if len(input.Services) == 0 && c.hasCluster() {
		e.scope.Namespaces = []string{first.GetNamespace()}
		finder, err := e.open(ctx, c, nil)
		if err != nil {
			return nil, err
		}
		return func(route metav1.Object) (explanation, error) { return explainInCluster(ctx, finder, route) }, nil
	}

	resolver := e.scope.Config
	prefixes := hint.Prefixes(first.GetAnnotations())
	usesOtherPrefix := len(prefixes) == 1 && prefixes[0] != resolver.Prefix
	if usesOtherPrefix && !e.scopeGroup.Changed(prefixFlag) {
		resolver.Prefix = prefixes[0]
		c.noteUsing("--" + prefixFlag + "=" + resolver.Prefix + " from the file")
	}
	catalog := input.Catalog(resolver)
	return func(route metav1.Object) (explanation, error) {
		return explainRequest(resolver, route, nil, catalog), nil
	}, nil
}

// explainInCluster takes the route as an update of the one that is stored under its name, if there is one.
func explainInCluster(ctx context.Context, finder *routeFinder, route metav1.Object) (explanation, error) {
	resolver := finder.scope.Config
	request, err := finder.InspectObject(ctx, route)
	if err != nil {
		return explanation{}, err
	}
	if request.Unknown != nil {
		return explanation{}, request.Unknown
	}
	name := cmp.Or(request.Route.Name, route.GetGenerateName())
	stored, err := finder.Inspect(ctx, request.Route.Kind, request.Route.Namespace, name)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return explainRequest(resolver, route, nil, request.Catalog), nil
	}
	if err != nil {
		return explanation{}, err
	}
	// No apply removes the stored pins, so they are part of the request.
	annotations := map[string]string{}
	for _, key := range stored.Route.PinKeys("") {
		annotations[key] = stored.Object.GetAnnotations()[key]
	}
	maps.Copy(annotations, route.GetAnnotations())
	route.SetAnnotations(annotations)
	return explainRequest(resolver, route, stored.Route, request.Catalog), nil
}

func explainRequest(resolver route.Config, object metav1.Object, stored *route.Route, services catalog.Catalog) explanation {
	request := resolver.FromObject(object)
	result := check.Request(resolver, object, stored, services)
	decision := admit.Request(&request, stored, services).Decision
	chooseBehindPins(decision, &request, services)
	return explanation{
		Result:         result,
		Slots:          explain.Slots(&request, decision, services),
		fromFile:       true,
		needsAttention: result.NeedsAttention(),
	}
}

// chooseBehindPins adds what each pinned slot would get without its pin, which admission has no need to work out.
func chooseBehindPins(admitted selector.Decision, request *route.Route, services catalog.Catalog) {
	for _, planned := range selector.Decide(request, services, selector.Observation{Now: time.Now()}).Slots {
		if slot := admitted.For(planned.Slot.ID); slot != nil && slot.Pinned() {
			slot.Chosen = planned.Chosen
		}
	}
}
