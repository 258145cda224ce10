package bridge

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// Parts are the stored objects of one Ingress's bridges.
type Parts struct {
	Services []*corev1.Service
	Slices   []*discoveryv1.EndpointSlice
}

// ByOwner groups the parts of one namespace's bridges by the name of their Ingress.
// A part that has lost its owner, as in a restore, is looked up in claims, which
// maps the name of a bridge to that of the Ingress that could have it.
func ByOwner(services []*catalog.Service, slices []*discoveryv1.EndpointSlice, claims func() map[string]string) map[string]Parts {
	owners := map[string]Parts{}
	for _, service := range services {
		if service.Bridge == nil {
			continue
		}
		owner := catalog.BridgeOwner(service.Bridge)
		if len(service.Bridge.OwnerReferences) == 0 {
			owner = claims()[service.Name]
		}
		if owner == "" {
			continue
		}
		parts := owners[owner]
		parts.Services = append(parts.Services, service.Bridge)
		owners[owner] = parts
	}
	for _, slice := range slices {
		owner := catalog.BridgeOwner(slice)
		if owner == "" {
			// A slice that no Ingress claims is filed under its own name, and so gets removed.
			// Otherwise a deletion that orphans it would keep an address without consent.
			bridgeName := slice.Labels[discoveryv1.LabelServiceName]
			owner = cmp.Or(claims()[bridgeName], slice.Name)
		}
		parts := owners[owner]
		parts.Slices = append(parts.Slices, slice)
		owners[owner] = parts
	}
	return owners
}
