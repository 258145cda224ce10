package selector

import (
	"cmp"
	"slices"
)

const (
	// maxReads is how many Services admission reads EndpointSlices for in one request.
	maxReads = 16
	// maxRanked is how many candidates admission can afford to sort. Of more, it reads only the first.
	maxRanked = 128
)

// admitter chooses as the policies do. A slot gets the proposal, else its stored
// Service if that will do, else the strategy's choice among the ready candidates.
// Each step has a variable of the same name in policy/source.
type admitter struct {
	stamped
	flavor Flavor
	// read holds the Services whose EndpointSlices admission reads.
	read []*Service
}

// readyQuery is everything that a slot's choice among ready candidates depends on.
type readyQuery struct {
	query
	strategy Strategy
	weights  string
}

func (d *SlotDecision) readyQuery() readyQuery {
	return readyQuery{d.query(), d.Options.Strategy, d.Options.settings[weights].text}
}

func (r Resolver) chooseAtAdmission(slots []SlotDecision, stamp stamped) {
	a := admitter{stamped: stamp, flavor: r.Flavor}
	a.readSlices(slots)
	for i := range slots {
		d := &slots[i]
		switch {
		case len(d.Chosen) == 0, d.Pinned(), d.Bridge != "":
		case d.spreads:
			a.chooseList(d)
		default:
			a.chooseOne(d)
		}
	}
}

// contested reports whether readiness can change what admission makes of a slot.
func (a *admitter) contested(d *SlotDecision) bool {
	looks := d.Options.Ready && d.Options.Strategy != onlyOne && d.Bridge == "" && !d.Pinned()
	return looks && a.flavor != Classic && len(d.Candidates) > 1 && a.proposedFor(d) == nil
}

// readSlices spends the reads on the Services in use first, and then on the other
// candidates of the slots that cannot stay.
func (a *admitter) readSlices(slots []SlotDecision) {
	var contested []*SlotDecision
	for i := range slots {
		if a.contested(&slots[i]) {
			contested = append(contested, &slots[i])
		}
	}
	for _, d := range contested {
		for _, name := range d.inUse {
			a.addRead(d.candidate(name))
		}
	}
	var ranked []readyQuery
	firstReads := admitter{stamped: a.stamped, read: a.read}
	for _, d := range contested {
		if firstReads.settled(d) || len(ranked) == maxReads || slices.Contains(ranked, d.readyQuery()) {
			continue
		}
		ranked = append(ranked, d.readyQuery())
		for _, service := range d.ranked() {
			a.addRead(service)
		}
	}
}

func (a *admitter) addRead(service *Service) {
	if service != nil && len(a.read) < maxReads && !slices.Contains(a.read, service) {
		a.read = append(a.read, service)
	}
}

// ranked returns the candidates in the order in which the strategy would take them.
func (d *SlotDecision) ranked() []*Service {
	if len(d.Candidates) > maxRanked {
		return []*Service{d.best(d.Candidates)}
	}
	return slices.SortedStableFunc(slices.Values(d.Candidates), d.Options.Strategy.compare)
}

// knows reports whether admission can tell if the Service is ready.
func (a *admitter) knows(service *Service) bool {
	return service.ExternalName != "" || slices.Contains(a.read, service)
}

// mayStay is false for someone else's stamp on a slot with a strategy. An older
// binary, or a person, asks in that way for the strategy to run again.
func (a *admitter) mayStay(d *SlotDecision) bool { return !a.byOthers || d.Options.Strategy == "" }

// settled reports whether a slot stays whatever its other candidates are. A Service
// in use that could not be read is not left.
func (a *admitter) settled(d *SlotDecision) bool {
	own := d.current()
	if d.spreads || own == nil || !a.mayStay(d) {
		return false
	}
	return !a.knows(own) || d.isReady(own)
}

func (a *admitter) chooseOne(d *SlotDecision) {
	if d.chooseAmong(a.proposedFor(d)) {
		return
	}
	var ready []*Service
	if a.contested(d) && !a.settled(d) {
		ready = filter(d.Candidates, func(s *Service) bool { return a.knows(s) && d.isReady(s) })
	}
	own := d.current()
	switch {
	case len(ready) > 0:
		d.chooseAmong(ready)
	case own != nil && a.mayStay(d):
		d.chooseAmong([]*Service{own})
	}
}

func (a *admitter) chooseList(d *SlotDecision) {
	if d.chooseAmong(a.proposedFor(d)) || !a.contested(d) {
		return
	}
	readyOrAsStored := func(s *Service) bool {
		if a.knows(s) {
			return d.isReady(s)
		}
		return d.uses(s)
	}
	if !d.chooseAmong(filter(d.Candidates, readyOrAsStored)) {
		d.chooseAmong(filter(d.Candidates, d.uses))
	}
}

// findStrays notes the new slots that name a Service of their own, as a canary tool's
// do. Rewriting such a slot in silence would take that Service's traffic away.
func findStrays(route *Route, slots []SlotDecision, catalog Catalog) {
	var lookedUp []string
	for i := range slots {
		d := &slots[i]
		for _, name := range d.suspects(route.Namespace) {
			if len(lookedUp) < maxReads && !slices.Contains(lookedUp, name) {
				lookedUp = append(lookedUp, name)
			}
			// A name past the limit on lookups counts as existing.
			if !slices.Contains(lookedUp, name) || catalog.Service(route.Namespace, name) != nil {
				d.stray = cmp.Or(d.stray, name)
			}
		}
	}
}

// suspects lists the names in a new slot that admission would replace, and that could be a Service's.
func (d *SlotDecision) suspects(own string) (names []string) {
	underPlainSelector := d.Options.settings[matchLabels].key == optionNames[matchLabels]
	if d.Stored != nil || d.Pinned() || len(d.Chosen) == 0 || !underPlainSelector {
		return nil
	}
	for _, backend := range d.Owned(d.Slot.Backends) {
		isCandidate := d.From == own && d.candidate(backend.Name) != nil
		isOurs := backend.Name == Placeholder || (d.Bridge != "" && isBridgeName(backend.Name))
		if backend.Namespace == "" && couldNameService(backend.Name) && !isCandidate && !isOurs {
			names = append(names, backend.Name)
		}
	}
	return names
}
