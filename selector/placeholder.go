package selector

import (
	"fmt"
	"slices"
)

// Placeholder is the name that manifests give a backend which is to be selected.
const Placeholder = "placeholder"

// namesPlaceholder reports whether the slot sends traffic to that name.
func (r *Route) namesPlaceholder(slot *Slot) bool {
	return slices.ContainsFunc(slot.Backends, func(b Backend) bool {
		return b.Name == Placeholder && b.Namespace == "" && (r.Kind == Ingress || b.Weight > 0)
	})
}

// Unselected returns the slots that name the placeholder though no selector will
// replace it and no such Service exists, and the reason for the first. The route
// need not be annotated.
func (r Resolver) Unselected(route *Route, decision Decision, catalog Catalog) (slots []*Slot, reason string) {
	if decision.Invalid != nil || !route.Names(Placeholder) || catalog.Service(route.Namespace, Placeholder) != nil {
		return nil, ""
	}
	for i := range route.Slots {
		if slot := &route.Slots[i]; route.namesPlaceholder(slot) && !slices.ContainsFunc(decision.Slots, func(d SlotDecision) bool { return d.Slot == slot }) {
			slots = append(slots, slot)
		}
	}
	if len(slots) == 0 {
		return nil, ""
	}
	cure := fmt.Sprintf("write a Service's name, or a selector in %s", r.fullKey("match-labels"))
	if route.nearMiss != nil {
		cure = route.nearMiss.String()
	}
	return slots, fmt.Sprintf("%s: it names %s, which does not exist, and has no selector: %s", slots[0].ID, Placeholder, cure)
}
