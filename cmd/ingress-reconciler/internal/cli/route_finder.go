package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// leftOutReason is why nothing repairs the routes of a namespace that the install does not cover.
const leftOutReason = "the install leaves this namespace out"

// routeFinder reads the routes that the user has asked about.
type routeFinder struct {
	*inspect.Inspector
	scope config.Scope
	// kind is that of --kind, or empty.
	kind route.Kind
	// named are the operands. With none, the user asks about all routes in scope.
	named     []routeName
	installed config.Settings
}

func (f *routeFinder) kinds() []route.Kind {
	if f.kind != "" {
		return []route.Kind{f.kind}
	}
	return f.scope.Kinds()
}

// get returns the route of that name: an Ingress before the Gateway kinds, unless the name has a kind.
func (f *routeFinder) get(ctx context.Context, name routeName) (inspect.Inspection, error) {
	if name.kind != "" {
		return f.Inspect(ctx, name.kind, name.namespace, name.name)
	}
	var firstErr error
	for _, kind := range f.kinds() {
		route, err := f.Inspect(ctx, kind, name.namespace, name.name)
		if !inspect.NotFound(err) {
			return route, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return inspect.Inspection{}, firstErr
}

// getOnly is get for a command that must not take the wrong route. It asks for the kind if the
// name has two, and refuses a route whose annotations have another prefix.
func (f *routeFinder) getOnly(ctx context.Context, verb string, name routeName) (inspect.Inspection, error) {
	found, err := f.get(ctx, name)
	if err != nil {
		return inspect.Inspection{}, err
	}
	if name.kind == "" {
		namesakes, err := existing(ctx, f.Inspector, name)
		if err != nil {
			return inspect.Inspection{}, err
		}
		if len(namesakes) > 1 {
			return inspect.Inspection{}, ambiguous(name.String(), namesakes)
		}
	}
	if found.Result.OtherPrefix {
		return inspect.Inspection{}, fmt.Errorf("%s %s: %s", verb, name, found.Result.Reason)
	}
	return found, nil
}

// listing is the routes that a command covers.
type listing struct {
	routes []inspect.Inspection
	// unknown says what could not be listed.
	unknown           []string
	missingNamespaces []string
}

// list returns the named routes, or else those in scope that the filter keeps.
func (f *routeFinder) list(ctx context.Context, c console, keep inspect.Filter) (listing, error) {
	if len(f.named) == 0 {
		return f.listScope(ctx, c, keep)
	}
	var listed listing
	for _, name := range f.named {
		route, err := f.get(ctx, name)
		if err != nil {
			return listing{}, err
		}
		listed.routes = append(listed.routes, route)
	}
	return listed, nil
}

// listScope tells the user what it has to leave out. It fails if it could list
// nothing, since an empty list reads as a healthy one.
func (f *routeFinder) listScope(ctx context.Context, c console, keep inspect.Filter) (listing, error) {
	kinds := f.kinds()
	routes, errs := f.InspectAll(ctx, func(route *route.Route, object metav1.Object) bool {
		return slices.Contains(kinds, route.Kind) && keep(route, object)
	})
	everyListFailed := len(routes) == 0 && len(errs) >= len(f.scope.Lists())*len(kinds)
	if everyListFailed || slices.ContainsFunc(errs, isUnexpected) {
		return listing{}, errors.Join(errs...)
	}
	listed := listing{routes: routes}
	for _, err := range errs {
		listed.unknown = append(listed.unknown, err.Error())
		c.note("unknown: " + err.Error())
	}
	listed.missingNamespaces = f.MissingNamespaces(ctx)
	for _, name := range listed.missingNamespaces {
		c.note("warning: namespace " + name + " does not exist")
	}
	return listed, nil
}

// isUnexpected is false for the errors that leave the rest of a listing true: a
// missing right, and a kind that the cluster does not serve.
func isUnexpected(err error) bool { return !apierrors.IsForbidden(err) && !inspect.MissingKind(err) }

// hasSelectors is true under any prefix, and not only the one in use.
func hasSelectors(route *route.Route, object metav1.Object) bool {
	return route.Annotated() || len(hint.Prefixes(object.GetAnnotations())) > 0
}
