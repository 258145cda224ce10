package reconcile

import (
	"cmp"
	"slices"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/selector"
)

// object is what is kept of one object of an input.
type object interface{ addTo(*contents) }

type (
	service     struct{ *selector.Service }
	bridgeSlice struct{ *discoveryv1.EndpointSlice }
	consent     struct{ *selector.Consent }
)

func (s service) addTo(c *contents)     { c.services = append(c.services, s.Service) }
func (s bridgeSlice) addTo(c *contents) { c.bridgeSlices = append(c.bridgeSlices, s.EndpointSlice) }
func (s consent) addTo(c *contents)     { c.consents = append(c.consents, s.Consent) }

// contents collects the objects of one namespace.
type contents struct {
	routes       []*route
	services     []*selector.Service
	bridgeSlices []*discoveryv1.EndpointSlice
	consents     []*selector.Consent
}

func (c *contents) add(objects map[string]object) {
	for _, o := range objects {
		o.addTo(c)
	}
}

// snapshot is a namespace at one time, as plans read it. It is never changed.
type snapshot struct {
	// routes are sorted by name and kind.
	routes []*route
	// catalog holds the namespace's Services, and those of others that its routes look into.
	catalog selector.Catalog
	// bridges are keyed by the name of their Ingress.
	bridges map[string]bridge.Parts
	// forbidden is set if a run with -n may not read where a route looks, which
	// any tenant can bring about. That namespace counts as not consenting.
	forbidden error
}

func (c *contents) snapshot() snapshot {
	slices.SortFunc(c.routes, compareRoutes)
	slices.SortFunc(c.bridgeSlices, func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.Name, b.Name) })
	return snapshot{routes: c.routes, catalog: selector.NewCatalog(c.services, c.consents...), bridges: bridge.ByOwner(c.services, c.bridgeSlices)}
}

// with returns the snapshot with the Services of other namespaces added.
func (s snapshot) with(own string, others selector.Catalog) snapshot {
	others[own] = s.catalog[own]
	s.catalog = others
	return s
}

// route returns the route of that kind and name, or nil.
func (s snapshot) route(like *route) *route {
	if i, found := slices.BinarySearchFunc(s.routes, like, compareRoutes); found {
		return s.routes[i]
	}
	return nil
}
