package selector

import (
	"fmt"
	"slices"
	"strings"
	"time"

	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
)

// maxReadinessChecks is how many candidates admission reads EndpointSlices for.
const maxReadinessChecks = 16

// Endpoints is what a decision needs of an EndpointSlice.
type Endpoints struct {
	Service string
	Family  discoveryv1.AddressType
	// Ready counts the endpoints whose readiness is true or unset.
	Ready int
	// Changed is when the slice was last written, in Unix seconds.
	Changed int64
}

// FromEndpointSlice finds the slice's Service by its label, since a slice made by hand has no owner.
func FromEndpointSlice(slice *discoveryv1.EndpointSlice) Endpoints {
	endpoints := Endpoints{Service: slice.Labels[discoveryv1.LabelServiceName], Family: slice.AddressType}
	endpoints.Changed = slice.CreationTimestamp.Unix()
	for _, fields := range slice.ManagedFields {
		if fields.Time != nil {
			endpoints.Changed = max(endpoints.Changed, fields.Time.Unix())
		}
	}
	for _, endpoint := range slice.Endpoints {
		if ptr.Deref(endpoint.Conditions.Ready, true) {
			endpoints.Ready++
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
	// A pod with two addresses is in two slices.
	ready := map[string]int{}
	byFamily := map[Endpoints]int{}
	c[namespace].changed = map[string]int64{}
	for _, e := range all {
		c[namespace].changed[e.Service] = max(c[namespace].changed[e.Service], e.Changed)
		key := Endpoints{Service: e.Service, Family: e.Family}
		byFamily[key] += e.Ready
		ready[e.Service] = max(ready[e.Service], byFamily[key])
	}
	c[namespace].ready = ready
}

// DueSince returns the earliest time from which the objects could have called for the
// slot's choice: when the last chosen Service was made or, if the slot asks for
// readiness, when the last of their endpoints or of its other candidates' changed.
// It is zero for a pin.
func (c Catalog) DueSince(d *SlotDecision) (since time.Time) {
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
		if changed := c[service.Namespace].changed[service.Name]; changed > since.Unix() {
			since = time.Unix(changed, 0)
		}
	}
	return since
}

// readyEndpoints returns nil if that is unknown, or the Service is an external name.
func (n *Namespace) readyEndpoints(service *Service) *int {
	if n == nil || n.ready == nil || service.ExternalName != "" {
		return nil
	}
	return new(n.ready[service.Name])
}

// readyBehind adds up the ready endpoints of a slot's backends, or returns nil if
// any are unknown.
func (c Catalog) readyBehind(own string, backends Backends) *int {
	total := 0
	for _, backend := range backends {
		if service := c.Named(own, backend); service != nil {
			count := c[service.Namespace].readyEndpoints(service)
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

func (n *Namespace) unready(service *Service) bool {
	return n.ready != nil && n.ready[service.Name] == 0 && service.ExternalName == ""
}

// AsksReadiness reports whether deciding on the route may need EndpointSlices.
func (r *Route) AsksReadiness() bool {
	return slices.ContainsFunc(r.annotations, func(a annotation) bool {
		return strings.HasPrefix(a.key, optionNames[matchEndpoints]) && strings.EqualFold(trim(a.text), "ready")
	})
}

// preferReady runs the strategy again over the ready candidates and, failing
// that, over the ones in use. If neither gives a choice, the one made stands.
func (d *SlotDecision) preferReady(namespace *Namespace) {
	if namespace.ready == nil {
		return
	}
	notInUse := func(s *Service) bool { return !slices.Contains(d.inUse, d.From+"/"+s.Name) }
	for _, drop := range []func(*Service) bool{namespace.unready, notInUse} {
		if pool := slices.DeleteFunc(slices.Clone(d.Candidates), drop); len(pool) > 0 && d.choose(pool) == "" {
			break
		}
	}
	d.noteUnready(namespace, d.Chosen)
}

func (d *SlotDecision) noteUnready(namespace *Namespace, backends []*Service) {
	if i := slices.IndexFunc(backends, namespace.unready); i >= 0 {
		d.Unready = fmt.Sprintf("%s: Service %s in namespace %s has no ready endpoint: check its pods",
			d.Slot.ID, backends[i].Name, backends[i].Namespace)
	}
}
