package selector

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// Decision says what the governed slots of a route should name.
type Decision struct {
	// Invalid is set if the annotations are wrong. There are no Slots then.
	Invalid *InvalidError
	Slots   []SlotDecision
	// OverLimit is the message that admission refuses the route with if its
	// lookups fetch too many Services, and is otherwise empty.
	OverLimit string

	// Record is what the route has to remember from now on. It is nil if the stored record will do.
	Record *Record
	// Noticed is what admission has moved by itself since the record was written, the latest first.
	Noticed []Move
	// Probed are the addresses whose probes could change the decision.
	Probed []netip.AddrPort
	// Expires is when time alone could change the decision, or zero.
	Expires time.Time

	// hasHistory is whether the route has one, which an empty one then has to replace.
	hasHistory bool
	// lastMoveFailed is whether the latest move in the history was sent, and not made.
	lastMoveFailed bool
}

// Stale reports whether a slot is to name something else.
func (d Decision) Stale() bool { return slices.ContainsFunc(d.Slots, SlotDecision.Stale) }

// AwaitsProbe reports whether a planned move waits for the first result of a probe.
func (d Decision) AwaitsProbe() bool {
	return slices.ContainsFunc(d.Slots, func(d SlotDecision) bool { return d.Hold.AwaitsProbe })
}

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
	for _, d := range r.Decide(route, nil, Observation{}).Slots {
		if d.From != route.Namespace && !slices.Contains(namespaces, d.From) {
			namespaces = append(namespaces, d.From)
		}
	}
	return namespaces
}

// Decide is the binary's choice for a stored route: which slots to rescue, which to
// move as planned, and which moves to hold. Admit is Kyverno's.
func (r Resolver) Decide(route *Route, catalog Catalog, seen Observation) Decision {
	return r.steer(&steering{Observation: seen, route: route}, catalog)
}

// Notice is a decision that moves nothing, and only brings the record up to date with
// what admission has done. It has no Slots.
func (r Resolver) Notice(route *Route, catalog Catalog, now time.Time) Decision {
	decision := r.steer(&steering{Observation: Observation{Now: now}, route: route, movesNothing: true}, catalog)
	decision.Slots = nil
	return decision
}

func (r Resolver) steer(s *steering, catalog Catalog) Decision {
	route := s.route
	if !route.Annotated() {
		return Decision{}
	}
	slots, invalid := r.validSlots(route, route)
	if invalid != nil {
		return Decision{Invalid: invalid}
	}
	for i := range slots {
		r.followBridge(&slots[i], route, catalog)
	}
	s.stored = parseState(route.record.State)
	r.findCandidates(r.newFinder(route, route, slots, s.stored), catalog)
	s.chooseAll(slots)

	decision := conclude(route, slots, catalog)
	decision.Noticed = s.noticedMoves()
	decision.Record = s.record(decision.Noticed)
	decision.lastMoveFailed = s.lastMoveFailed
	decision.Probed = s.probed
	decision.Expires = s.expires
	decision.hasHistory = route.record.History != ""
	return decision
}

// validSlots returns the slots that a selector or a pin governs, or the first fault.
func (r Resolver) validSlots(route, stored *Route) ([]SlotDecision, *InvalidError) {
	if invalid := r.validate(route); invalid != nil {
		return nil, invalid
	}
	slots := governed(route, stored)
	if invalid := r.validateSlots(route, slots, route.generated && stored == nil); invalid != nil {
		return nil, invalid
	}
	if message := r.moved(route, stored); message != "" {
		return nil, &InvalidError{message: message}
	}
	return slots, nil
}

// governed fills in what does not depend on any Service.
func governed(route, stored *Route) []SlotDecision {
	slots := make([]SlotDecision, 0, len(route.Slots))
	var options Options
	for i := range route.Slots {
		slot := &route.Slots[i]
		if settings := route.settings(slot); settings != options.settings {
			options = settings.options()
		}
		d := SlotDecision{Slot: slot, Options: options, Want: slot.Backends, kind: route.Kind}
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
			d.wasPinned = was[pin].key != ""
			d.keeps = options.Wait || options.settings.sameText(was)
			d.wasSpread = Strategy(strings.ToLower(trim(was[strategy].text))).spreads()
			d.spreadAsStored = d.wasSpread && before.refs == slot.refs
		}
		if route.Kind != Ingress {
			d.spreads = options.Strategy.spreads() && !d.Pinned()
			holdsOldList := d.spreadAsStored && len(slot.Backends) > 1
			d.shrinks = !d.spreads && (options.Strategy.spreads() || holdsOldList)
		} else if options.Selector != nil && (d.From != route.Namespace || options.Strategy == roundRobin) {
			d.Bridge = bridgeName(route, slot)
		}
		if d.Stored == nil {
			d.inUse = d.namesIn(route.Namespace, d.Owned(slot.Backends))
		} else {
			d.inUse = d.namesIn(route.Namespace, d.Owned(d.Stored))
		}
		// Most slots are like the one before, and hashing is what they would cost most.
		switch last := len(slots) - 1; {
		case !d.takesOne():
		case last >= 0 && slots[last].Slot.Port == slot.Port && slots[last].Options.settings == options.settings:
			d.key = slots[last].key
		default:
			d.key = d.groupKey()
		}
		slots = append(slots, d)
	}
	return slots
}

// conclude turns each slot's choice into what it is to name.
func conclude(route *Route, slots []SlotDecision, catalog Catalog) Decision {
	for i := range slots {
		d := &slots[i]
		switch {
		case d.Pinned():
			d.pin(route.Namespace, catalog)
		case d.NoMatch != "":
			d.keepStored()
		case d.stray == "":
			d.Want = d.backends(route)
			d.noteUnready(d.namespace, d.Chosen)
		}
	}
	return Decision{Slots: slots, OverLimit: overLimit(route, slots, catalog)}
}

// keepStored says what a slot without a match is to name.
func (d *SlotDecision) keepStored() {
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
