package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pinned reports whether a pin overrides the slot's choice.
func (d SlotDecision) Pinned() bool { return d.Options.Pin != "" }

// pin overrides what has been resolved. The choice itself stays, so that a bridge
// is still right when the pin goes.
func (d *SlotDecision) pin(own string, catalog Catalog) {
	d.Want = d.naming(Backend{Name: d.Options.Pin})
	d.NoMatch = ""
	d.Unready = ""
	if fault := pinFault(d.Slot, own, d.Options.Pin, catalog); fault != "" {
		d.NoMatch = fmt.Sprintf("%s: it is pinned to Service %s, which %s: pin another, or unpin it", d.Slot.ID, d.Options.Pin, fault)
	} else {
		d.noteUnready(catalog[own], []*Service{catalog.Service(own, d.Options.Pin)})
	}
}

func pinFault(slot *Slot, namespace, name string, catalog Catalog) string {
	service := catalog.Service(namespace, name)
	if service == nil {
		return "does not exist"
	}
	if _, exposed := service.Port(slot.Port); !exposed {
		return "does not expose port " + slot.Port.String()
	}
	return ""
}

// PinKey is the key of the annotation that pins one slot.
func (r Resolver) PinKey(slotID string) string { return r.fullKey(optionNames[pin] + "-" + slotID) }

// PinKeys lists the keys of the route's pin annotations: all, or the one for a slot.
func (r Resolver) PinKeys(route *Route, slotID string) (keys []string) {
	for _, a := range route.annotations {
		pinsSlot := a.key == optionNames[pin]+"-"+slotID
		isPin := strings.HasPrefix(a.key, optionNames[pin])
		if pinsSlot || (slotID == "" && isPin) {
			keys = append(keys, r.fullKey(a.key))
		}
	}
	return keys
}

// Pins returns the annotations that pin a slot to a Service. An empty slotID means every
// slot that has a selector, and an empty service means the one that the slot names now.
// The keys carry the slots' numbers, so a path that is added later is not pinned, and
// one that moves is refused.
func (r Resolver) Pins(route *Route, catalog Catalog, slotID, service string) (map[string]string, error) {
	if !route.Annotated() {
		return nil, fmt.Errorf("it has no %s annotation, so its backends stay as they are written", r.fullKey("match-labels"))
	}
	decision := r.Decide(route, catalog, Observation{})
	if decision.Invalid != nil {
		return nil, decision.Invalid
	}
	pins := map[string]string{}
	ids := []string{}
	for i := range decision.Slots {
		d := &decision.Slots[i]
		name := service
		ids = append(ids, d.Slot.ID)
		if slotID != "" && slotID != d.Slot.ID {
			continue
		}
		if name == "" {
			stored := d.Owned(d.Slot.Backends)
			usesBridge := d.Bridge != "" && !d.Pinned()
			namesOneLocalService := len(stored) == 1 && stored[0].Namespace == "" && !usesBridge
			if !namesOneLocalService {
				return nil, fmt.Errorf("%s has a bridge, several backends or one in another namespace: name a Service with --to", d.Slot.ID)
			}
			name = stored[0].Name
		}
		if fault := pinFault(d.Slot, route.Namespace, name, catalog); fault != "" {
			return nil, fmt.Errorf("%s: Service %s %s: name another with --to", d.Slot.ID, name, fault)
		}
		pins[r.PinKey(d.Slot.ID)] = name
	}
	switch {
	case len(ids) == 0:
		return nil, errors.New("no slot has a selector")
	case slotID != "" && !slices.Contains(ids, slotID):
		return nil, fmt.Errorf("%q is not a slot with a selector: choose one of %s", slotID, strings.Join(ids, ", "))
	}
	return pins, nil
}
