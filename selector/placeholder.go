package selector

import (
	"fmt"
	"slices"
)

// Placeholder is the name that manifests give a backend which is to be selected.
const Placeholder = "placeholder"

// namesPlaceholder reports whether one of the backends gets traffic under that name.
func (r *Route) namesPlaceholder(backends Backends) bool {
	return slices.ContainsFunc(backends, func(b Backend) bool {
		getsTraffic := r.Kind == Ingress || b.Weight > 0
		return getsTraffic && b.Name == Placeholder && b.Namespace == ""
	})
}

// Unselected returns the slots that name the placeholder though no selector will
// replace it and no such Service exists, and the reason for the first. The route
// need not be annotated.
func (r Resolver) Unselected(route *Route, decision Decision, catalog Catalog) (slots []*Slot, reason string) {
	placeholderIsMissing := route.Names(Placeholder) && catalog.Service(route.Namespace, Placeholder) == nil
	if decision.Invalid != nil || !placeholderIsMissing {
		return nil, ""
	}
	for i := range route.Slots {
		slot := &route.Slots[i]
		owned := 0
		if at := slices.IndexFunc(decision.Slots, func(d SlotDecision) bool { return d.Slot == slot }); at >= 0 {
			owned = len(decision.Slots[at].Owned(slot.Backends))
		}
		if slot.filterNamesPlaceholder || route.namesPlaceholder(slot.Backends[owned:]) {
			slots = append(slots, slot)
		}
	}
	if len(slots) == 0 {
		return nil, ""
	}
	if slots[0].filterNamesPlaceholder {
		const inFilter = "%s: a filter names %s, which does not exist: write a Service's name, since selectors do not apply to filters"
		return slots, fmt.Sprintf(inFilter, slots[0].ID, Placeholder)
	}
	cure := fmt.Sprintf("write a Service's name, or a selector in %s", r.fullKey("match-labels"))
	if route.nearMiss != nil {
		cure = route.nearMiss.String()
	}
	return slots, fmt.Sprintf("%s: it names %s, which does not exist, and has no selector: %s", slots[0].ID, Placeholder, cure)
}
