package selector

import (
	"cmp"
	"slices"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// Group is the slots of a route that have the same selector and options, and so go to the same Service.
type Group struct {
	Slots []*Choice
	// Service names the group's Service, or is empty if it has none yet.
	Service string
	// Home and Line start as the route has them stored.
	Home record.Home
	Line record.Line
}

// Groups sorts the slots that take one Service into their groups.
func Groups(slots []Choice, state record.State, homes record.Homes) (groups []*Group) {
	for i := range slots {
		slot := &slots[i]
		if !slot.TakesOne() {
			continue
		}
		at := slices.IndexFunc(groups, func(g *Group) bool { return g.Line.Group == slot.Group })
		if at < 0 {
			at = len(groups)
			groups = append(groups, &Group{Home: homes.Of(slot.Group), Line: state.Of(slot.Group)})
		}
		groups[at].Slots = append(groups[at].Slots, slot)
	}
	for _, g := range groups {
		g.Service = g.findService()
	}
	return groups
}

// findService returns the recorded Service, unless the slots show that the group is on another.
func (g *Group) findService() string {
	recorded := g.Line.Service
	witnesses, besidePin := g.witnesses()
	// The slots that were on the recorded Service may be the pinned ones.
	if recorded != "" && besidePin {
		return recorded
	}
	var named []*catalog.Service
	for _, slot := range witnesses {
		service := slot.Candidate(slot.Current())
		if service == nil || service.Name == recorded {
			return recorded
		}
		named = append(named, service)
	}
	if len(named) == 0 {
		return recorded
	}
	// An edit may have renamed or removed all the slots but the canaries.
	if slot := witnesses[0]; slot.mayBeCanary() && (g.stillHas(slot.Candidate(recorded)) || slot.WasGiven(recorded)) {
		return recorded
	}
	// A canary's Service tends to have more labels, and to be newer.
	return slices.MinFunc(named, func(a, b *catalog.Service) int {
		return cmp.Or(cmp.Compare(len(a.Labels), len(b.Labels)), a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	}).Name
}

// stillHas is false for nil, and for a Service that has only the name of the home Service, having been made again.
func (g *Group) stillHas(service *catalog.Service) bool {
	return service != nil && (service.Name != g.Home.Service || g.Home.Is(service))
}

// witnesses returns the slots that can tell which Service the group is on: the stored ones that had
// no pin, or else those that have just lost theirs, or else the new ones.
func (g *Group) witnesses() (slots []*Choice, besidePin bool) {
	var stored, unpinned, added []*Choice
	hadPin := false
	for _, slot := range g.Slots {
		wasPinned := slot.WasPinned && slot.Bridge == ""
		hadPin = hadPin || wasPinned
		switch {
		case slot.Stored != nil && !wasPinned:
			stored = append(stored, slot)
		case slot.FollowsPin():
		case wasPinned:
			unpinned = append(unpinned, slot)
		default:
			added = append(added, slot)
		}
	}
	switch {
	case len(stored) > 0:
		return stored, hadPin
	case len(unpinned) > 0:
		return unpinned, false
	default:
		return added, hadPin
	}
}

// Leader returns the slot whose options count for the whole group: the first without a pin that looks
// at readiness, or else the first without a pin. It is nil if all are pinned.
func (g *Group) Leader() (leader *Choice) {
	for _, slot := range g.Slots {
		switch {
		case slot.FollowsPin():
		case slot.Options.Ready:
			return slot
		case leader == nil:
			leader = slot
		}
	}
	return leader
}

// IsCanary reports whether a slot was written with the name of another candidate than its group's.
// It keeps that Service, ready or not, while that is a candidate.
func (g *Group) IsCanary(slot *Choice) bool {
	return slot.mayBeCanary() && slot.Current() != g.Service && slot.Candidate(slot.Current()) != nil
}

func (c *Choice) mayBeCanary() bool {
	return c.Options.Strategy == "" && c.Bridge == "" && !c.WasPinned && !c.Pinned()
}
