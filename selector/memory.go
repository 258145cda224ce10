package selector

import (
	"cmp"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// memory keeps a route's record true. recall reads it before the choice, and remember writes the next one afterwards.
type memory struct {
	stored *route.Route
	state  record.State
	groups []*Group
	now    time.Time
	// due is whether the state has news that is worth a write, beside any move.
	due bool
}

// recall sorts the slots into groups, and catches up with what has become of them since the record was written.
func recall(stored *route.Route, state record.State, d *Decision, now time.Time) *memory {
	m := &memory{stored: stored, state: state, now: now}
	for i := range state {
		line := &state[i]
		if sent := line.Sent; sent.Generation == stored.Generation && stored.Names(sent.From) {
			// No policy carried out the move that came with this line.
			line.SetService(sent.From)
			line.ForgetFailure(sent.From)
			d.lastMoveFailed = true
			m.due = true
		}
		line.Sent = record.Sent{}
	}
	m.groups = Groups(d.Slots, state, record.ParseHomes(stored.Record.Home))
	d.Noticed = record.Undated(stored.Record.History)
	var inferred record.Move
	for _, g := range m.groups {
		m.notice(g, d.Noticed, &inferred)
		if g.Home.Service == "" && g.Slots[0].Options.Strategy == "" {
			d.WayBack = cmp.Or(d.WayBack, g.Line.WayBack)
		}
		g.Line.Service = g.Service
	}
	for i, move := range d.Noticed {
		d.Noticed[i] = d.throughBridges(move)
	}
	if len(inferred.Changes) > 0 {
		d.Noticed = append([]record.Move{inferred}, d.Noticed...)
	}
	return m
}

// throughBridges returns a move that admission has noted, with the Service behind each bridge in place of the bridge.
func (d *Decision) throughBridges(noted record.Move) (move record.Move) {
	for _, change := range noted.Changes {
		for _, slotID := range change.Slots {
			slot := d.For(slotID)
			behind := func(name string) string {
				if slot != nil && slot.TakesOne() && name == slot.Bridge {
					return cmp.Or(slot.Current(), name)
				}
				return name
			}
			move.Add(slotID, behind(change.From), behind(change.To), change.Why)
		}
	}
	return move
}

// notice counts a failure for a candidate that admission has left. The classic policies note no
// move, so for them it infers one if the group is no longer on its recorded Service.
func (m *memory) notice(g *Group, noted []record.Move, inferred *record.Move) {
	for _, slot := range g.Slots {
		_, change, isNoted := record.LastChange(noted, slot.Slot.ID)
		leftRecorded := g.Line.Service != "" && g.Line.Service != g.Service && slot.Current() == g.Service
		switch {
		case isNoted && change.Why == record.ByApply && g.isSameService(slot.Candidate(change.From)):
			m.countFailure(g, change.From)
		case !isNoted && leftRecorded:
			inferred.Add(slot.Slot.ID, g.Line.Service, g.Service, record.ByApply)
		}
	}
}

// countFailure counts once for all the slots that leave a Service together.
func (m *memory) countFailure(g *Group, service string) {
	latest := record.Failure{Service: service, Last: m.now, Count: 1}
	for _, f := range g.Line.Failures {
		switch {
		case m.now.Sub(f.Last).Abs() >= failureMemory:
			g.Line.ForgetFailure(f.Service)
		case f.Service != service:
		case f.Last.Equal(m.now):
			latest = f
		default:
			latest.Count = max(f.Count, 0) + 1
		}
	}
	g.Line.SetFailure(latest)
}

// remember gives the decision the next record, unless the stored one will do.
func (m *memory) remember(d *Decision) {
	var made record.Move
	for _, slot := range d.Slots {
		from := slot.Slot.Backends
		if slot.IsList && len(slot.Chosen) > 0 && from.Served() != slot.Want.Served() {
			d.For(slot.Slot.ID).Why = record.ListChanged
			made.Add(slot.Slot.ID, from.Served(), slot.Want.Served(), record.ListChanged)
		}
	}
	var state record.State
	for _, g := range m.groups {
		for _, slot := range g.Slots {
			m.noteMove(g, slot, &made)
			d.expireAt(m.noteHolds(g, slot.Hold.refusing))
		}
		m.noteCluster(g)
		if g.Line.Service != "" || g.Line.Cluster != "" {
			state = append(state, g.Line)
		}
	}
	home := Homes(m.groups).String()
	if m.due || home != m.stored.Record.Home || len(d.Noticed) > 0 || len(made.Changes) > 0 {
		d.Record = &route.Record{State: state.String(), Home: home, History: m.nextHistory(d, made)}
	}
}

func (m *memory) noteMove(g *Group, slot *Choice, made *record.Move) {
	if slot.Why == "" {
		return
	}
	// A bridge that was emptied has no Service of its own to leave.
	from := cmp.Or(slot.Current(), g.Service)
	to := slot.Chosen[0].Name
	g.Line.ForgetHold(to)
	if slot.Why == record.NotReady || slot.Why == record.Refusing {
		m.countFailure(g, from)
	}
	switch {
	case slot.Bridge == "":
		from = slot.Slot.Backends[0].Name
		made.Add(slot.Slot.ID, from, to, slot.Why)
		if from == cmp.Or(g.Service, from) && route.CouldNameService(from) {
			g.Line.Sent = record.Sent{From: from, Generation: m.stored.Generation}
		}
	case from == "" || slot.Pinned():
		// No traffic moves with a new bridge, or with one behind a pin.
		m.due = m.due || from != ""
	default:
		made.Add(slot.Slot.ID, from, to, slot.Why)
	}
}

// noteHolds writes the holds that only this run's probes can see, so that no other run makes
// those moves. It renews them once one is half over, and returns when to do so next.
func (m *memory) noteHolds(g *Group, refusing []*catalog.Service) time.Time {
	if len(refusing) == 0 {
		return time.Time{}
	}
	var ends []time.Time
	for _, service := range refusing {
		ends = append(ends, heldUntil(g.Line, service, m.now))
	}
	until := slices.MinFunc(ends, time.Time.Compare)
	if until.Sub(m.now) <= probeHoldTime/2 {
		until = m.now.Add(probeHoldTime).Truncate(time.Second)
		for _, service := range refusing {
			g.Line.SetHold(record.Hold{Service: service.Name, Until: until})
		}
		m.due = true
	}
	return until.Add(-probeHoldTime / 2)
}

// noteCluster gives the line the tenant cluster of its selector, once that has had a Service of one.
func (m *memory) noteCluster(g *Group) {
	recorded := m.state.ClusterOf(g.Line.Group.Selector)
	cluster := recorded
	for _, slot := range g.Slots {
		switch {
		case cluster != "" || !slot.Bound():
		case slot.Tenancy.Settled:
			cluster = slot.Tenancy.Cluster
		case len(slot.Chosen) > 0 && !slot.FollowsPin():
			cluster = slot.Chosen[0].Cluster()
		}
	}
	g.Line.Cluster = cluster
	m.due = m.due || cluster != recorded
}

func (m *memory) nextHistory(d *Decision, made record.Move) string {
	earlier := record.Moves(m.stored.Record.History)
	if len(earlier) > 0 {
		// The same move is due again only if it was never made.
		same := func(a, b record.Change) bool { return a.Why == b.Why && a.String() == b.String() }
		repeats := len(d.Noticed) == 0 && slices.EqualFunc(made.Changes, earlier[0].Changes, same)
		d.lastMoveFailed = d.lastMoveFailed || repeats
		if d.lastMoveFailed {
			earlier = earlier[1:]
		}
	}
	moves := append([]record.Move{made}, d.Noticed...)
	for i := range moves {
		moves[i].Time = m.now.Add(-time.Duration(i) * time.Millisecond)
	}
	return record.FormatHistory(append(moves, earlier...))
}

// History returns a route's last moves, the latest first, with those that admission has made since the record was written.
func (d Decision) History(stored *route.Route) []record.Move {
	recorded := record.Moves(stored.Record.History)
	if d.lastMoveFailed && len(recorded) > 0 {
		recorded = recorded[1:]
	}
	moves := slices.Concat(d.Noticed, recorded)
	return moves[:min(len(moves), record.MaxMoves)]
}
