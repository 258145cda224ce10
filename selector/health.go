package selector

import (
	"fmt"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Condition is what becomes of the traffic of a slot.
type Condition int

const (
	// Working is for a slot against which nothing is known.
	Working Condition = iota
	// Unready leads to a Service that has no ready endpoint.
	Unready
	// Broken has a reference to a Service that is missing, or lacks the port.
	Broken
	// Lost is for a slot with a selector that leads nowhere: the Service that
	// admission chose is gone, or its bridge is empty.
	Lost
)

// Health is the one verdict on whether the Services that a slot names can take its traffic.
type Health struct {
	Condition Condition
	// Reason names the first Service that cannot. It is empty for an emptied bridge.
	Reason string
}

// Dead reports whether requests fail, whatever any pod does.
func (h Health) Dead() bool { return h.Condition == Broken || h.Condition == Lost }

// HealthOf looks at every reference of a slot that gets traffic. The choice is the
// slot's, or nil if no selector governs it.
func HealthOf(services catalog.Catalog, r *route.Route, slot *route.Slot, c *Choice) Health {
	health := referenceHealth(services, r, slot)
	switch {
	case c == nil:
		return health
	case !c.Options.Ready && health.Condition == Unready:
		health = Health{}
	}
	switch {
	case c.Waiting() && slot.Backends[0].Name == route.Placeholder:
		// It has never had a Service, so it has lost none.
		if health.Dead() {
			return Health{}
		}
		return health
	case c.bridgeEmptied(), services.Lacks(r.Namespace, c.Owned(slot.Backends)), c.Waiting() && health.Dead():
		if !health.Dead() {
			health.Reason = ""
		}
		health.Condition = Lost
		return health
	case health.Condition == Working && c.OnBridge() && c.Options.Ready:
		if ready := ReadyEndpoints(services, r, slot, c); ready != nil && *ready == 0 {
			return Health{Unready, "no Service behind it has a ready endpoint"}
		}
	}
	return health
}

// referenceHealth passes over other namespaces that the catalog cannot see into.
func referenceHealth(services catalog.Catalog, r *route.Route, slot *route.Slot) Health {
	if slot.FilterNamesPlaceholder && services.Service(r.Namespace, route.Placeholder) == nil {
		return Health{Broken, "Service " + route.Placeholder + " does not exist"}
	}
	var health Health
	for i, backend := range slot.Backends {
		service := services.Named(r.Namespace, backend)
		outOfSight := service == nil && backend.Namespace != ""
		if !r.SendsToService(slot, i) || outOfSight {
			continue
		}
		if service == nil {
			return Health{Broken, fmt.Sprintf("Service %s does not exist", backend.Name)}
		}
		// An odd reference may have another port.
		if !backend.Odd && !service.Exposes(slot.Port) {
			return Health{Broken, fmt.Sprintf("Service %s does not expose port %s", backend.Name, slot.Port)}
		}
		if health.Condition == Working && !backend.Odd && services[service.Namespace].Unready(service, slot.Port) {
			health = Health{Unready, fmt.Sprintf("Service %s has no ready endpoint", backend.Name)}
		}
	}
	return health
}

// bridgeEmptied reports whether the slot depends on a bridge that leads nowhere.
func (c *Choice) bridgeEmptied() bool {
	if c.Bridge == "" || c.NoMatch == "" || c.Pinned() {
		return false
	}
	return !c.Waiting() || c.OnBridge()
}

// ReadyEndpoints adds up the ready endpoints that a slot leads to, or returns nil if
// that is unknown. The choice is the slot's, or nil if no selector governs it.
func ReadyEndpoints(services catalog.Catalog, r *route.Route, slot *route.Slot, c *Choice) *int {
	if c == nil {
		return services.ReadyBehind(r.Namespace, slot.Backends, slot.Port)
	}
	backends := c.Owned(slot.Backends)
	// A bridge's own endpoints are cluster IPs, which are always ready.
	if c.OnBridge() && len(c.Chosen) > 0 && !services.Lacks(r.Namespace, backends) {
		backends = nil
		for _, service := range c.Chosen {
			backends = append(backends, route.Backend{Name: service.Name, Namespace: service.Namespace})
		}
	}
	return services.ReadyBehind(r.Namespace, backends, slot.Port)
}
