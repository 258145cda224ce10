package selector

import (
	"fmt"
	"slices"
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

// Health looks at every reference of a slot that gets traffic. The decision is the
// slot's, or nil if no selector governs it.
func (c Catalog) Health(route *Route, slot *Slot, d *SlotDecision) Health {
	health := c.referenceHealth(route, slot)
	switch {
	case d == nil:
		return health
	case !d.Options.Ready && health.Condition == Unready:
		health = Health{}
	}
	switch {
	case d.Waiting() && slot.Backends[0].Name == Placeholder:
		// It has never had a Service, so it has lost none.
		if health.Dead() {
			return Health{}
		}
		return health
	case d.bridgeEmptied(), c.lacks(route.Namespace, d.Owned(slot.Backends)), d.Waiting() && health.Dead():
		if !health.Dead() {
			health.Reason = ""
		}
		health.Condition = Lost
		return health
	case health.Condition == Working && d.onBridge() && d.Options.Ready:
		if ready := c.ReadyEndpoints(route, slot, d); ready != nil && *ready == 0 {
			return Health{Unready, "no Service behind it has a ready endpoint"}
		}
	}
	return health
}

// referenceHealth passes over other namespaces that the catalog cannot see into.
func (c Catalog) referenceHealth(route *Route, slot *Slot) Health {
	if slot.filterNamesPlaceholder && c.Service(route.Namespace, Placeholder) == nil {
		return Health{Broken, "Service " + Placeholder + " does not exist"}
	}
	var health Health
	for i, backend := range slot.Backends {
		service := c.Named(route.Namespace, backend)
		outOfSight := service == nil && backend.Namespace != ""
		if !route.sendsToService(slot, i) || outOfSight {
			continue
		}
		if service == nil {
			return Health{Broken, fmt.Sprintf("Service %s does not exist", backend.Name)}
		}
		// An odd reference may have another port.
		if !backend.odd && !service.exposes(slot.Port) {
			return Health{Broken, fmt.Sprintf("Service %s does not expose port %s", backend.Name, slot.Port)}
		}
		if health.Condition == Working && !backend.odd && c[service.Namespace].unready(service, slot.Port) {
			health = Health{Unready, fmt.Sprintf("Service %s has no ready endpoint", backend.Name)}
		}
	}
	return health
}

// sendsToService reports whether one of a slot's references is to a Service, and gets traffic.
func (r *Route) sendsToService(slot *Slot, position int) bool {
	getsTraffic := r.Kind == Ingress || slot.Backends[position].Weight > 0
	return getsTraffic && slot.notServices&(1<<position) == 0
}

// lacks reports whether one of the backends names no Service that the route may use.
func (c Catalog) lacks(own string, backends Backends) bool {
	return slices.ContainsFunc(backends, func(b Backend) bool { return c.Named(own, b) == nil })
}

// onBridge reports whether the slot names its bridge.
func (d *SlotDecision) onBridge() bool { return d.Slot.Backends[0].Name == d.Bridge }

// bridgeEmptied reports whether the slot depends on a bridge that leads nowhere.
func (d *SlotDecision) bridgeEmptied() bool {
	if d.Bridge == "" || d.NoMatch == "" || d.Pinned() {
		return false
	}
	return !d.Waiting() || d.onBridge()
}

// ReadyEndpoints adds up the ready endpoints that a slot leads to, or returns nil if
// that is unknown. The decision is the slot's, or nil if no selector governs it.
func (c Catalog) ReadyEndpoints(route *Route, slot *Slot, d *SlotDecision) *int {
	if d == nil {
		return c.readyBehind(route.Namespace, slot.Backends, slot.Port)
	}
	backends := d.Owned(slot.Backends)
	// A bridge's own endpoints are cluster IPs, which are always ready.
	if d.onBridge() && len(d.Chosen) > 0 && !c.lacks(route.Namespace, backends) {
		backends = nil
		for _, service := range d.Chosen {
			backends = append(backends, Backend{Name: service.Name, Namespace: service.Namespace})
		}
	}
	return c.readyBehind(route.Namespace, backends, slot.Port)
}

func (s *Service) exposes(port Port) bool {
	_, found := s.Port(port)
	return found
}
