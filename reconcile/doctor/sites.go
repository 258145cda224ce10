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
	visit := func(object kube.Object) (keep bool) {
		switch route := d.FromObject(object); {
		case object.GetDeletionTimestamp() != nil:
		case !route.Annotated():
			d.noteOtherPrefixes(object)
		case first[route.Namespace] == nil:
			first[route.Namespace] = object
		}
		return false
	}
	var firstErr error
	for _, namespace := range d.Lists() {
		_, err := d.client.ListRoutes(ctx, kind, namespace, "", visit)
		firstErr = cmp.Or(firstErr, err)
	}
	var sites []site
	for _, namespace := range slices.Sorted(maps.Keys(first)) {
		sites = append(sites, site{route: first[namespace]})
	}
	return sites, firstErr
}
