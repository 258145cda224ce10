package reconcile

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

// route is a stored route in scope. One that is not annotated names the placeholder,
// has our keys under another prefix, or stands for the bridges that it has left behind.
type route struct {
	selector.Route
	uid        types.UID
	version    string
	generation int64
	deleting   bool
	// foreign lists the other namespaces that it looks into.
	foreign []string
	// otherPrefix says so if the route has selectors, but only under another prefix.
	otherPrefix string
}

func newRoute(resolver selector.Resolver, object metav1.Object) *route {
	kept := &route{Route: resolver.FromObject(object), uid: object.GetUID(), version: object.GetResourceVersion(), generation: object.GetGeneration(), deleting: object.GetDeletionTimestamp() != nil}
	kept.foreign = resolver.Foreign(&kept.Route)
	if !kept.Annotated() && !kept.deleting {
		if prefixes := selector.Prefixes(object.GetAnnotations()); len(prefixes) > 0 {
			kept.otherPrefix = "its annotations have the prefix " + prefixes[0] + ", and this run has " + resolver.Prefix + ": correct them, or --annotation-prefix"
		}
	}
	return kept
}

// formerIngress stands for one that is gone or not annotated.
func formerIngress(namespace, name string) *route {
	return &route{Route: selector.Route{Kind: selector.Ingress, Namespace: namespace, Name: name}}
}

func (r *route) addTo(c *contents) { c.routes = append(c.routes, r) }

func (r *route) key() queue.Key {
	return queue.Key{Namespace: r.Namespace, Kind: string(r.Kind), Name: r.Name}
}

// retired reports whether nothing is to be selected for the route any more.
func (r *route) retired() bool { return r.deleting || !r.Annotated() }

// result describes the route without its slots.
func (r *route) result(outcome Outcome, reason string) Result {
	return Result{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, Outcome: outcome, Reason: reason, Backends: []Backend{}, OtherPrefix: r.otherPrefix != ""}
}

// compareRoutes orders the routes of one namespace.
func compareRoutes(a, b *route) int {
	if order := cmp.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.Kind, b.Kind)
}
