package selector

import (
	"cmp"
	"maps"
	"slices"
)

// revertUnmade takes back a move that was recorded, but that no policy carried out.
func (g *group) revertUnmade() bool {
	sent := g.sent
	g.sent = sentMove{}
	unmoved := g.slotsOn(sent.from)
	if sent.from == "" || sent.generation != g.route.generation || len(unmoved) == 0 {
		return false
	}
	g.due = true
	g.failures = filter(g.failures, func(f failure) bool { return f.service != sent.from })
	g.left = filter(g.left, func(name string) bool { return name != sent.from })

	target := g.inUse
	last := len(g.back) - 1
	switch {
	case last >= 0 && g.back[last].name == sent.from:
		g.inUse = g.back[last]
		g.back = g.back[:last]
	case len(g.slotsOn(target.name)) > 0:
		// They were to rejoin the others after a pin.
		for _, d := range unmoved {
			g.setPinned(d.Slot.ID, sent.from)
		}
	default:
		// The move has overwritten what made its target the right one, so that becomes the way back.
		g.inUse = g.identify(sent.from)
		if g.slots[0].Options.Strategy == "" && !g.route.succeeds(g.service(target.name), g.inUse) {
			g.rememberWayBack(target)
		}
	}
	return true
}

// notice brings the line up to date with what admission has done by itself, and adds that to the move.
func (g *group) notice(move *Move, stored state) {
	g.recallCanaries()
	g.findService()
	g.inheritWayBack(stored)
	g.refreshWayBack()
	for _, d := range g.slots {
		// A bridge that is new, or was emptied, starts from the Service that its slot should have.
		if d.Bridge != "" && len(d.inUse) == 0 && g.home(d) != "" {
			d.inUse = []string{g.home(d)}
		}
	}
	g.noticePins(move)
	g.noticeCoveredBridges(move)
	g.noticeApply(move)
	g.noticeCanaries(move)
}

// findService gives a line that has no Service, or only admission's guess, the main one of those that slots without a pin are on.
func (g *group) findService() {
	g.inUse = g.identify(g.inUse.name)
	// Admission starts the line of a new route from its first slot, even if that is pinned.
	startedByPin := g.recorded.inUse.likeness == "" && slices.ContainsFunc(g.slots, func(d *SlotDecision) bool {
		return d.followsPin() && d.Options.Pin == g.inUse.name
	})
	// That slot may be a canary's too.
	untouched := g.seen == 0 && len(g.back) == 0 && g.route.record.History == ""
	startedByAny := untouched && len(g.slots) > 1 && slices.ContainsFunc(g.slotsOn(g.inUse.name), g.isFree)
	if g.inUse.name != "" && !startedByPin && !startedByAny {
		return
	}
	named := filter(g.slots, (*SlotDecision).namesService)
	if free := filter(named, g.follows); len(free) > 0 {
		named = free
	}
	if len(named) > 0 {
		d := slices.MinFunc(named, func(a, b *SlotDecision) int { return mainFirst(g.service(a.currentName()), g.service(b.currentName())) })
		g.inUse = g.identify(d.currentName())
	}
}

// mainFirst puts a canary's Service after the main one, since it tends to have more labels and to be newer.
func mainFirst(a, b *Service) int {
	return cmp.Or(cmp.Compare(len(a.Labels), len(b.Labels)), byAge(a, b))
}

// inheritWayBack is for a group that is new, by an edit of its options or a path with
// another port, while a rescue has its selector on a look-alike.
func (g *group) inheritWayBack(stored state) {
	if g.seen > 0 || len(g.back) > 0 || g.slots[0].Options.Strategy != "" {
		return
	}
	other := stored.rescuedTo(g.key.selector, g.inUse.name)
	if len(other.back) > 0 && other.key != g.key {
		g.back = slices.Clone(other.back)
		g.failures = other.failures
		g.holds = other.holds
	}
}

