package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// site is a namespace that has annotated routes of a kind.
type site struct {
	// route is the first of those routes.
	route kube.Object
	// verdict is set once the dry runs in the namespace have been made.
	verdict
}

// sites returns those of a kind, sorted by namespace, and the error of the first list
// that failed. It also records in the doctor which prefixes the routes use.
func (d *doctor) sites(ctx context.Context, kind route.Kind) ([]site, error) {
	first := map[string]kube.Object{}
	visit := func(object kube.Object) {
		if object.GetDeletionTimestamp() != nil {
			return
		}
		route := d.FromObject(object)
		if !route.Annotated() {
			d.noteOtherPrefixes(object)
			return
		}
		if first[object.GetNamespace()] == nil {
			first[object.GetNamespace()] = object.DeepCopyObject().(kube.Object)
		}
	}
	var firstErr error
	for _, namespace := range orAll(d.Namespaces) {
		err := d.eachRoute(ctx, kind, namespace, visit)
		firstErr = cmp.Or(firstErr, err)
	}
	var sites []site
	for _, namespace := range slices.Sorted(maps.Keys(first)) {
		sites = append(sites, site{route: first[namespace]})
	}
	return sites, firstErr
}

// eachRoute streams a list, and keeps none of it.
func (d *doctor) eachRoute(ctx context.Context, kind route.Kind, namespace string, visit func(kube.Object)) error {
	routes := kube.Source[bool]{
		Ref: kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace},
		New: kind.New,
		Keep: func(route kube.Object) bool {
			visit(route)
			return false
		},
	}
	_, _, err := routes.List(ctx, d.client)
	return err
}
