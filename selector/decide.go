package selector

import (
	"cmp"
	"fmt"
	"slices"
)

// Decision says what the governed slots of a route should name.
type Decision struct {
	// Invalid is set if the annotations are wrong. There are no Slots then.
	Invalid *InvalidError
	Slots   []SlotDecision
	// OverLimit is the message that admission refuses the route with if its
	// lookups fetch too many Services, and is otherwise empty.
	OverLimit string
}

// SlotDecision is the decision for one slot that has a selector.
type SlotDecision struct {
	Slot    *Slot
	Options Options
	// From is the namespace that the candidates are in.
	From string
	// Stored is what the slot names in the stored route, if anything.
	Stored Backends
	// Candidates are sorted by name.
	Candidates []*Service
	// Chosen are the candidates that the strategy picked. None means no match.
	Chosen []*Service
	// Want is what the slot names after admission.
	Want Backends
	// NoMatch gives the slot, selector, namespace, cause and cure if nothing
	// was chosen.
	NoMatch string
	// Bridge is the name of the Service through which the slot reaches the
	// chosen ones, if it cannot name them itself.
	Bridge string
	// Taken is whether a foreign Service has that name.
	Taken bool

	// keeps is whether the stored name stands in for a missing match.
	keeps bool
	// incumbent is the Service in use, as NAMESPACE/NAME.
	incumbent string
	// eligible counts what the strategy would pick if a rule had room for all.
	eligible int
}

// Stale reports whether admission would change what the slot names.
func (d SlotDecision) Stale() bool { return !slices.Equal(d.Slot.Backends, d.Want) }

// Waiting reports whether the slot has no match, and has asked to wait for one.
func (d SlotDecision) Waiting() bool { return d.NoMatch != "" && d.Options.Wait && !d.Taken }

// DependsOnRivals reports whether a Service that is not chosen can change which one is.
func (d SlotDecision) DependsOnRivals() bool { return d.Options.Strategy == onlyOne || d.Bridge != "" }

// Stale reports whether admission would change the route.
func (d Decision) Stale() bool { return slices.ContainsFunc(d.Slots, SlotDecision.Stale) }

// Foreign lists the other namespaces that deciding on the route looks into.
func (r Resolver) Foreign(route *Route) (namespaces []string) {
	if route.Kind == Ingress && !r.Bridges || !route.sets(otherNamespace) {
		return nil
	}
	for _, d := range r.Decide(route, nil).Slots {
		if d.From != route.Namespace && !slices.Contains(namespaces, d.From) {
			namespaces = append(namespaces, d.From)
		}
	}
	return namespaces
}

// Decide evaluates a stored route as admission would if it were written again
// unchanged.
func (r Resolver) Decide(route *Route, catalog Catalog) Decision {
	return r.decide(route, route, catalog)
}

func (r Resolver) decide(route, stored *Route, catalog Catalog) Decision {
	if invalid := r.validate(route); invalid != nil {
		return Decision{Invalid: invalid}
	}
	slots := governed(route, stored)
	if invalid := r.validateSlots(slots, route.generated && stored == nil); invalid != nil {
		return Decision{Invalid: invalid}
	}
	finder := finder{map[search][]*Service{}, map[query]answer{}}
	for i := range slots {
		r.resolve(&slots[i], route, catalog, finder)
	}
	return Decision{Slots: slots, OverLimit: overLimit(route, slots, catalog)}
}

// governed fills in what does not depend on any Service.
func governed(route, stored *Route) (slots []SlotDecision) {
	var options Options
	for i := range route.Slots {
		slot := &route.Slots[i]
		if settings := route.settings(slot); settings != options.settings {
			options = settings.options()
		}
		d := SlotDecision{Slot: slot, Options: options, Want: slot.Backends}
		if slot.fixed != "" || d.Options.Selector == nil {
			continue
		}
		d.From = cmp.Or(d.Options.Namespace, route.Namespace)
		if before := stored.predecessor(slot, i); before != nil && before.fixed == "" {
			d.Stored = before.Backends
			d.keeps = d.Options.Wait || d.Options.settings.sameText(stored.settings(before))
		}
		if route.Kind == Ingress && (d.From != route.Namespace || d.Options.Strategy == roundRobin) {
			d.Bridge = bridgeName(route, slot)
		} else if d.Options.Strategy == sticky && len(d.Stored) > 0 {
			d.incumbent = cmp.Or(d.Stored[0].Namespace, route.Namespace) + "/" + d.Stored[0].Name
		}
		slots = append(slots, d)
	}
	return slots
}

func (r Resolver) resolve(d *SlotDecision, route *Route, catalog Catalog, finder finder) {
	namespace, consents := catalog.reach(route.Namespace, d.From)
	found := finder.find(d, namespace)
	d.Candidates = found.candidates
	if d.Bridge != "" {
		r.findBridge(d, route, catalog)
	}
	var cause string
	switch {
	case d.Taken:
		cause = fmt.Sprintf("needs the bridge %s, and another Service has that name: delete it, or rename the Ingress", d.Bridge)
	case !consents:
		cause = fmt.Sprintf("has no consent: ask for %s to be listed in that namespace's annotation %s", route.Namespace, r.consentKey())
	case len(d.Candidates) == 0:
		cause = r.noCandidate(d, found.closest)
	default:
		cause = d.choose()
	}
	if cause == "" {
		d.Want = d.backends(route)
		return
	}
	d.NoMatch = d.subject() + " " + cause
	if d.keeps && !slices.Equal(d.Stored.uniform(), d.Want.uniform()) {
		d.Want = d.Stored.uniform()
	}
	if d.Taken && d.Want[0].Name == d.Bridge {
		d.Want = Backends{{Name: d.Bridge + takenSuffix}}
	}
}

// backends returns the references that lead to the chosen Services.
func (d *SlotDecision) backends(route *Route) Backends {
	if route.Kind == Ingress {
		return Backends{{Name: cmp.Or(d.Bridge, d.Chosen[0].Name)}}
	}
	backends := make(Backends, len(d.Chosen))
	for i, service := range d.Chosen {
		if backends[i] = (Backend{Name: service.Name, Weight: 1}); d.From != route.Namespace {
			backends[i].Namespace = d.From
		}
	}
	switch {
	case d.Options.Strategy == weighted:
		for i, share := range d.Options.shares(d.Chosen) {
			backends[i].Weight = share
		}
	case d.Options.Strategy != roundRobin && len(d.Slot.Backends) == 1:
		backends[0].Weight = d.Slot.Backends[0].Weight
	}
	return backends
}

// subject opens every message about a slot's Services.
func (d *SlotDecision) subject() string {
	return fmt.Sprintf(`%s: selector "%s" in namespace %s`, d.Slot.ID, d.Options.SelectorText(), d.From)
}
