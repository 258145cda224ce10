package selector

import (
	"cmp"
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
		if !g.route.succeeds(g.service(target.name), g.inUse) {
			g.rememberWayBack(target)
		}
	}
	return true
}

// notice brings the line up to date with what admission has done by itself, and adds that to the move.
func (g *group) notice(move *Move) {
	g.findService()
	g.refreshWayBack()
	for _, d := range g.slots {
		// A bridge that is new, or was emptied, starts from the group's Service.
		if d.Bridge != "" && len(d.inUse) == 0 && g.inUse.name != "" {
			d.inUse = []string{g.inUse.name}
		}
	}
	g.noticePins(move)
	g.noticeApply(move)
}

// findService gives a line that has no Service the oldest one that a slot without a pin
// is on, since a canary's is newer than the main one.
func (g *group) findService() {
	g.inUse = g.identify(g.inUse.name)
	// Admission starts the line of a new route from its first slot, even if that is pinned.
	startedByPin := g.recorded.inUse.likeness == "" && slices.ContainsFunc(g.slots, func(d *SlotDecision) bool {
		return d.followsPin() && d.Options.Pin == g.inUse.name
	})
	if g.inUse.name != "" && !startedByPin {
		return
	}
	named := filter(g.slots, (*SlotDecision).namesService)
	if free := filter(named, g.isFree); len(free) > 0 {
		named = free
	}
	if len(named) > 0 {
		d := slices.MinFunc(named, func(a, b *SlotDecision) int { return byAge(g.service(a.currentName()), g.service(b.currentName())) })
		g.inUse = g.identify(d.currentName())
	}
}

// refreshWayBack follows a Service that has come back with other labels.
func (g *group) refreshWayBack() {
	for i, old := range g.back {
		if service := g.slots[0].candidate(old.name); service != nil && service.likeness() != old.likeness {
			g.back[i] = service.identity()
		}
	}
}

// noticePins finds the slots that a pin has moved or let go.
func (g *group) noticePins(move *Move) {
	was := g.pinned
	g.pinned = nil
	var unpinned []*SlotDecision
	for _, d := range g.slots {
		from := cmp.Or(was[d.Slot.ID], g.inUse.name)
		to := d.currentName()
		why := ByUnpin
		switch {
		case d.followsPin():
			to = d.Options.Pin
			why = ByPin
		case was[d.Slot.ID] == "" || to == "":
			continue
		default:
			unpinned = append(unpinned, d)
		}
		if from != to && from != "" {
			move.add(d.Slot.ID, from, to, why)
		}
		if to != g.inUse.name {
			g.setPinned(d.Slot.ID, to)
		}
	}
	// With no slot left on the group's Service, the group goes on from where the pin was.
	if len(unpinned) > 0 && !slices.ContainsFunc(g.slots, g.isFree) {
		g.leaveFor(unpinned[0].currentName(), ByUnpin)
	}
}

// noticeApply finds that admission has taken every slot off the group's Service.
func (g *group) noticeApply(move *Move) {
	if slices.ContainsFunc(g.slotsOn(g.inUse.name), g.isFree) {
		return
	}
	free := filter(g.slots, func(d *SlotDecision) bool { return g.isFree(d) && d.namesService() })
	if len(free) == 0 {
		return
	}
	for _, d := range free {
		move.add(d.Slot.ID, g.inUse.name, d.currentName(), ByApply)
	}
	// Admission leaves a candidate only if that is not ready.
	if free[0].candidate(g.inUse.name) != nil {
		g.countFailure(g.inUse.name)
	}
	g.leaveFor(free[0].currentName(), ByApply)
}

// findBystanders tells the slots that were moved to a look-alike from those that were on
// it already, as a canary's is. The state cannot, so this asks the history.
func (g *group) findBystanders(noticed Move) {
	sharing := g.slotsOn(g.inUse.name)
	if len(g.back) == 0 || len(sharing) < 2 {
		return
	}
	arrived := map[string]bool{}
	for _, move := range append(g.route.History(), noticed) {
		for _, change := range move.Changes {
			for _, slotID := range change.Slots {
				arrived[slotID] = arrived[slotID] || change.To == g.inUse.name
			}
		}
	}
	// If the history has lost the move, all of them go back.
	if others := filter(sharing, func(d *SlotDecision) bool { return !arrived[d.Slot.ID] }); len(others) < len(sharing) {
		g.bystanders = others
	}
}
