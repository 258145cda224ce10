package hint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// namesPlaceholder reports whether one of the backends gets traffic under that name.
func namesPlaceholder(r *route.Route, backends route.Backends) bool {
	return slices.ContainsFunc(backends, func(b route.Backend) bool {
		getsTraffic := r.Kind == route.Ingress || b.Weight > 0
		return getsTraffic && b.Name == route.Placeholder && b.Namespace == ""
	})
}

// Unselected returns the slots that name the placeholder though no selector will replace it and no such Service
// exists, and the reason for the first. The route need not be annotated. The miss is the FirstMiss of its annotations.
func Unselected(r *route.Route, decision selector.Decision, services catalog.Catalog, miss string) (slots []*route.Slot, reason string) {
	placeholderIsMissing := r.Names(route.Placeholder) && services.Service(r.Namespace, route.Placeholder) == nil
	if decision.Invalid != nil || !placeholderIsMissing {
		return nil, ""
	}
	for i := range r.Slots {
		slot := &r.Slots[i]
		owned := 0
		if choice := decision.For(slot.ID); choice != nil {
			owned = len(choice.Owned(slot.Backends))
		}
		if slot.FilterNamesPlaceholder || namesPlaceholder(r, slot.Backends[owned:]) {
			slots = append(slots, slot)
		}
	}
	if len(slots) == 0 {
		return nil, ""
	}
	if slots[0].FilterNamesPlaceholder {
		const inFilter = "%s: a filter names %s, which does not exist: write a Service's name, since selectors do not apply to filters"
		return slots, fmt.Sprintf(inFilter, slots[0].ID, route.Placeholder)
	}
	cure := cmp.Or(miss, "write a Service's name, or a selector in "+r.Config.Key("match-labels"))
	return slots, fmt.Sprintf("%s: it names %s, which does not exist, and has no selector: %s", slots[0].ID, route.Placeholder, cure)
}
