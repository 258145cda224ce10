// Package snapshot holds a namespace as it was at one time. Package source makes
// snapshots, and package plan reads them.
package snapshot

import (
	"cmp"
	"slices"
	"sync"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// Snapshot is a namespace at one time. It is never changed.
type Snapshot struct {
	// Routes are sorted by name and kind.
	Routes []*Route
	// Catalog holds the namespace's Services, and those of others that its routes look into.
	Catalog catalog.Catalog
	// Bridges are keyed by the name of their Ingress.
	Bridges map[string]bridge.Parts
	// Seen is the time, and what probes have found.
	Seen selector.Observation
	// Forbidden is set if a namespace that a route looks into may not be read. Any
	// tenant can bring that about, so the namespace just counts as not consenting.
	Forbidden error
	// These are set for a person who may not read the EndpointSlices of this namespace, or of one that
	// a route looks into. Either leaves readiness unknown. Only the first hides where bridges lead.
	LacksSlices, LacksForeignSlices error
}

// Contents collects the objects of one namespace, in any order.
type Contents struct {
	Routes       []*Route
	Services     []*catalog.Service
	BridgeSlices []*discoveryv1.EndpointSlice
	Consents     []*catalog.Consent
	Endpoints    []catalog.Endpoints
	LacksSlices  error
}

// Snapshot sorts and indexes the contents, which must not be changed afterwards.
func (c *Contents) Snapshot(namespace string) Snapshot {
	slices.SortFunc(c.Routes, compareRoutes)
	slices.SortFunc(c.BridgeSlices, func(a, b *discoveryv1.EndpointSlice) int { return cmp.Compare(a.Name, b.Name) })
	catalog := catalog.New(c.Services, c.Consents...)
	if c.LacksSlices == nil {
		catalog.SetEndpoints(namespace, c.Endpoints)
	}
	return Snapshot{
		Routes:      c.Routes,
		Catalog:     catalog,
		Bridges:     bridge.ByOwner(c.Services, c.BridgeSlices, sync.OnceValue(c.bridgeOwners)),
		LacksSlices: c.LacksSlices,
	}
}

// bridgeOwners maps the name of each bridge that an Ingress could have to the name of that Ingress.
func (c *Contents) bridgeOwners() map[string]string {
	owners := map[string]string{}
	for _, route := range c.Routes {
		for _, name := range route.BridgeNames() {
			owners[name] = route.Name
		}
	}
	return owners
}

// With returns the snapshot with the Services of other namespaces added. It takes over the given catalog.
func (s Snapshot) With(own string, others catalog.Catalog) Snapshot {
	others[own] = s.Catalog[own]
	s.Catalog = others
	return s
}

// Find returns the snapshot's route of the same kind and name, or nil.
func (s Snapshot) Find(like *Route) *Route {
	i, found := slices.BinarySearchFunc(s.Routes, like, compareRoutes)
	if !found {
		return nil
	}
	return s.Routes[i]
}