// refreshWayBack follows a Service that has come back with other labels. For one that is still
// away, it adds the labels that an overlapping Job did not know when it made the rescue.
func (g *group) refreshWayBack() {
	for i, old := range g.back {
		if service := g.slots[0].candidate(old.name); service != nil && service.likeness() != old.likeness {
			g.back[i] = service.identity()
		}
		if old.likeness != "" {
			continue
		}
		if departure, departed := g.departure(old.name); departed {
			g.back[i] = departure.was.identity()
			g.due = true
		}
	}
}

// noticePins finds the slots that a pin has moved or let go.
func (g *group) noticePins(move *Move) {
	was := g.pinned
	g.pinned = nil
	var unpinned []*SlotDecision
	for _, d := range g.slots {
		from := cmp.Or(was[d.Slot.ID], g.home(d))
		to := d.currentName()
		why := ByUnpin
		switch {
		case d.followsPin():
			to = d.Options.Pin
			why = ByPin
		case was[d.Slot.ID] == "" || to == "":
			continue
		case !d.isCanary():
			unpinned = append(unpinned, d)
		}
		if from != to && from != "" {
			move.add(d.Slot.ID, from, to, why)
		}
		if to != g.home(d) {
			g.setPinned(d.Slot.ID, to)
		}
	}
	// With no slot left on the group's Service, the group goes on from where the pin was.
	if len(unpinned) > 0 && !slices.ContainsFunc(g.slots, g.follows) {
		g.leaveFor(unpinned[0].currentName(), ByUnpin)
	}
}

// noticeCoveredBridges finds the pins that have come or gone in front of bridges.
func (g *group) noticeCoveredBridges(move *Move) {
	g.covered = nil
	for _, d := range filter(g.slots, func(d *SlotDecision) bool { return d.Bridge != "" }) {
		was := g.recorded.covered[d.Slot.ID]
		why := ByUnpin
		if d.Pinned() {
			g.covered = withEntry(g.covered, d.Slot.ID, d.Options.Pin)
			why = ByPin
		}
		from := cmp.Or(was, d.currentName())
		to := cmp.Or(d.Options.Pin, d.currentName())
		if was != d.Options.Pin && from != "" && to != "" {
			move.add(d.Slot.ID, from, to, why)
		}
	}
	if !maps.Equal(g.covered, g.recorded.covered) {
		g.due = true
	}
}

// noticeApply finds that admission has taken every slot off the group's Service.
func (g *group) noticeApply(move *Move) {
	if slices.ContainsFunc(g.slotsOn(g.inUse.name), g.follows) {
		return
	}
	moved := filter(g.slots, func(d *SlotDecision) bool { return g.follows(d) && d.namesService() })
	if len(moved) == 0 {
		return
	}
	first := moved[0]
	mayBeOfCanary := g.lineMayBeOfCanary(g.service(first.currentName()))
	selectorChanged := first.namespace.service(g.inUse.name) != nil && first.candidate(g.inUse.name) == nil
	if selectorChanged || !mayBeOfCanary {
		for _, d := range moved {
			move.add(d.Slot.ID, g.inUse.name, d.currentName(), ByApply)
		}
	}
	if mayBeOfCanary {
		g.inUse = g.identify(first.currentName())
		g.due = true
		return
	}
	if left := first.candidate(g.inUse.name); left != nil && g.mayHaveFailed(first, left) {
		g.countFailure(left.Name)
	}
	g.leaveFor(first.currentName(), ByApply)
}

// mayHaveFailed tells a rescue by admission from a renamed path, which leaves a Service that works. One that
// has failed is still not ready, or its endpoints have just changed, after the slot's new Service was made.
func (g *group) mayHaveFailed(d *SlotDecision, left *Service) bool {
	changed := d.namespace.tally(left, d.Slot.Port).changed
	justChanged := g.now.Sub(changed) < firstPenalty && !changed.Before(g.service(d.currentName()).Created)
	return !d.isReady(left) || justChanged
}
