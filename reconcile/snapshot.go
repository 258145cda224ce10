package reconcile

import (
	"cmp"
	"slices"
	"sync"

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
	endpoints   selector.Endpoints
)

func (s service) addTo(c *contents)     { c.services = append(c.services, s.Service) }
func (s bridgeSlice) addTo(c *contents) { c.bridgeSlices = append(c.bridgeSlices, s.EndpointSlice) }
func (s consent) addTo(c *contents)     { c.consents = append(c.consents, s.Consent) }

func (e endpoints) addTo(c *contents) { c.endpoints = append(c.endpoints, selector.Endpoints(e)) }

// sameEndpoints reports whether both are EndpointSlices that differ only in when they changed.
func sameEndpoints(a, b object) bool {
	before, wasSlice := a.(endpoints)
	after, isSlice := b.(endpoints)
	after.Changed = before.Changed
	return wasSlice && isSlice && before == after
}

// contents collects the objects of one namespace.
type contents struct {
	routes       []*route
	services     []*selector.Service
	bridgeSlices []*discoveryv1.EndpointSlice
	consents     []*selector.Consent
	endpoints    []selector.Endpoints
	// hasEndpoints is whether they were read, and lacksBridgeSlices whether those may not be.
	hasEndpoints, lacksBridgeSlices bool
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
	// These are as in contents.
	hasEndpoints, lacksBridgeSlices bool
}

func (c *contents) snapshot(namespace string) snapshot {
	slices.SortFunc(c.routes, compareRoutes)
	slices.SortFunc(c.bridgeSlices, func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.Name, b.Name) })
	s := snapshot{
		routes: c.routes, catalog: selector.NewCatalog(c.services, c.consents...), hasEndpoints: c.hasEndpoints, lacksBridgeSlices: c.lacksBridgeSlices,
		bridges: bridge.ByOwner(c.services, c.bridgeSlices, sync.OnceValue(c.bridgeOwners)),
	}
	if c.hasEndpoints {
		s.catalog.SetEndpoints(namespace, c.endpoints)
	}
	return s
}

// bridgeOwners gives, by the name of each bridge that an Ingress could have, the name of that Ingress.
func (c *contents) bridgeOwners() map[string]string {
	owners := map[string]string{}
	for _, route := range c.routes {
		for _, name := range route.BridgeNames() {
			owners[name] = route.Name
		}
	}
	return owners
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
