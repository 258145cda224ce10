package install

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// sampleSize is how many annotated routes of a kind are enough to go by.
const sampleSize = 200

// FromRoutes infers the prefix, the kinds and bridges from the annotated routes that
// the user may list in the namespaces, or in all if there are none. The most common
// prefix wins. It returns ErrNotFound if it sees no such route.
func (r *Reader) FromRoutes(ctx context.Context, namespaces []string) (config.Settings, error) {
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	counts, options := map[string]int{}, map[string]*config.Settings{}
	for _, kind := range selector.AllKinds() {
		for _, namespace := range namespaces {
			r.sample(ctx, kind, namespace, func(prefix string, route selector.Route) {
				if counts[prefix]++; options[prefix] == nil {
					options[prefix] = &config.Settings{Resolver: selector.Resolver{Prefix: prefix}}
				}
				o := options[prefix]
				o.GatewayRoutes = selector.KindsWith(append(o.GatewayRoutes, kind))[1:]
				o.Bridges = o.Bridges || slices.ContainsFunc(route.BridgeNames(), route.Names)
			})
		}
	}
	best := selector.DefaultPrefix
	for _, prefix := range slices.Sorted(maps.Keys(counts)) {
		if counts[prefix] > counts[best] {
			best = prefix
		}
	}
	if counts[best] == 0 {
		return config.Settings{}, ErrNotFound
	}
	return *options[best], nil
}

// sample sees nothing of a list that fails. Whoever needs that list will meet the same error.
func (r *Reader) sample(ctx context.Context, kind selector.Kind, namespace string, see func(prefix string, route selector.Route)) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	seen := 0
	_, _, _ = kube.Source[bool]{Ref: kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace}, New: kind.New, Keep: func(object kube.Object) bool {
		for _, prefix := range selector.Prefixes(object.GetAnnotations()) {
			see(prefix, selector.Resolver{Prefix: prefix}.FromObject(object))
			if seen++; seen == sampleSize {
				stop()
			}
		}
		return false
	}}.List(ctx, r.client)
}

// MayList is false if the user is forbidden to list the Ingresses of a namespace, or for "" of all.
func (r *Reader) MayList(ctx context.Context, namespace string) bool {
	_, err := kube.GetJSON[struct{}](ctx, r.client, kube.Ref{Resource: kube.Ingresses, Namespace: namespace}, name+"-matches-nothing")
	return !apierrors.IsForbidden(err)
}
