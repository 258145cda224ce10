package selector

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// group is the slots of a route that share a line of the state, and keeps that line true.
type group struct {
	memory
	route *Route
	slots []*SlotDecision
	now   time.Time
	// due is whether the line has news that is worth a write, beside any move.
	due bool
}

// followsPin reports whether a pin decides what the slot leads to. A bridge goes on
// following its selector, so that it is right when the pin goes.
func (d *SlotDecision) followsPin() bool { return d.Pinned() && d.Bridge == "" }

// free returns the slots that no pin has taken off the group's Service.
func (g *group) free() []*SlotDecision {
	return filter(g.slots, func(d *SlotDecision) bool { return !d.followsPin() && g.pinned[d.Slot.ID] == "" })
}

// revertUnmade takes back a move that was recorded, but that no policy carried out.
func (g *group) revertUnmade() bool {
	sent := g.sent
	g.sent = sentMove{}
	isOn := func(name string) bool {
		return slices.ContainsFunc(g.slots, func(d *SlotDecision) bool { return d.currentName() == name })
	}
	if sent.from == "" || sent.generation != g.route.generation || !isOn(sent.from) || isOn(g.inUse.name) {
		return false
	}
	g.inUse = identity{name: sent.from}
	if last := len(g.back) - 1; last >= 0 && g.back[last].name == sent.from {
		g.inUse = g.back[last]
		g.back = g.back[:last]
	}
	g.failures = filter(g.failures, func(f failure) bool { return f.service != sent.from })
	g.due = true
	return true
}

