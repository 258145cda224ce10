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

// Homes returns those of the groups that have no strategy.
func Homes(groups []*Group) (homes record.Homes) {
	for _, g := range groups {
		if g.Slots[0].Options.Strategy == "" {
			homes = append(homes, record.GroupHome{Group: g.Line.Group, Home: g.Home})
		}
	}
	return homes
}

// findService returns the recorded Service, unless that is out of date. Say that / is on web-1 and /beta on web-canary, and
// an apply renames /. The only stored slot that is left names the canary, so the record has to win. It is out of date only
// after a write that did not update it: a rescue by the classic policies, or one while none was in force. The slots then decide.
func (g *Group) findService() string {
	recorded := g.Line.Service
	witnesses := g.witnesses()
	if len(witnesses) == 0 || g.recordStands(witnesses[0]) {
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
	count := witnesses[0].OwnLabelCount
	// A canary's Service tends to have more labels, and to be newer.
	return slices.MinFunc(named, func(a, b *catalog.Service) int {
		return cmp.Or(cmp.Compare(count(a), count(b)), a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	}).Name
}

// recordStands reports whether the recorded Service is the group's even if no witness names it, since all of those may be
// canaries. It is not for a group that was wholly pinned, which goes on from the pin, or for one that has bridges.
func (g *Group) recordStands(witness *Choice) bool {
	recorded := g.Line.Service
	if recorded == "" || witness.WasPinned || witness.Bridge != "" {
		return false
	}
	isCandidate := witness.Options.Strategy == "" && g.isSameService(witness.Candidate(recorded))
	return isCandidate || witness.MayHaveBeenOn(recorded)
}

// isSameService is false for nil, and for a Service that has only the name of the home Service, having been made again.
func (g *Group) isSameService(service *catalog.Service) bool {
	return service != nil && (service.Name != g.Home.Service || g.Home.Is(service))
}

// witnesses returns the slots that can tell which Service the group is on: the stored ones that had
// no pin, or else those that have just lost theirs, or else the new ones.
func (g *Group) witnesses() []*Choice {
	var stored, unpinned, added []*Choice
	for _, slot := range g.Slots {
		wasPinned := slot.WasPinned && slot.Bridge == ""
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
		return stored
	case len(unpinned) > 0:
		return unpinned
	default:
		return added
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

// IsCanary reports whether a slot is on another candidate than its group: as it is stored or, if it is new, as the request
// names it. It keeps that Service, ready or not, while that is a candidate. If a rescue takes the group there too, it has joined the group.
func (g *Group) IsCanary(slot *Choice) bool {
	mayDiffer := slot.Options.Strategy == "" && slot.Bridge == "" && !slot.WasPinned && !slot.Pinned()
	return mayDiffer && slot.Current() != g.Service && slot.Candidate(slot.Current()) != nil
}
