package selector

import (
	"maps"
	"slices"
	"time"
)

// group is the slots of a route that share a line of the state. It keeps that line true
// as the binary moves them. notice.go catches up with what others have done.
type group struct {
	memory
	// recorded is the line as it is stored.
	recorded memory
	route    *Route
	slots    []*SlotDecision
	now      time.Time
	// due is whether the line has news that is worth a write, beside any move.
	due bool
}

func newGroup(route *Route, line memory, now time.Time) *group {
	g := &group{memory: line, recorded: line, route: route, now: now}
	g.back = slices.Clone(line.back)
	g.pinned = maps.Clone(line.pinned)
	g.own = maps.Clone(line.own)
	return g
}

// followsPin reports whether a pin decides what the slot leads to. A bridge goes on
// following its selector, so that it is right when the pin goes.
func (d *SlotDecision) followsPin() bool { return d.Pinned() && d.Bridge == "" }

func (d *SlotDecision) namesService() bool { return isServiceName(d.currentName()) }

func isServiceName(name string) bool { return name != Placeholder && couldNameService(name) }

// isFree reports whether a slot has no pin, and is not left over from one.
func (g *group) isFree(d *SlotDecision) bool { return !d.followsPin() && g.pinned[d.Slot.ID] == "" }

func (g *group) slotsOn(name string) []*SlotDecision {
	return filter(g.slots, func(d *SlotDecision) bool { return d.currentName() == name })
}

// service returns one that has only its name if there is none.
func (g *group) service(name string) *Service {
	if service := g.slots[0].namespace.service(name); service != nil {
		return service
	}
	return &Service{Name: name}
}

// identify returns what is known of a Service, from the catalog, the line or its departure.
func (g *group) identify(name string) identity {
	switch {
	case !isServiceName(name):
		return identity{}
	// The labels that it had as a candidate are those that its successor will have.
	case name == g.inUse.name && g.inUse.likeness != "" && g.slots[0].candidate(name) == nil:
		return g.inUse
	}
	if departure, departed := g.departure(name); departed {
		return departure.was.identity()
	}
	service := g.slots[0].namespace.service(name)
	if service == nil {
		return identity{name: name}
	}
	known := service.identity()
	// The recorded time stays, since that is how a restore is told.
	if name == g.inUse.name && g.inUse.likeness != "" {
		known.created = g.inUse.created
	}
	return known
}

// standpoint is all that sets a slot apart from the others of its group.
type standpoint struct {
	current string
	// displaced is whether a pin put the slot on that Service.
	displaced bool
	// lost is whether that Service is gone, or no candidate.
	lost bool
	own  identity
}

func (g *group) standpointOf(d *SlotDecision) standpoint {
	return standpoint{current: d.currentName(), displaced: g.pinned[d.Slot.ID] != "", lost: d.current() == nil, own: d.own}
}

// viewFrom returns the line as it applies to one slot. A canary slot goes back to its own
// Service before the group's. Only it, and a slot that a pin has moved, ever join the group on a look-alike.
func (g *group) viewFrom(at standpoint) memory {
	isCanary := at.own.name != ""
	withGroup := at.current == g.inUse.name || (!isServiceName(at.current) && !at.displaced)
	if withGroup && !isCanary {
		return g.memory
	}
	view := memory{failures: g.failures, holds: g.holds, inUse: g.identify(at.current), back: g.back}
	switch {
	case isCanary:
		view.back = slices.Concat([]identity{at.own}, g.back, []identity{g.inUse})
	case at.displaced:
		view.back = slices.Concat(g.back, []identity{g.inUse})
	case at.lost:
		view.back = slices.Concat(g.back, []identity{view.inUse, g.inUse})
	}
	if at.current == at.own.name {
		view.inUse = at.own
	}
	return view
}

// move records that slots go to their chosen Services. The group goes with the first that leaves its Service.
func (g *group) move(slots []*SlotDecision) {
	var leader *SlotDecision
	for _, d := range slots {
		from := d.currentName()
		if d.Why == NotReady || d.Why == Refusing || d.Why == Unmatched {
			g.countFailure(from)
		}
		if g.pinned[d.Slot.ID] != "" {
			g.pinned[d.Slot.ID] = d.Chosen[0].Name
			g.send(d)
		}
		g.holds = filter(g.holds, func(hold probeHold) bool { return hold.service != d.Chosen[0].Name })
		leads := from == g.inUse.name || g.inUse.name == ""
		if leader == nil && leads && !d.isCanary() {
			leader = d
		}
	}
	if leader != nil {
		g.leaveFor(leader.Chosen[0].Name, leader.Why)
		g.send(leader)
	}
	g.rejoin()
}

