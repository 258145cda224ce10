package reconcile

import (
	"log/slog"
	"slices"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// DryRun says who is asked, in place of a write, whether a repair would work.
type DryRun string

const (
	// DryRunNone makes real writes.
	DryRunNone DryRun = ""
	// DryRunServer sends each stamp through admission without storing it.
	DryRunServer DryRun = "server"
	// DryRunClient sends no stamp.
	DryRunClient DryRun = "client"
)

// Options configure a Reconciler.
type Options struct {
	selector.Resolver
	Scope
	// GatewayRoutes has the run cover these kinds too. HTTPRoutes is short for
	// having that kind among them.
	GatewayRoutes []selector.Kind
	HTTPRoutes    bool
	DryRun        DryRun
	// Concurrency is the number of repairs in flight. Zero starts with 5, goes up
	// to 20 once the policy has shown itself in force, and paces the stamps.
	Concurrency int
	// MaxPatches caps the repairs of a pass, or of a minute of watching. Zero means no cap.
	MaxPatches int
	// Timeout bounds a pass and, while watching, each attempt at a route. Zero means no bound.
	Timeout time.Duration
	// Log may be nil.
	Log *slog.Logger
	// Progress, if set, is called as a pass finishes the routes that need a request.
	Progress func(done, total int)
}

func (o *Options) kinds() []selector.Kind { return selector.KindsWith(o.HTTPRoutes, o.GatewayRoutes) }

// keepRoute returns nil for a route that is out of scope or of no interest.
func (o *Options) keepRoute(object kube.Object) *route {
	if !o.covers(object) {
		return nil
	}
	switch kept := newRoute(o.Resolver, object); {
	case kept.Annotated(), kept.Names(selector.Placeholder), kept.otherPrefix != "":
		return kept
	// Only having seen it tells such a run that its bridges are in scope.
	case kept.Kind == selector.Ingress && o.Bridges && o.filtersRoutes():
		return formerIngress(kept.Namespace, kept.Name)
	default:
		return nil
	}
}

// Scope narrows a run. The zero Scope covers the cluster.
type Scope struct {
	Namespaces []string
	Excluded   []string
	// Labels is a label selector for routes.
	Labels       string
	IngressClass string
}

// KyvernoSkips reports whether Kyverno, as installed by default, ignores a namespace.
func KyvernoSkips(namespace string) bool {
	return slices.Contains([]string{"kube-system", "kube-public", "kube-node-lease", "kyverno"}, namespace)
}

// listed returns the namespaces that have lists of their own, where "" stands for all.
func (s *Scope) listed() []string {
	if len(s.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return slices.Compact(slices.Sorted(slices.Values(s.Namespaces)))
}

// covers applies the parts of the scope that a list does not.
func (s *Scope) covers(route kube.Object) bool {
	if ingress, ok := route.(*networkingv1.Ingress); ok && s.IngressClass != "" &&
		s.IngressClass != ptr.Deref(ingress.Spec.IngressClassName, ingress.Annotations["kubernetes.io/ingress.class"]) {
		return false
	}
	return !slices.Contains(s.Excluded, route.GetNamespace())
}

// filtersRoutes reports whether the scope leaves out some routes of a namespace that it covers.
func (s *Scope) filtersRoutes() bool { return s.Labels != "" || s.IngressClass != "" }

// readsOutsideScope reports whether the run's own lists leave out what the route depends on.
func (s *Scope) readsOutsideScope(route *route) bool {
	return len(route.foreign) > 0 && len(s.Namespaces) > 0
}

func (s *Scope) skips(namespace string) bool {
	return slices.Contains(s.Excluded, namespace) || KyvernoSkips(namespace) && !slices.Contains(s.Namespaces, namespace)
}
