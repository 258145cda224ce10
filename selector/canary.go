package selector

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// A canary slot is one that its author has put on a look-alike of the group's Service.
// It has a way back of its own, and never leads the group or follows it.
func (d *SlotDecision) isCanary() bool { return d.own.name != "" }

// follows reports whether a slot is meant to be on the group's Service, and no pin has moved it.
func (g *group) follows(d *SlotDecision) bool { return g.isFree(d) && !d.isCanary() }

// home names the Service that a slot is on unless a pin has moved it.
func (g *group) home(d *SlotDecision) string { return cmp.Or(d.own.name, g.inUse.name) }

// place identifies a slot by its host and path, or its matches, which outlast a renumbering.
// It is stored in routes, so it must never change.
func (g *group) place(d *SlotDecision) string {
	earlier := g.slots[:slices.Index(g.slots, d)]
	twins := filter(earlier, func(other *SlotDecision) bool { return other.Slot.where == d.Slot.where })
	return shortHash(d.Slot.where+"|"+strconv.Itoa(len(twins)), 10)
}

// recallCanaries gives each canary slot its recorded Service, or the successor that it has gone to.
// It leaves in g.own the canaries whose slots are gone.
func (g *group) recallCanaries() {
	if len(g.own) == 0 {
		return
	}
	for _, d := range g.slots {
		place := g.place(d)
		d.own = g.own[place]
		delete(g.own, place)
		if current := d.current(); current != nil && current.Name != d.own.name && g.route.succeeds(current, d.own) {
			d.own = current.identity()
		}
	}
	// With only canary slots left, the first one's Service becomes the group's.
	if len(filter(g.slots, (*SlotDecision).isCanary)) == len(g.slots) {
		g.inUse = g.slots[0].own
		g.back = nil
		for _, d := range filter(g.slots, func(d *SlotDecision) bool { return d.own.name == g.inUse.name }) {
			d.own = identity{}
		}
	}
}

// noticeCanaries finds the slots that are newly on a look-alike of the group's Service.
func (g *group) noticeCanaries(move *Move) {
	if g.slots[0].Options.Strategy != "" || !slices.ContainsFunc(g.slotsOn(g.inUse.name), g.follows) {
		return
	}
	for _, d := range filter(g.slots, g.follows) {
		current := d.current()
		if current == nil || g.isLineage(current) || g.isWayBack(current) {
			continue
		}
		// The canaries that are still in g.own have lost their slots.
		wasAdded := len(g.slots)+len(g.own) > g.seen
		switch {
		case g.lostItsSlot(current), g.wasNamed(d):
			d.own = current.identity()
		case slices.ContainsFunc(d.Candidates, g.isWayBack):
			// Admission chose for it during a rescue, so it goes back with the others.
		case wasAdded:
			d.own = current.identity()
		default:
			// It was renamed, and admission chose for it afresh. It goes back as after a pin.
			move.add(d.Slot.ID, g.inUse.name, current.Name, ByApply)
			g.setPinned(d.Slot.ID, current.Name)
		}
	}
}

func (g *group) isWayBack(service *Service) bool {
	return slices.ContainsFunc(g.back, func(old identity) bool { return g.route.continues(service, old) })
}

// wasNamed reports whether only its author can have put a new slot on its
// Service, since admission would have given it the group's, for its lower name.
func (g *group) wasNamed(d *SlotDecision) bool {
	if _, change, _ := LastChange(g.route.undatedMoves(), d.Slot.ID); change.Why.byAdmission() {
		return false
	}
	groups := d.candidate(g.inUse.name)
	return groups != nil && d.isReady(groups) && groups.Name < d.currentName()
}

// lostItsSlot reports whether a Service is a canary whose slot has been renamed or removed.
func (g *group) lostItsSlot(service *Service) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(g.own)), func(own identity) bool { return g.route.continues(service, own) })
}

// isLineage reports whether a Service is the group's, or a successor or a predecessor of it.
func (g *group) isLineage(service *Service) bool {
	return g.route.continues(service, g.inUse) || g.route.succeeds(g.service(g.inUse.name), service.identity())
}

// lineMayBeOfCanary reports whether the line could be that of one canary slot, which admission has since moved
// to the Service of the others. Admission starts a line from the first slot that it changes, whichever that is.
func (g *group) lineMayBeOfCanary(now *Service) bool {
	hasOnlyName := g.recorded.inUse.likeness == ""
	switch {
	case g.seen > 0, g.slots[0].Options.Strategy != "", g.isLineage(now), g.addsLabels(now):
		return false
	case len(g.slots) == 1:
		// The canary's slot may have been removed since.
		return hasOnlyName && mainFirst(now, g.service(g.inUse.name)) < 0
	default:
		// The others cannot have been on a Service that came after both the route and the line's Service.
		cameLater := now.Created.After(g.inUse.created) && now.Created.Unix() > g.route.created
		return hasOnlyName || !cameLater
	}
}

// addsLabels reports whether a Service has all the labels that the group's had, and more, as a preview does.
func (g *group) addsLabels(service *Service) bool {
	own := g.slots[0].candidate(g.inUse.name)
	if departure, departed := g.departure(g.inUse.name); departed {
		own = departure.was
	}
	if own == nil || len(service.Labels) <= len(own.Labels) {
		return false
	}
	isMissing := func(label Label) bool {
		value, found := service.label(label.Key)
		return !found || value != label.Value
	}
	return !slices.ContainsFunc(own.Labels, isMissing)
}

// recordSlots has the canary slots written, and the number of slots once a look-alike could take one.
func (g *group) recordSlots() {
	g.own = map[string]identity{}
	for _, d := range filter(g.slots, (*SlotDecision).isCanary) {
		g.own[g.place(d)] = d.own
	}
	hasLookAlike := slices.ContainsFunc(g.slots, func(d *SlotDecision) bool { return d.LookAlike != nil })
	if g.seen > 0 || hasLookAlike {
		g.seen = len(g.slots)
	}
	samePlaces := maps.EqualFunc(g.own, g.recorded.own, func(_, _ identity) bool { return true })
	// A count of one is worth no write of its own.
	newCount := max(g.seen, 1) != max(g.recorded.seen, 1)
	if !samePlaces || newCount {
		g.due = true
	}
}
