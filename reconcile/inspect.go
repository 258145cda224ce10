package reconcile

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// Inspection is one route and the Services that it may use.
type Inspection struct {
	Route   *selector.Route
	Catalog selector.Catalog
	// Result is how a client-side dry run would end for it.
	Result Result
}

// Inspect reads one route, annotated or not. It writes nothing, and reads no
// namespace but its own and those that it looks into.
func (r *Reconciler) Inspect(ctx context.Context, kind selector.Kind, namespace, name string) (Inspection, error) {
	object := kube.TypeOf(kind).New()
	err := r.client.Get(ctx, kube.Ref{Resource: kube.TypeOf(kind).Resource, Namespace: namespace, Name: name}, object)
	// A missing object has a status of its own, and a missing kind does not.
	if apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err) && kind == selector.HTTPRoute {
		err = kube.ErrNoGatewayAPI
	}
	if err != nil {
		return Inspection{}, err
	}
	route := newRoute(r.options.Resolver, object)
	snapshot, err := r.newRefresher().refresh(ctx, route, 0)
	if err != nil {
		return Inspection{}, err
	}
	result := route.result(Skipped, "it has no "+r.options.Prefix+"/backend-match-labels annotation")
	if route.Annotated() {
		result = new(newPlan(&r.options, route, snapshot)).result()
	}
	return Inspection{&route.Route, snapshot.catalog, result}, nil
}
