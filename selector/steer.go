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
	// movesNothing leaves every slot where it is.
	movesNothing bool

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
			groups = append(groups, newGroup(s.route, s.stored.of(d.key), s.Now))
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
	if len(d.Chosen) == 0 || s.movesNothing {
		return
	}
	d.preferReady()
	if !d.spreads {
		return
	}
	from := d.Slot.Backends.served()
	if to := d.backends(s.route).served(); to != from {
		d.Why = ListChanged
		s.made.add(d.Slot.ID, from, to, d.Why)
	}
}

func (s *steering) chooseGroup(g *group) {
	if g.revertUnmade() {
		s.lastMoveFailed = true
	}
	g.notice(&s.noticed, s.stored)

	moving := s.ruleOn(g)
	for _, d := range moving {
		switch from := d.currentName(); {
		case d.Bridge != "" && from == "":
			// A new bridge's first target is no move.
		case d.Bridge != "" && d.Pinned():
			// No traffic moves with a bridge that is behind a pin.
			g.due = true
		default:
			s.made.add(d.Slot.ID, cmp.Or(from, d.Slot.Backends[0].Name), d.Chosen[0].Name, d.Why)
		}
	}
	g.move(moving)

	if held := s.heldByProbes(g); len(held) > 0 {
		s.expireAt(g.holdForProbes(held))
	}
	g.recordLikeness()
	s.expireAt(g.recordDeparture())
	g.recordSlots()
	g.recordCluster(s.stored.clusterOf(g.key.selector))
	s.due = s.due || g.due
	if g.inUse.name != "" || g.cluster != "" || g.due {
		g.inUse.name = cmp.Or(g.inUse.name, Placeholder)
		s.next = append(s.next, g.memory)
	}
}

// situation is everything that a ruling depends on, within a group.
type situation struct {
	standpoint
	ready, pinned bool
}

// ruleOn makes the choice for each slot, and returns those that move. Slots in the
// same situation get the same ruling, however many there are.
func (s *steering) ruleOn(g *group) (moving []*SlotDecision) {
	rulings := map[situation]ruling{}
	for _, d := range g.slots {
		if len(d.Chosen) == 0 {
			continue
		}
		in := situation{g.standpointOf(d), d.Options.Ready, d.followsPin()}
		r, known := rulings[in]
		if !known {
			r = s.rule(g, d, in)
			rulings[in] = r
			s.probed = append(s.probed, d.addresses(r.probed)...)
			s.expireAt(r.hold.Until)
			s.expireAt(r.expires)
		}
		d.Chosen = []*Service{r.chosen}
		d.Why = r.why
		d.Next = r.next
		d.Hold = r.hold
		d.LookAlike = r.lookAlike
		d.passedOver = r.passedOver
		if r.why != "" {
			moving = append(moving, d)
		}
	}
	return moving
}

// rule gives a pinned slot only the Service that it would end up on without the pin.
func (s *steering) rule(g *group, d *SlotDecision, in situation) ruling {
	if s.movesNothing {
		return ruling{chosen: cmp.Or(d.current(), d.Chosen[0])}
	}
	c := newContest(s.route, d, g.viewFrom(in.standpoint), s.Observation)
	r := c.rule()
	if in.pinned {
		return ruling{chosen: cmp.Or(r.hold.Service, r.chosen), passedOver: r.passedOver}
	}
	return r
}

// heldByProbes names the Services that only this run's probes keep the slots from, once
// they have moved. Unless that is written with a rescue, a run without probes undoes it.
func (s *steering) heldByProbes(g *group) (names []string) {
	if s.Probes == nil {
		return nil
	}
	looked := map[standpoint]bool{}
	for _, d := range g.slots {
		hold := d.Hold
		if d.Why != "" && d.Options.Ready {
			moved := *d
			moved.inUse = []string{d.Chosen[0].Name}
			if at := g.standpointOf(&moved); !looked[at] {
				looked[at] = true
				hold = s.rule(g, &moved, situation{standpoint: at}).hold
			}
		}
		if hold.byProbe {
			names = append(names, hold.Service.Name)
		}
	}
	return names
}

func (s *steering) expireAt(t time.Time) {
	if !t.IsZero() && (s.expires.IsZero() || t.Before(s.expires)) {
		s.expires = t
	}
}

// repeats reports whether the same move is due again, which shows that it was never made.
func (s *steering) repeats(last Move) bool {
	same := func(a, b Change) bool { return a.Why == b.Why && a.String() == b.String() }
	return slices.EqualFunc(s.made.Changes, last.Changes, same)
}

// noticedMoves returns those that admission has noted, and what the state shows of any other slot.
func (s *steering) noticedMoves() []Move {
	moves := s.route.undatedMoves()
	var others Move
	for _, change := range s.noticed.Changes {
		for _, slotID := range change.Slots {
			if _, _, noted := LastChange(moves, slotID); !noted {
				others.add(slotID, change.From, change.To, change.Why)
			}
		}
	}
	if len(others.Changes) == 0 {
		return moves
	}
	return append([]Move{others}, moves...)
}

// record returns nil if the stored one is good enough.
func (s *steering) record(noticed []Move) *Record {
	if !s.due && len(noticed) == 0 && len(s.made.Changes) == 0 {
		return nil
	}
	earlier := s.route.recordedMoves()
	if len(earlier) > 0 {
		neverMade := len(noticed) == 0 && s.repeats(earlier[0])
		s.lastMoveFailed = s.lastMoveFailed || neverMade
		if s.lastMoveFailed {
			earlier = earlier[1:]
		}
	}
	moves := append([]Move{s.made}, noticed...)
	for i := range moves {
		moves[i].Time = s.Now.Add(-time.Duration(i) * time.Millisecond)
	}
	return &Record{State: s.next.String(), History: formatHistory(append(moves, earlier...))}
}