// notice brings the line up to date with what admission has done by itself, and adds that to the move.
func (g *group) notice(move *Move) {
	for _, d := range g.slots {
		// A bridge that was emptied or deleted takes up where it was.
		if d.Bridge != "" && len(d.inUse) == 0 && g.inUse.name != "" {
			d.inUse = []string{g.inUse.name}
		}
	}
	if g.inUse.name == "" || g.inUse.name == Placeholder {
		g.inUse = g.identify(g.slots[0].currentName())
	}
	g.inUse = g.identify(g.inUse.name)
	g.noticePins(move)

	free := g.free()
	staysOnService := slices.ContainsFunc(free, func(d *SlotDecision) bool { return d.currentName() == g.inUse.name })
	if len(free) == 0 || staysOnService || g.identify(free[0].currentName()).name == "" {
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

func (g *group) noticePins(move *Move) {
	was := g.pinned
	g.pinned = nil
	var unpinned []*SlotDecision
	for _, d := range g.slots {
		from := cmp.Or(was[d.Slot.ID], g.inUse.name)
		to, why := d.currentName(), ByUnpin
		switch {
		case d.followsPin():
			to, why = d.Options.Pin, ByPin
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
	if len(unpinned) > 0 && len(g.free()) == 0 {
		g.leaveFor(unpinned[0].currentName(), ByUnpin)
		maps.DeleteFunc(g.pinned, func(_, service string) bool { return service == g.inUse.name })
	}
}

// identify returns what is known of a Service, from the catalog or else from the line.
func (g *group) identify(name string) identity {
	service := g.slots[0].namespace.service(name)
	switch {
	case name == Placeholder || !serviceName.MatchString(name):
		return identity{}
	case service == nil && name == g.inUse.name:
		return g.inUse
	case service == nil:
		return identity{name: name}
	}
	known := service.identity()
	if name != g.inUse.name {
		return known
	}
	// The recorded time is how a restore is told.
	if len(g.left) > 0 && g.inUse.likeness != "" {
		known.created = g.inUse.created
	}
	return known
}

// viewOf returns the line as it applies to one slot. One that is on another Service than
// the group, as a canary's is, has nothing to go back to unless a pin put it there.
func (m memory) viewOf(d *SlotDecision) memory {
	if d.currentName() == m.inUse.name {
		return m
	}
	view := memory{failures: m.failures, hold: m.hold, inUse: identity{name: d.currentName()}}
	if service := d.namespace.service(d.currentName()); service != nil {
		view.inUse = service.identity()
	}
	if m.pinned[d.Slot.ID] != "" {
		view.back = slices.Concat(m.back, []identity{m.inUse})
	}
	return view
}

// stay has the Service's labels recorded once they could be needed to tell its successor from a look-alike.
func (g *group) stay(d *SlotDecision) {
	if !d.lookAlike || d.currentName() != g.inUse.name {
		return
	}
	if parseState(g.route.record.State).of(g.key).inUse.likeness != g.inUse.likeness {
		g.due = true
	}
}

// move records that a slot goes to its chosen Service.
func (g *group) move(d *SlotDecision, from string) {
	to := d.Chosen[0].Name
	leads := from == g.inUse.name || g.inUse.name == ""
	firstToLeave := leads && to != g.inUse.name && g.sent.from == ""
	if d.Why == NotReady || d.Why == Refusing {
		g.countFailure(from)
	}
	if firstToLeave {
		g.leaveFor(to, d.Why)
		if d.Bridge == "" && serviceName.MatchString(from) {
			g.sent = sentMove{from: from, generation: g.route.generation}
		}
	}
	if g.pinned[d.Slot.ID] == "" {
		return
	}
	g.pinned = maps.Clone(g.pinned)
	g.pinned[d.Slot.ID] = to
	if to == g.inUse.name {
		delete(g.pinned, d.Slot.ID)
	}
}

// leaveFor makes another Service the group's, and remembers the way back from a look-alike.
func (g *group) leaveFor(name string, why Why) {
	left := g.inUse
	next := g.identify(name)
	if next.name == left.name {
		return
	}
	g.inUse = next
	g.left = filter(g.left, func(earlier string) bool { return earlier != name })
	if why.Planned() {
		g.left = appendBounded(g.left, left.name)
	}
	service := cmp.Or(g.slots[0].namespace.service(name), &Service{Name: name})
	returnsTo := slices.IndexFunc(g.back, func(old identity) bool { return g.route.continues(service, old) })
	switch {
	case returnsTo >= 0:
		g.back = g.back[:returnsTo]
	case why.Planned(), left.name == "", g.slots[0].Options.Strategy != "", g.route.succeeds(service, left):
	default:
		g.back = appendBounded(g.back, left)
	}
}

// countFailure counts once for all the slots that leave a Service together.
func (g *group) countFailure(service string) {
	latest := failure{service: service, last: g.now, count: 1}
	var others []failure
	for _, f := range g.failures {
		switch {
		case g.now.Sub(f.last).Abs() >= failureMemory:
		case f.service != service:
			others = append(others, f)
		case f.last.Equal(g.now):
			latest = f
		default:
			latest.count = max(f.count, 0) + 1
		}
	}
	g.failures = appendBounded(others, latest)
}

// holdForProbe writes a hold, or renews one that is half over. It returns when to renew it next.
func (g *group) holdForProbe(service *Service) time.Time {
	left := g.hold.until.Sub(g.now)
	if g.hold.service != service.Name || left <= probeHoldTime/2 || left > 2*probeHoldTime {
		g.hold = probeHold{service: service.Name, until: g.now.Add(probeHoldTime).Truncate(time.Second)}
		g.due = true
	}
	return g.hold.until.Add(-probeHoldTime / 2)
}

// recordCluster gives the line the tenant cluster of its selector, once that has had a Service of one.
func (g *group) recordCluster(recorded string) {
	g.cluster = recorded
	for _, d := range g.slots {
		switch {
		case g.cluster != "" || !d.bound():
		case d.tenancy.settled:
			g.cluster = d.tenancy.cluster
		case len(d.Chosen) > 0 && !d.followsPin():
			g.cluster = d.Chosen[0].cluster()
		}
	}
	if g.cluster != recorded {
		g.due = true
	}
}
