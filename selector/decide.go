package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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

// SlotDecision is the decision for one slot that has a selector or a pin.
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
	// was chosen, or the pinned Service is of no use.
	NoMatch string
	// Unready says which backend has no ready endpoint, if the slot asks for one.
	Unready string
	// Bridge is the name of the Service through which the slot reaches the
	// chosen ones, if it cannot name them itself.
	Bridge string
	// Taken is whether a foreign Service has that name.
	Taken bool

	// keeps is whether the stored name stands in for a missing match.
	keeps bool
	// inUse are the Services that get the slot's traffic now, as NAMESPACE/NAME.
	inUse []string
	// spreads is whether admission writes a rule's whole list of references, and
	// shrinks whether it cuts the list to one. Otherwise it changes only the first name.
	spreads, shrinks bool
	// spreadAsStored is whether the list is as such a strategy stored it.
	spreadAsStored bool
	// eligible counts what the strategy would pick if a rule had room for all.
	eligible int
}

// Stale reports whether admission would change what the slot names.
func (d SlotDecision) Stale() bool { return !slices.Equal(d.Slot.Backends, d.Want) }

// Waiting reports whether the slot has no match, and has asked to wait for one.
func (d SlotDecision) Waiting() bool {
	return d.NoMatch != "" && d.Options.Wait && !d.Taken && !d.Pinned()
}

// Ambiguous reports whether the slot has several candidates, and nothing to say which.
func (d SlotDecision) Ambiguous() bool {
	return d.Options.Strategy == "" && len(d.Candidates) > 1 && !d.Pinned()
}

// Owned returns those of a slot's backends that admission chooses. The rest of a
// rule's references are its author's.
func (d SlotDecision) Owned(backends Backends) Backends {
	if d.spreads {
		return backends
	}
	return backends[:min(1, len(backends))]
}

// DependsOnRivals reports whether a Service that is not chosen can change which one is.
func (d SlotDecision) DependsOnRivals() bool {
	return (d.Options.Strategy == onlyOne || d.Options.Ready || d.Bridge != "") && !d.Pinned()
}

// Stale reports whether admission would change the route.
func (d Decision) Stale() bool { return slices.ContainsFunc(d.Slots, SlotDecision.Stale) }

// For returns the decision for the slot with that ID, or nil if no selector or pin governs it.
func (d Decision) For(slotID string) *SlotDecision {
	for i := range d.Slots {
		if d.Slots[i].Slot.ID == slotID {
			return &d.Slots[i]
		}
	}
	return nil
}

// Foreign lists the other namespaces that deciding on the route looks into.
func (r Resolver) Foreign(route *Route) (namespaces []string) {
	canLeaveNamespace := route.Kind != Ingress || r.Bridges
	if !canLeaveNamespace || !route.sets(otherNamespace) {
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
// unchanged. One that is not annotated has no slot to decide on.
func (r Resolver) Decide(route *Route, catalog Catalog) Decision {
	if !route.Annotated() {
		return Decision{}
	}
	return r.decide(route, route, catalog)
}

func (r Resolver) decide(route, stored *Route, catalog Catalog) Decision {
	if invalid := r.validate(route); invalid != nil {
		return Decision{Invalid: invalid}
	}
	slots := governed(route, stored)
	if invalid := r.validateSlots(route, slots, route.generated && stored == nil); invalid != nil {
		return Decision{Invalid: invalid}
	}
	if message := r.moved(route, stored); message != "" {
		return Decision{Invalid: &InvalidError{message: message}}
	}
	finder := finder{map[search][]*Service{}, map[query]answer{}}
	for i := range slots {
		if slots[i].Options.Selector != nil {
			r.resolve(&slots[i], route, catalog, finder)
		}
		if slots[i].Pinned() {
			slots[i].pin(route.Namespace, catalog)
		}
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
		leftAlone := options.Selector == nil && !d.Pinned()
		if slot.fixed != "" || leftAlone {
			continue
		}
		d.From = cmp.Or(options.Namespace, route.Namespace)
		if before := stored.predecessor(route, i); before != nil && before.fixed == "" {
			was := options.settings
			if stored != route {
				was = stored.settings(before)
			}
			d.Stored = before.Backends
			d.keeps = options.Wait || options.settings.sameText(was)
			d.spreadAsStored = Strategy(strings.ToLower(trim(was[strategy].text))).spreads() && before.refs == slot.refs
		}
		if route.Kind != Ingress {
			d.spreads = options.Strategy.spreads() && !d.Pinned()
			wasSpread := d.spreadAsStored && len(slot.Backends) > 1
			d.shrinks = !d.spreads && (options.Strategy.spreads() || wasSpread)
		} else if options.Selector != nil && (d.From != route.Namespace || options.Strategy == roundRobin) {
			d.Bridge = bridgeName(route, slot)
		}
		if d.Bridge == "" && (options.Strategy == sticky || options.Ready) {
			for _, backend := range d.Owned(d.Stored) {
				d.inUse = append(d.inUse, cmp.Or(backend.Namespace, route.Namespace)+"/"+backend.Name)
			}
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
		cause = d.choose(d.Candidates)
	}
	if cause == "" {
		if d.Options.Ready {
			d.preferReady(namespace)
		}
		d.Want = d.backends(route)
		return
	}
	d.NoMatch = d.subject() + " " + cause
	switch {
	case !d.keeps:
	case !d.spreads:
		d.Want = d.naming(d.Stored[0])
	case !slices.Equal(d.Stored.uniform(), d.Want.uniform()):
		d.Want = d.Stored.uniform()
	}
	if d.Taken && d.Want[0].Name == d.Bridge {
		d.Want = Backends{{Name: d.Bridge + takenSuffix}}
	}
}

// backends returns the references that lead to the chosen Services.
func (d *SlotDecision) backends(route *Route) Backends {
	if d.Bridge != "" {
		return d.naming(Backend{Name: d.Bridge})
	}
	namespace := ""
	if d.From != route.Namespace {
		namespace = d.From
	}
	if !d.spreads {
		return d.naming(Backend{Name: d.Chosen[0].Name, Namespace: namespace})
	}
	backends := make(Backends, len(d.Chosen))
	for i, service := range d.Chosen {
		backends[i] = Backend{Name: service.Name, Namespace: namespace, Weight: 1}
	}
	if d.Options.Strategy == weighted {
		for i, share := range d.Options.shares(d.Chosen) {
			backends[i].Weight = share
		}
	}
	return backends
}

// subject opens every message about a slot's Services.
func (d *SlotDecision) subject() string {
	return fmt.Sprintf(`%s: selector "%s" in namespace %s`, d.Slot.ID, d.Options.SelectorText(), d.From)
}
