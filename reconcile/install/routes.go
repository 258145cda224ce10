package install

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// sampleSize is how many annotated routes of a kind are enough to go by.
const sampleSize = 200

// FromRoutes infers the prefix, the kinds and bridges from the annotated routes that
// the user may list in the namespaces, or in all if there are none. The most common
// prefix wins. It returns ErrNotFound if it sees no such route.
func (r *Reader) FromRoutes(ctx context.Context, namespaces []string) (config.Settings, error) {
	counts := map[string]int{}
	byPrefix := map[string]config.Settings{}
	for _, kind := range route.AllKinds() {
		for _, namespace := range (config.Settings{Namespaces: namespaces}).Lists() {
			r.sample(ctx, kind, namespace, func(prefix string, route route.Route) {
				counts[prefix]++
				settings := byPrefix[prefix]
				settings.Prefix = prefix
				settings.GatewayRoutes = append(settings.GatewayRoutes, kind)
				settings.GatewayRoutes = settings.GatewayKinds()
				settings.Bridges = settings.Bridges || slices.ContainsFunc(route.BridgeNames(), route.Names)
				byPrefix[prefix] = settings
			})
		}
	}
	if len(counts) == 0 {
		return config.Settings{}, ErrNotFound
	}
	return byPrefix[commonestPrefix(counts)], nil
}

// commonestPrefix settles a tie for the default prefix, or else for the first by name.
func commonestPrefix(counts map[string]int) string {
	best := route.DefaultPrefix
	for _, prefix := range slices.Sorted(maps.Keys(counts)) {
		if counts[prefix] > counts[best] {
			best = prefix
		}
	}
	return best
}

// sample calls see for each prefix of each annotated route, and cancels the list once it has seen enough.
func (r *Reader) sample(ctx context.Context, kind route.Kind, namespace string, see func(prefix string, route route.Route)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	seen := 0
	// A list that fails adds nothing to the sample. A command that needs it will report the same error.
	_, _ = r.Client.ListRoutes(ctx, kind, namespace, "", func(object kube.Object) (keep bool) {
		for _, prefix := range hint.Prefixes(object.GetAnnotations()) {
			see(prefix, route.Config{Prefix: prefix}.FromObject(object))
			seen++
		}
		if seen >= sampleSize {
			stop()
		}
		return false
	})
}

// MayList is false if the user is forbidden to list the Ingresses of a namespace, or for "" of all.
func (r *Reader) MayList(ctx context.Context, namespace string) bool {
	const matchesNothing = config.Program + "-matches-nothing"
	_, err := kube.GetJSON[struct{}](ctx, r.Client, kube.Ref{Resource: kube.Ingresses, Namespace: namespace}, matchesNothing)
	return !apierrors.IsForbidden(err)
}
