package source

import (
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// item is what is kept of one object of an input.
type item interface{ addTo(*snapshot.Contents) }

type (
	routeItem       struct{ route *snapshot.Route }
	serviceItem     struct{ service *catalog.Service }
	bridgeSliceItem struct{ slice *discoveryv1.EndpointSlice }
	consentItem     struct{ consent *catalog.Consent }
	endpointsItem   catalog.Endpoints
)

func (i routeItem) addTo(c *snapshot.Contents)   { c.Routes = append(c.Routes, i.route) }
func (i serviceItem) addTo(c *snapshot.Contents) { c.Services = append(c.Services, i.service) }
func (i consentItem) addTo(c *snapshot.Contents) { c.Consents = append(c.Consents, i.consent) }

func (i bridgeSliceItem) addTo(c *snapshot.Contents) {
	c.BridgeSlices = append(c.BridgeSlices, i.slice)
}

func (i endpointsItem) addTo(c *snapshot.Contents) {
	c.Endpoints = append(c.Endpoints, catalog.Endpoints(i))
}

// sameReadiness reports whether both are EndpointSlices with the same counts, so that a
// pod which only takes another's place causes no new plan, and does not count as growth.
func sameReadiness(a, b item) bool {
	before, wasSlice := a.(endpointsItem)
	after, isSlice := b.(endpointsItem)
	after.Changed = before.Changed
	return wasSlice && isSlice && before == after
}
