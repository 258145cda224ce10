package snapshot

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// maxStampBytes is more than any timestamp has.
const maxStampBytes = 40

// Route is a stored route in scope. One that is not annotated names the placeholder,
// has our keys under another prefix, or stands for the bridges that it has left behind.
type Route struct {
	route.Route
	UID      types.UID
	Version  string
	Deleting bool
	// HasDirectOwner is whether a direct write has left its field manager behind.
	HasDirectOwner bool
	// Foreign lists the other namespaces that it looks into.
	Foreign []string
	// OtherPrefix explains that the route has selectors, but only under another prefix.
	// It is empty for any other route.
	OtherPrefix string
	// NearMiss describes a misspelt annotation. It is looked for only if the route names the placeholder.
	NearMiss string
}

// NewRoute keeps the fields of an object that plans read.
func NewRoute(settings route.Config, object metav1.Object) *Route {
	r := &Route{
		Route:    settings.FromObject(object),
		UID:      object.GetUID(),
		Version:  object.GetResourceVersion(),
		Deleting: object.GetDeletionTimestamp() != nil,
	}
	r.HasDirectOwner = slices.ContainsFunc(object.GetManagedFields(), IsDirectOwner)
	// The stored timestamp can be any text, and only admission reads the proposal.
	r.Stamp = strings.Clone(r.Stamp[:min(len(r.Stamp), maxStampBytes)])
	r.Proposal = ""
	r.Foreign = r.Route.Foreign()
	if r.Names(route.Placeholder) {
		r.NearMiss = hint.FirstMiss(hint.NearMisses(settings, object.GetAnnotations()))
	}
	if r.Annotated() || r.Deleting {
		return r
	}
	if prefixes := hint.Prefixes(object.GetAnnotations()); len(prefixes) > 0 {
		r.OtherPrefix = "its annotations have the prefix " + prefixes[0] + ", and this run has " + settings.Prefix +
			": correct them, or --annotation-prefix"
	}
	return r
}

// IsDirectOwner reports whether an entry of managedFields is that of a direct write.
func IsDirectOwner(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == route.DirectManager }

// KeepRoute is NewRoute for a run. It returns nil for a route that is out of scope or of no interest.
func KeepRoute(scope *config.Scope, object metav1.Object) *Route {
	if !scope.Covers(object) {
		return nil
	}
	r := NewRoute(scope.Config, object)
	switch {
	case r.Annotated(), r.Names(route.Placeholder), r.OtherPrefix != "":
		return r
	case r.Kind == route.Ingress && scope.Bridges && scope.FiltersRoutes():
		// A run with a filter may remove leftover bridges only if it has seen their Ingress pass that filter.
		return FormerIngress(r.Namespace, r.Name)
	default:
		return nil
	}
}

// FormerIngress stands for an Ingress that is gone or not annotated.
func FormerIngress(namespace, name string) *Route {
	return &Route{Route: route.Route{Kind: route.Ingress, Namespace: namespace, Name: name}}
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
