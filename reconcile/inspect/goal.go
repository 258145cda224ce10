package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Goal is what someone waits for: each slot is on ready Services, and has none to move to.
type Goal struct {
	// Slot limits it to one slot, unless it is empty.
	Slot string
	// From names a Service that no slot may be on, unless it is empty.
	From string
	// To is what the Services must match that selectors and pins have chosen, unless it is nil.
	To labels.Selector
}

// Unmet says what keeps the first slot from the goal, or is empty. The catalog must know the endpoints.
func (g Goal) Unmet(r *route.Route, decision selector.Decision, services catalog.Catalog) string {
	for i := range r.Slots {
		slot := &r.Slots[i]
		passedOver := slot.Fixed != "" || (g.Slot != "" && g.Slot != slot.ID)
		if passedOver {
			continue
		}
		d := decision.For(slot.ID)
		if reason := cmp.Or(g.pendingMove(d), g.wrongService(r, slot, d, services)); reason != "" {
			return reason
		}
	}
	return ""
}

// pendingMove takes nil for a slot that has no selector.
func (g Goal) pendingMove(d *selector.Choice) string {
	switch {
	case d == nil:
		return ""
	case d.NoMatch != "":
		return d.NoMatch
	case d.Stale():
		return fmt.Sprintf("%s: no run has moved it from %s to %s yet", d.Slot.ID, d.Slot.Backends, d.Want)
	case d.Pinned() && !d.OnBridge():
		return ""
	case d.Held():
		return d.Hold.Reason
	}
	next := d.Next
	if !d.TakesOne() {
		next = g.awaitedMember(d)
	}
	if next == nil {
		return ""
	}
	return fmt.Sprintf("%s: it is to move to %s, which is not ready yet", d.Slot.ID, next.Name)
}

// awaitedMember returns a candidate that joins the slot's list once it is ready, or nil.
// The Service that is being retired leaves the list by not being ready, and is not waited for.
func (g Goal) awaitedMember(d *selector.Choice) *catalog.Service {
	for _, service := range d.Candidates {
		hasNoWeight := d.EntryOf(service) < 0
		couldJoin := service.Name != g.From && !hasNoWeight && !slices.Contains(d.Chosen, service)
		if couldJoin && d.Namespace.Unready(service, d.Slot.Port) {
			return service
		}
	}
	return nil
}

func (g Goal) wrongService(r *route.Route, slot *route.Slot, d *selector.Choice, services catalog.Catalog) string {
	for _, backend := range destinations(r, slot, d) {
		service := services.Named(r.Namespace, backend)
		isChosen := d != nil && (d.Bridge != "" || slices.Contains(d.Owned(slot.Backends), backend))
		fault := ""
		switch {
		case backend.Name == g.From:
			fault = whyItStays(d, isChosen)
		case service == nil && backend.Namespace != "" && !isChosen:
			// Its author's reference leads into a namespace that is not read.
		case service == nil:
			fault = "which does not exist"
		case service.Deleting:
			fault = "which is being deleted"
		case !backend.Odd && !service.Exposes(slot.Port):
			fault = "which does not expose port " + slot.Port.String()
		case !backend.Odd && services[service.Namespace].Unready(service, slot.Port):
			fault = "which has no ready endpoint"
		case isChosen && g.To != nil && !g.To.Matches(labelSet(service)):
			fault = "which does not match " + g.To.String()
		}
		if fault != "" {
			return fmt.Sprintf("%s: it is on %s, %s", slot.ID, backend.Name, fault)
		}
	}
	return ""
}

func whyItStays(d *selector.Choice, isChosen bool) string {
	switch {
	case !isChosen:
		return "which no selector replaces"
	case d.Pinned():
		return "to which it is pinned"
	case d.AlsoMatches() != nil:
		return "and " + d.AlsoMatches().Name + " is no successor of that: to follow the newest match, set backend-strategy: newest"
	default:
		return "and no other Service is preferred to that"
	}
}

// destinations returns the Services that get a slot's traffic. For a bridge, those are the ones behind it.
func destinations(r *route.Route, slot *route.Slot, d *selector.Choice) (backends route.Backends) {
	if d != nil && d.OnBridge() {
		for _, service := range d.Chosen {
			backends = append(backends, route.Backend{Name: service.Name, Namespace: service.Namespace})
		}
		return backends
	}
	for i, backend := range slot.Backends {
		if r.SendsToService(slot, i) {
			backends = append(backends, backend)
		}
	}
	return backends
}

func labelSet(s *catalog.Service) labels.Set {
	set := labels.Set{}
	for _, label := range s.Labels {
		set[label.Key] = label.Value
	}
	return set
}