// send notes a move that admission has yet to make. The binary moves a bridge itself.
func (g *group) send(d *SlotDecision) {
	if d.Bridge == "" && couldNameService(d.currentName()) {
		g.sent = sentMove{from: d.currentName(), generation: g.route.generation}
	}
}

// rejoin forgets the pins of the slots that are on their own or the group's Service again.
func (g *group) rejoin() {
	for _, d := range g.slots {
		if g.pinned[d.Slot.ID] == g.home(d) {
			delete(g.pinned, d.Slot.ID)
		}
	}
}

// leaveFor makes another Service the group's. Pinned slots stay behind.
func (g *group) leaveFor(name string, why Why) {
	left := g.inUse
	if name == left.name {
		return
	}
	g.inUse = g.identify(name)
	for _, d := range filter(g.slots, (*SlotDecision).followsPin) {
		g.setPinned(d.Slot.ID, d.Options.Pin)
	}
	g.rejoin()
	if why.Planned() {
		g.left = filter(g.left, func(earlier string) bool { return earlier != name && earlier != left.name })
		g.left = appendBounded(g.left, left.name)
	}
	g.keepWayBack(left, why)
}

// keepWayBack shortens or extends the way back, once the group has left a Service.
func (g *group) keepWayBack(left identity, why Why) {
	d := g.slots[0]
	service := g.service(g.inUse.name)
	returnsTo := slices.IndexFunc(g.back, func(old identity) bool { return g.leadsBack(d, g.route, service, old) })
	precedes := slices.IndexFunc(g.back, func(old identity) bool { return resembles(service, old) })
	switch {
	case returnsTo >= 0:
		// The recorded time stays, since that is how a restore is told.
		old := g.back[returnsTo]
		cameWithOld := func(s *Service) bool { return g.restoredWith(d, s, old) }
		if old.name == service.Name && slices.ContainsFunc(d.Candidates, cameWithOld) {
			g.inUse.created = old.created
		}
		g.back = g.back[:returnsTo]
	case precedes >= 0:
		g.back = g.back[:precedes+1]
	case why.Planned():
	case g.restoredWith(d, service, left), d.Options.Strategy == "" && !g.route.succeeds(service, left):
		g.rememberWayBack(left)
	}
}

// rememberWayBack never drops the earliest Service, since the later ones are look-alikes of it.
func (g *group) rememberWayBack(old identity) {
	if !isServiceName(old.name) {
		return
	}
	g.back = slices.Concat(g.back, []identity{old})
	if len(g.back) > maxRemembered {
		g.back = slices.Delete(g.back, 1, 2)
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

// holdForProbes writes holds on as many of the Services as a line has room for, or
// renews them once one is half over. It returns when to renew them next.
func (g *group) holdForProbes(services []string) time.Time {
	slices.Sort(services)
	services = slices.Compact(services)
	services = services[:min(len(services), maxRemembered)]
	var ends []time.Time
	for _, service := range services {
		ends = append(ends, g.heldUntil(service, g.now))
	}
	until := slices.MinFunc(ends, time.Time.Compare)
	if until.Sub(g.now) <= probeHoldTime/2 {
		until = g.now.Add(probeHoldTime).Truncate(time.Second)
		g.holds = nil
		for _, service := range services {
			g.holds = append(g.holds, probeHold{service: service, until: until})
		}
		g.due = true
	}
	return until.Add(-probeHoldTime / 2)
}

// recordLikeness has the Service's labels written once they could be needed to tell its
// successor from a look-alike, and from then on whenever they change.
func (g *group) recordLikeness() {
	hasLookAlike := slices.ContainsFunc(g.slots, func(d *SlotDecision) bool {
		return d.LookAlike != nil && d.Chosen[0].Name == g.inUse.name
	})
	isKept := g.recorded.inUse.likeness != "" && g.slots[0].Options.Strategy == ""
	if (hasLookAlike || isKept) && g.recorded.inUse.likeness != g.inUse.likeness {
		g.due = true
	}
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
