package source

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// Unchanged reports whether one Service, or its absence, is still as a catalog has it,
// and so are its EndpointSlices. It is false if the user may not get Services.
func (r *Refresher) Unchanged(ctx context.Context, services catalog.Catalog, namespace, name string) (bool, error) {
	known := services.Service(namespace, name)
	var service corev1.Service
	err := r.client.Get(ctx, kube.Ref{Resource: kube.Services, Namespace: namespace, Name: name}, &service)
	switch {
	case kube.Missing(err):
		return known == nil, nil
	case apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, ReadError{err}
	case known == nil || known.Version != service.ResourceVersion:
		return false, nil
	}

	source := r.inputs.Endpoints.in(namespace)
	source.Selector = discoveryv1.LabelServiceName + "=" + name
	before := services.EndpointsOf(namespace, name)
	// A second cache that agrees with ours will do, unless both could have yet to see the Service's first slice.
	source.AsCached = len(before) > 0
	items, _, err := source.List(ctx, r.client)
	if err != nil {
		return false, ReadError{err}
	}
	for _, now := range items[namespace] {
		if !slices.ContainsFunc(before, func(e catalog.Endpoints) bool { return sameReadiness(endpointsItem(e), now) }) {
			return false, nil
		}
	}
	return len(items[namespace]) == len(before), nil
}
