package selector

import "fmt"

// Health is whether the Services that a slot names can take its traffic. Each field
// says why not, for the first that cannot, and is otherwise empty.
type Health struct {
	// Dead is for a Service that is missing, or lacks the port.
	Dead string
	// Unready is for one that has no ready endpoint.
	Unready string
}

// Health looks at every reference that gets traffic, whether or not a selector
// governs it. It passes over other namespaces that the catalog cannot see into.
func (c Catalog) Health(route *Route, slot *Slot) (h Health) {
	for i, backend := range slot.Backends {
		service := c.Named(route.Namespace, backend)
		switch {
		case route.Kind != Ingress && backend.Weight == 0, slot.notServices&(1<<i) != 0, service == nil && backend.Namespace != "":
		case service == nil:
			return Health{Dead: fmt.Sprintf("Service %s does not exist", backend.Name)}
		// An external name needs no declared port, and an odd reference may have another.
		case service.ExternalName == "" && !backend.odd && !service.exposes(slot.Port):
			return Health{Dead: fmt.Sprintf("Service %s does not expose port %s", backend.Name, slot.Port)}
		case h.Unready == "" && c[service.Namespace].unready(service):
			h.Unready = fmt.Sprintf("Service %s has no ready endpoint", backend.Name)
		}
	}
	return h
}

func (s *Service) exposes(port Port) bool {
	_, found := s.Port(port)
	return found
}
