package admit

import (
	"slices"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	// maxReads is how many Services admission reads EndpointSlices for in one request.
	maxReads = 16
	// maxRanked is how many candidates admission can afford to sort. Of more, it reads only the first.
	maxRanked = 128
)

// looksAtReadiness reports whether readiness can change what admission makes of a slot.
// With no strategy, the leader stands for its whole group.
func (a *admitter) looksAtReadiness(slot *selector.Choice) bool {
	switch {
	case a.classic, !slot.Options.Ready, len(slot.Candidates) < 2, slot.Bridge != "", slot.Pinned():
		return false
	case slot.Options.Strategy == "":
		return a.compares && a.groupOf(slot).Leader() == slot
	default:
		return slot.Options.Strategy != route.Unique && a.proposedFor(slot) == nil
	}
}

func (a *admitter) groupOf(slot *selector.Choice) *selector.Group {
	return a.groups[slices.IndexFunc(a.groups, func(g *selector.Group) bool { return g.Line.Group == slot.Group })]
}

// inUse names the Services from which the choice for a slot starts.
func (a *admitter) inUse(slot *selector.Choice) []string {
	if slot.Options.Strategy == "" {
		return []string{a.groupOf(slot).Service}
	}
	return slot.InUse
}

// readSlices spends the reads on the Services in use first, and then on the other candidates of the slots that cannot stay.
func (a *admitter) readSlices() {
	var looking []*selector.Choice
	for i := range a.slots {
		if slot := &a.slots[i]; a.looksAtReadiness(slot) {
			looking = append(looking, slot)
			for _, name := range a.inUse(slot) {
				a.addRead(slot.Candidate(name))
			}
		}
	}
	// query is everything that a slot's choice among ready candidates depends on.
	type query struct {
		from, selector, name, weights string
		strategy                      route.Strategy
		port                          route.Port
	}
	var searched []query
	for _, slot := range slices.DeleteFunc(looking, a.stays) {
		o := slot.Options
		q := query{slot.From, o.SelectorText(), o.Name, o.WeightsText(), o.Strategy, slot.Slot.Port}
		if len(searched) == maxReads || slices.Contains(searched, q) {
			continue
		}
		searched = append(searched, q)
		ranked := slices.SortedStableFunc(slices.Values(slot.Candidates), slot.ByStrategy)
		if len(ranked) > maxRanked {
			ranked = ranked[:1]
		}
		for _, service := range ranked {
			a.addRead(service)
		}
	}
}

func (a *admitter) addRead(service *catalog.Service) {
	if service != nil && len(a.read) < maxReads && !slices.Contains(a.read, service) {
		a.read = append(a.read, service)
	}
}

// knows reports whether admission can tell if the Service is ready.
func (a *admitter) knows(service *catalog.Service) bool {
	return service.ExternalName != "" || slices.Contains(a.read, service)
}

// countsAsReady takes a Service that was not read as not ready, except that the one in use, which may be nil, is not left.
func (a *admitter) countsAsReady(slot *selector.Choice, service, inUse *catalog.Service) bool {
	if a.knows(service) || !slot.Options.Ready {
		return slot.IsReady(service)
	}
	return service == inUse
}

// stays reports whether a slot keeps its Service whatever its other candidates are.
func (a *admitter) stays(slot *selector.Choice) bool {
	names := a.inUse(slot)
	if slot.IsList || len(names) == 0 || !a.mayStay(slot) {
		return false
	}
	own := slot.Candidate(names[0])
	return own != nil && a.countsAsReady(slot, own, own)
}

// joinsList leaves a Service that was not read as it is stored, in the list or out of it.
func (a *admitter) joinsList(slot *selector.Choice, service *catalog.Service) bool {
	if !a.looksAtReadiness(slot) {
		return true
	}
	return a.countsAsReady(slot, service, nil) || (!a.knows(service) && slot.Uses(service))
}
