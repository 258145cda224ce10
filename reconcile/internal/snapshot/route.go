package snapshot

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// maxStampBytes is more than any timestamp has.
const maxStampBytes = 40

// Route is a stored route in scope. One that is not annotated names the placeholder,
// has our keys under another prefix, or stands for the bridges that it has left behind.
type Route struct {
	selector.Route
	UID        types.UID
	Version    string
	Generation int64
	Deleting   bool
	// Stamp is the start of the stored timestamp, which can be any text.
	Stamp string
	// Foreign lists the other namespaces that it looks into.
	Foreign []string
	// OtherPrefix explains that the route has selectors, but only under another prefix.
	// It is empty for any other route.
	OtherPrefix string
}

// NewRoute keeps the fields of an object that plans read.
func NewRoute(resolver selector.Resolver, object metav1.Object) *Route {
	route := &Route{
		Route:      resolver.FromObject(object),
		UID:        object.GetUID(),
		Version:    object.GetResourceVersion(),
		Generation: object.GetGeneration(),
		Deleting:   object.GetDeletionTimestamp() != nil,
	}
	stamp := object.GetAnnotations()[resolver.TimestampKey()]
	route.Stamp = strings.Clone(stamp[:min(len(stamp), maxStampBytes)])
	route.ForgetProposal()
	route.Foreign = resolver.Foreign(&route.Route)
	if route.Annotated() || route.Deleting {
		return route
	}
	if prefixes := selector.Prefixes(object.GetAnnotations()); len(prefixes) > 0 {
		route.OtherPrefix = "its annotations have the prefix " + prefixes[0] + ", and this run has " + resolver.Prefix +
			": correct them, or --annotation-prefix"
	}
	return route
}

// KeepRoute is NewRoute for a run. It returns nil for a route that is out of scope or of no interest.
func KeepRoute(scope *config.Scope, object metav1.Object) *Route {
	if !scope.Covers(object) {
		return nil
	}
	route := NewRoute(scope.Resolver, object)
	switch {
	case route.Annotated(), route.Names(selector.Placeholder), route.OtherPrefix != "":
		return route
	case route.Kind == selector.Ingress && scope.Bridges && scope.FiltersRoutes():
		// A run with a filter may remove leftover bridges only if it has seen their Ingress pass that filter.
		return FormerIngress(route.Namespace, route.Name)
	default:
		return nil
	}
}

// FormerIngress stands for an Ingress that is gone or not annotated.
func FormerIngress(namespace, name string) *Route {
	return &Route{Route: selector.Route{Kind: selector.Ingress, Namespace: namespace, Name: name}}
}

// Retired reports whether nothing is to be selected for the route any more.
func (r *Route) Retired() bool { return r.Deleting || !r.Annotated() }

// LooksOutside reports whether the scope's lists leave out a namespace that the route may depend on.
func (r *Route) LooksOutside(scope *config.Scope) bool {
	return len(r.Foreign) > 0 && len(scope.Namespaces) > 0
}

// Result describes the route without its slots.
func (r *Route) Result(outcome report.Outcome, reason string) report.Result {
	return report.Result{
		Kind:        r.Kind,
		Namespace:   r.Namespace,
		Name:        r.Name,
		Outcome:     outcome,
		Reason:      reason,
		Backends:    []report.Backend{},
		OtherPrefix: r.OtherPrefix != "",
	}
}

// compareRoutes orders the routes of one namespace.
func compareRoutes(a, b *Route) int {
	if order := cmp.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.Kind, b.Kind)
}
