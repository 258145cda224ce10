package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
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
		Family:  discoveryv1.AddressType(shared(string(slice.AddressType))),
		Ports:   shared(ports),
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

// tally adds up the EndpointSlices of a Service that list one of its ports.
type tally struct {
	ready, starting int
	// changed is when one of its slices was last written, or else when the Service was made.
	changed time.Time
}

func (n *Namespace) tally(service *Service, want Port) tally {
	port, _ := service.Port(want)
	listed := "," + port.Name + ","
	total := tally{changed: service.Created}
	// A pod with two addresses is in a slice of each family.
	byFamily := map[discoveryv1.AddressType]int{}
	for _, e := range n.endpointsOf(service.Name) {
		if e.Changed > total.changed.Unix() {
			total.changed = time.Unix(e.Changed, 0)
		}
		if strings.Contains(e.Ports, listed) {
			byFamily[e.Family] += e.Ready
			total.ready = max(total.ready, byFamily[e.Family])
			total.starting += e.Starting
		}
	}
	return total
}

// readyEndpoints returns nil if that is unknown, or the Service is an external name.
func (n *Namespace) readyEndpoints(service *Service, port Port) *int {
	if n == nil || !n.knowsEndpoints || service.ExternalName != "" {
		return nil
	}
	return new(n.tally(service, port).ready)
}

// unready reports whether the Service is known to have no ready endpoint for the port.
func (n *Namespace) unready(service *Service, port Port) bool {
	return n.knowsEndpoints && service.ExternalName == "" && n.tally(service, port).ready == 0
}

// isReady reports whether a candidate is among those that the slot prefers. Gateways
// need not follow an external name, so for their routes that comes after the ready ones.
func (d *SlotDecision) isReady(service *Service) bool {
	if !d.Options.Ready {
		return true
	}
	if service.ExternalName != "" {
		return d.kind == Ingress
	}
	return !d.namespace.unready(service, d.Slot.Port)
}

// preferReady runs the strategy again over the ready candidates and, failing
// that, over the ones in use. If neither gives a choice, the one made stands.
func (d *SlotDecision) preferReady() {
	if !d.chooseAmong(filter(d.Candidates, d.isReady)) {
		d.chooseAmong(filter(d.Candidates, d.uses))
	}
}

func (d *SlotDecision) noteUnready(namespace *Namespace, backends []*Service) {
	if !d.Options.Ready {
		return
	}
	for _, service := range backends {
		if namespace.unready(service, d.Slot.Port) {
			d.Unready = fmt.Sprintf("%s: Service %s in namespace %s has no ready endpoint for port %s: check its pods and its targetPort",
				d.Slot.ID, service.Name, service.Namespace, d.Slot.Port)
			return
		}
	}
}

// readyBehind adds up the ready endpoints of a slot's backends, or returns nil if
// any are unknown.
func (c Catalog) readyBehind(own string, backends Backends, port Port) *int {
	total := 0
	for _, backend := range backends {
		if service := c.Named(own, backend); service != nil {
			count := c[service.Namespace].readyEndpoints(service, port)
			if count == nil {
				return nil
			}
			total += *count
		}
	}
	if c.lacks(own, backends) && total == 0 {
		return nil
	}
	return &total
}

// DueSince returns the earliest time from which the objects could have called for the
// slot's choice: when the last chosen Service was made or, if the slot looks at
// readiness, when the last of their endpoints or of its other candidates' changed.
// It is zero for a pin.
func (d *SlotDecision) DueSince() (since time.Time) {
	if d.Pinned() {
		return since
	}
	for _, service := range d.Chosen {
		if service.Created.After(since) {
			since = service.Created
		}
	}
	if !d.Options.Ready {
		return since
	}
	for _, service := range d.Candidates {
		for _, e := range d.namespace.endpointsOf(service.Name) {
			if e.Changed > since.Unix() {
				since = time.Unix(e.Changed, 0)
			}
		}
	}
	return since
}
