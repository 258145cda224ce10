package selector

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

// steering makes the binary's choice for each slot of a stored route, and works out
// the record that has to go with it.
type steering struct {
	Observation
	route  *Route
	stored state

	// next is the state to write, and due whether it has news that is worth a write.
	next state
	due  bool
	// noticed holds what admission has changed since the record was written, and made what this decision changes.
	noticed, made Move
	// lastMoveFailed is whether the latest move in the history was sent, and not made.
	lastMoveFailed bool

	probed  []netip.AddrPort
	expires time.Time
}

func (s *steering) chooseAll(slots []SlotDecision) {
	var groups []*group
	for i := range slots {
		d := &slots[i]
		if !d.takesOne() {
			s.chooseList(d)
			continue
		}
		at := slices.IndexFunc(groups, func(g *group) bool { return g.key == d.key })
		if at < 0 {
			at = len(groups)
			groups = append(groups, &group{memory: s.stored.of(d.key), route: s.route, now: s.Now})
		}
		groups[at].slots = append(groups[at].slots, d)
	}
	for _, g := range groups {
		s.chooseGroup(g)
	}
	if pause := s.route.Paused(s.Now); pause != nil {
		s.expireAt(pause.Until)
	}
}

// chooseList is never held: a list gains and loses Services as they get ready and stop being so.
func (s *steering) chooseList(d *SlotDecision) {
	if len(d.Chosen) == 0 {
		return
	}
	d.preferReady()
	if !d.spreads {
		return
	}
	from := d.Slot.Backends.names()
	if to := d.backends(s.route).names(); to != from {
		d.Why = ListChanged
		s.made.add(d.Slot.ID, from, to, d.Why)
	}
}

func (s *steering) chooseGroup(g *group) {
	if g.revertUnmade() {
		s.lastMoveFailed = true
	}
	g.notice(&s.noticed)

	// Slots that are on the same Service get the same ruling, however many there are.
	type situation struct {
		current  string
		ready    bool
		unpinned bool
	}
	rulings := map[situation]ruling{}
	before := g.memory
	for _, d := range g.slots {
		if len(d.Chosen) == 0 {
			continue
		}
		if d.followsPin() {
			d.preferReady()
			continue
		}
		in := situation{d.currentName(), d.Options.Ready, before.pinned[d.Slot.ID] != ""}
		r, known := rulings[in]
		if !known {
			c := newContest(s.route, d, before.viewOf(d), s.Observation)
			r = c.rule()
			rulings[in] = r
			s.probed = append(s.probed, d.addresses(r.probed)...)
		}
		s.carryOut(g, d, r)
	}
	g.recordCluster(s.stored.clusterOf(g.key.selector))
	s.due = s.due || g.due
	if g.inUse.name != "" || g.cluster != "" {
		g.inUse.name = cmp.Or(g.inUse.name, Placeholder)
		s.next = append(s.next, g.memory)
	}
}

func (s *steering) carryOut(g *group, d *SlotDecision, r ruling) {
	from := d.currentName()
	d.Chosen = []*Service{r.chosen}
	d.Why = r.why
	d.Next = r.next
	d.Hold = r.hold
	d.lookAlike = r.lookAlike
	s.expireAt(r.hold.Until)
	if r.hold.byProbe {
		s.expireAt(g.holdForProbe(r.hold.Service))
	}
	if r.why == "" {
		g.stay(d)
		return
	}
	// A new bridge's first target is no move.
	if from != "" || d.Bridge == "" {
		s.made.add(d.Slot.ID, cmp.Or(from, d.Slot.Backends[0].Name), r.chosen.Name, r.why)
	}
	g.move(d, from)
}

func (s *steering) expireAt(t time.Time) {
	if !t.IsZero() && (s.expires.IsZero() || t.Before(s.expires)) {
		s.expires = t
	}
}

// record returns nil if the stored one is good enough.
func (s *steering) record() *Record {
	if !s.due && len(s.noticed.Changes) == 0 && len(s.made.Changes) == 0 {
		return nil
	}
	earlier := s.route.History()
	if s.lastMoveFailed && len(earlier) > 0 {
		earlier = earlier[1:]
	}
	s.made.Time = s.Now
	s.noticed.Time = s.Now.Add(-time.Millisecond)
	return &Record{State: s.next.String(), History: formatHistory(append([]Move{s.made, s.noticed}, earlier...))}
}
