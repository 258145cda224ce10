package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Endpoints is what a decision needs of an EndpointSlice.
type Endpoints struct {
	Service string
	Family  discoveryv1.AddressType
	// Ports holds the name of each port between commas, as in ",http,metrics,".
	Ports string
	// Ready counts the endpoints that are ready and serving. Starting counts those of
	// the others that are not terminating.
	Ready, Starting int
	// Changed is when the slice was last written, in Unix seconds.
	Changed int64
}

// FromEndpointSlice finds the slice's Service by its label, since a slice made by hand has no owner.
func FromEndpointSlice(slice *discoveryv1.EndpointSlice) Endpoints {
	ports := ","
	for _, port := range slice.Ports {
		ports += ptr.Deref(port.Name, "") + ","
	}
	endpoints := Endpoints{
		Service: slice.Labels[discoveryv1.LabelServiceName],
		Family:  discoveryv1.AddressType(route.Intern(string(slice.AddressType))),
		Ports:   route.Intern(ports),
		Changed: slice.CreationTimestamp.Unix(),
	}
	for _, fields := range slice.ManagedFields {
		if fields.Time != nil {
			endpoints.Changed = max(endpoints.Changed, fields.Time.Unix())
		}
	}
	for _, endpoint := range slice.Endpoints {
		// With publishNotReadyAddresses, ready is always true and only serving tells.
		conditions := endpoint.Conditions
		if ptr.Deref(conditions.Ready, true) && ptr.Deref(conditions.Serving, true) {
			endpoints.Ready++
		} else if !ptr.Deref(conditions.Terminating, false) {
			endpoints.Starting++
		}
	}
	return endpoints
}

// SetEndpoints gives the catalog all EndpointSlices of a namespace. Until then,
// readiness there is unknown and changes no choice.
func (c Catalog) SetEndpoints(namespace string, all []Endpoints) {
	if c[namespace] == nil {
		return
	}
	c[namespace].endpoints = slices.SortedFunc(slices.Values(all), func(a, b Endpoints) int { return cmp.Compare(a.Service, b.Service) })
	c[namespace].knowsEndpoints = true
}

// EndpointsOf returns the EndpointSlices of one Service.
func (c Catalog) EndpointsOf(namespace, service string) []Endpoints {
	return c[namespace].endpointsOf(service)
}

func (n *Namespace) endpointsOf(service string) []Endpoints {
	if n == nil {
		return nil
	}
	start, _ := slices.BinarySearchFunc(n.endpoints, service, func(e Endpoints, name string) int { return cmp.Compare(e.Service, name) })
	end := start
	for end < len(n.endpoints) && n.endpoints[end].Service == service {
		end++
	}
	return n.endpoints[start:end]
}

// Tally adds up the EndpointSlices of a Service that list one of its ports.
type Tally struct {
	Ready, Starting int
	// Changed is when one of its slices was last written, or else when the Service was made.
	Changed time.Time
}

// Tally counts a Service's endpoints for a port.
func (n *Namespace) Tally(service *Service, want route.Port) Tally {
	port, _ := service.Port(want)
	listed := "," + port.Name + ","
	total := Tally{Changed: service.Created}
	// A pod with two addresses is in a slice of each family.
	byFamily := map[discoveryv1.AddressType]int{}
	for _, e := range n.endpointsOf(service.Name) {
		if e.Changed > total.Changed.Unix() {
			total.Changed = time.Unix(e.Changed, 0)
		}
		if strings.Contains(e.Ports, listed) {
			byFamily[e.Family] += e.Ready
			total.Ready = max(total.Ready, byFamily[e.Family])
			total.Starting += e.Starting
		}
	}
	return total
}

// ReadyEndpoints returns nil if that is unknown, or the Service is an external name.
func (n *Namespace) ReadyEndpoints(service *Service, port route.Port) *int {
	if n == nil || !n.knowsEndpoints || service.ExternalName != "" {
		return nil
	}
	return new(n.Tally(service, port).Ready)
}

// Unready reports whether the Service is known to have no ready endpoint for the port.
func (n *Namespace) Unready(service *Service, port route.Port) bool {
	return n.knowsEndpoints && service.ExternalName == "" && n.Tally(service, port).Ready == 0
}

// IsReady reports whether a candidate is among those that the slot prefers. Gateways
// need not follow an external name, so for their routes that comes after the ready ones.
func (m *Match) IsReady(service *Service) bool {
	if !m.Options.Ready {
		return true
	}
	if service.ExternalName != "" {
		return m.Route.Kind == route.Ingress
	}
	return !m.Namespace.Unready(service, m.Slot.Port)
}

// ReadyBehind adds up the ready endpoints of a slot's backends, or returns nil if
// any are unknown.
func (c Catalog) ReadyBehind(own string, backends route.Backends, port route.Port) *int {
	total := 0
	for _, backend := range backends {
		if service := c.Named(own, backend); service != nil {
			count := c[service.Namespace].ReadyEndpoints(service, port)
			if count == nil {
				return nil
			}
			total += *count
		}
	}
	if c.Lacks(own, backends) && total == 0 {
		return nil
	}
	return &total
}
