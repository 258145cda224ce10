package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// The cel policies compare shapes only within these limits: the candidates and their labels
// over all groups of a request, and the labels of one Service.
const (
	maxCompared = 1024
	maxLabels   = 64
)

// choose gives each slot the proposal, or else what the rules make of it without a planned move.
func (a *admitter) choose() {
	a.compares = !a.classic && a.affordsShapes()
	a.readSlices()
	for _, g := range a.groups {
		if leader := leaderOf(g); leader != nil {
			a.chooseByHome(g, leader)
		}
	}
	for i := range a.slots {
		slot := &a.slots[i]
		proposed := a.proposedFor(slot)
		if slot.IsList {
			proposed = slot.List(proposed)
		}
		switch {
		case slot.Fault != "", slot.Pinned(), a.strays[slot.Slot] != "":
			slot.Chosen = nil
			slot.NoMatch = slot.Fault
		case proposed != nil:
			slot.Chosen = proposed
			slot.NoMatch = ""
		case slot.Bridge != "":
			// It is the binary that chooses what is behind a bridge.
			slot.Chosen = slot.Candidates[:1]
		case slot.IsList:
			slot.Chosen = slot.ReadyList(func(s *catalog.Service) bool { return a.joinsList(slot, s) })
		case slot.Options.Strategy != "":
			slot.Chosen = []*catalog.Service{a.chooseByStrategy(slot)}
		}
	}
}

// leaderOf returns nil unless admission chooses for the group by its home.
func leaderOf(g *selector.Group) *selector.Choice {
	leader := g.Leader()
	if leader == nil || leader.Options.Strategy != "" || leader.Bridge != "" {
		return nil
	}
	return leader
}

func (a *admitter) affordsShapes() bool {
	total := 0
	for _, g := range a.groups {
		leader := leaderOf(g)
		if leader == nil {
			continue
		}
		for _, service := range leader.Candidates {
			total += 1 + len(service.Labels)
			if len(service.Labels) > maxLabels || total > maxCompared {
				return false
			}
		}
	}
	return true
}

// chooseByHome chooses for a group with no strategy. Where it compares no shapes, it
// leaves any choice among several candidates to the binary.
func (a *admitter) chooseByHome(g *selector.Group, leader *selector.Choice) {
	if leader.Fault != "" {
		return
	}
	service := leader.Candidate(g.Service)
	switch {
	case a.compares:
		isReady := func(s *catalog.Service) bool { return a.countsAsReady(leader, s, service) }
		result := selector.Choose(selector.Input{Match: leader.Match, Service: g.Service, Home: g.Home, Ready: isReady})
		service = result.Service
		g.Home = result.Home
	case len(leader.Candidates) == 1:
		service = leader.Candidates[0]
	}
	for _, slot := range g.Slots {
		chosen := service
		switch {
		case g.IsCanary(slot):
			chosen = slot.Candidate(slot.Current())
		case service == nil && a.classic && g.Service == "" && !slot.Keeps:
			chosen = slot.Candidates[0]
		case service == nil && !a.compares && g.Service != "" && slot.Keeps:
			// The binary knows which is closest to home, and the name in a manifest may be old.
		case service == nil:
			chosen = writtenCandidate(slot)
		default:
			slot.Home = g.Home
		}
		if chosen == nil {
			slot.NoMatch = a.undecided(slot.Match)
		} else {
			slot.Chosen = []*catalog.Service{chosen}
		}
	}
}

// writtenCandidate returns the candidate that the request names in a slot, or nil.
func writtenCandidate(slot *selector.Choice) *catalog.Service {
	written := slot.Slot.Backends[0]
	if cmp.Or(written.Namespace, slot.Route.Namespace) != slot.From {
		return nil
	}
	return slot.Candidate(written.Name)
}

func (a *admitter) undecided(m *catalog.Match) string {
	if a.compares {
		return selector.NoFirstHome(m)
	}
	return fmt.Sprintf("%s matches %d Services, and none was chosen: write the name of one in the backend, or narrow the selector",
		m.Subject(), len(m.Candidates))
}

// chooseByStrategy keeps the Service in use if that will do, and else takes the strategy's choice among the ready candidates.
func (a *admitter) chooseByStrategy(slot *selector.Choice) *catalog.Service {
	own := slot.Candidate(slot.Current())
	var pool []*catalog.Service
	if a.looksAtReadiness(slot) && !a.stays(slot) {
		pool = catalog.Filter(slot.Candidates, func(s *catalog.Service) bool { return a.countsAsReady(slot, s, nil) })
	}
	switch {
	case len(pool) > 0:
	case own != nil && a.mayStay(slot):
		return own
	default:
		pool = slot.Candidates
	}
	preferred := pool
	if !a.classic {
		preferred = catalog.Prefer(catalog.Undrained(pool), pool)
	}
	best := slices.MinFunc(preferred, slot.ByStrategy)
	if slices.Contains(pool, own) && (slot.Options.Strategy == route.Sticky || slot.ByStrategy(best, own) == 0) {
		return own
	}
	return best
}

// mayStay is false for a stamp with no proposal on a slot with a strategy. A person asks in that way for the strategy to run again.
func (a *admitter) mayStay(slot *selector.Choice) bool {
	return !a.stamp.Advanced || a.stamp.Proposal != nil || slot.Options.Strategy == ""
}

// proposedFor returns the Services that the proposal gives a slot, or nil if it does not apply.
func (a *admitter) proposedFor(slot *selector.Choice) []*catalog.Service {
	entry, found := a.stamp.Proposal[slot.Slot.ID]
	takesProposal := slot.Options.Strategy != route.Unique && slot.Bridge == ""
	if !found || !takesProposal || entry.From != slot.Owned(slot.Stored).Names() {
		return nil
	}
	names := strings.Split(entry.To, ",")
	tooMany := len(names) > route.MaxBackends || (!slot.IsList && len(names) > 1)
	if tooMany || slices.ContainsFunc(names, func(name string) bool { return slot.Candidate(name) == nil }) {
		return nil
	}
	return catalog.Filter(slot.Candidates, func(s *catalog.Service) bool { return slices.Contains(names, s.Name) })
}

// accepted reports whether every slot ends up as the proposal says. Only then is the record that came with it true.
func (a *admitter) accepted() bool {
	return a.stamp.Proposal != nil && !slices.ContainsFunc(a.slots, func(slot selector.Choice) bool {
		entry, found := a.stamp.Proposal[slot.Slot.ID]
		return found && !slot.Pinned() && (len(slot.Chosen) == 0 || entry.To != slot.Owned(slot.Want).Names())
	})
}
