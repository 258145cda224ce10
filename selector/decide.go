// Package selector decides which Service each backend of a route should name. A route and Services go
// in, and a choice for each slot comes out. It has no client, clock or logger.
//
// Start at Decide. It sorts the slots into groups (group.go), and Choose applies the rules to each
// (choose.go), with the help of its home (home.go). Package admit does the same as Kyverno's policies would.
package selector

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Observation is what a decision depends on beside the cluster's objects.
type Observation struct {
	Now    time.Time
	Probes Probes
}

// Decision says what the governed slots of a route should name.
type Decision struct {
	// Invalid is set if the annotations are wrong. There are no Slots then.
	Invalid *route.InvalidError
	Slots   []Choice
	// OverLimit is the message that admission refuses the route with if its lookups fetch too many Services.
	OverLimit string

	// Record is what the route has to remember from now on. It is nil if the stored record will do.
	Record *route.Record
	// Noticed is what admission has moved by itself since the record was written, the latest first.
	Noticed []record.Move
	// WayBack names a Service that the release before would have gone back to, until the route has a home.
	WayBack string
	// Probed are the addresses whose probes could change the decision.
	Probed []netip.AddrPort
	// Expires is when time alone could change the decision, or zero.
	Expires time.Time

	matches []catalog.Match
	// lastMoveFailed is whether the latest move in the history was sent, and not made.
	lastMoveFailed bool
}

// Decide is the binary's choice for a stored route: which slots to rescue, which to move as planned, and which moves to hold.
func Decide(stored *route.Route, services catalog.Catalog, seen Observation) Decision {
	decision, memory := begin(stored, services, seen.Now)
	if memory == nil {
		return decision
	}
	for i := range decision.Slots {
		if slot := &decision.Slots[i]; slot.Options.Strategy.Spreads() && slot.NoMatch == "" {
			slot.Chosen = slot.ReadyList(slot.IsReady)
			slot.Hold = drainHold(slot.Match, slot.Chosen...)
		}
	}
	for _, g := range memory.groups {
		decision.chooseFor(g, seen)
	}
	for i := range decision.Slots {
		decision.Slots[i].Conclude(services)
	}
	if pause := record.Paused(stored.Pause, seen.Now); pause != nil {
		decision.expireAt(pause.Until)
	}
	memory.remember(&decision)
	return decision
}

// Notice is a decision that moves nothing, and only brings the record up to date with what admission has done. It has no Slots.
func Notice(stored *route.Route, services catalog.Catalog, now time.Time) Decision {
	decision, memory := begin(stored, services, now)
	decision.Slots = nil
	if memory != nil {
		memory.remember(&decision)
	}
	return decision
}

// begin finds the candidates, and reads the record. It returns no memory if there is nothing to decide.
func begin(stored *route.Route, services catalog.Catalog, now time.Time) (Decision, *memory) {
	if !stored.Annotated() {
		return Decision{}, nil
	}
	slots, invalid := stored.Governed(stored)
	if invalid != nil {
		return Decision{Invalid: invalid}, nil
	}
	services.FollowBridges(slots)
	state := record.ParseState(stored.Record.State)
	matches := services.Find(slots, stored, state)
	decision := Decision{Slots: NewChoices(matches), OverLimit: catalog.OverLimit(matches), matches: matches}
	return decision, recall(stored, state, &decision, now)
}

// chooseFor chooses for each slot of a group, and leaves the group with its next Service and home.
func (d *Decision) chooseFor(g *Group, seen Observation) {
	leader := cmp.Or(g.Leader(), g.Slots[0])
	in := Input{Match: leader.Match, Home: g.Home, Ready: leader.IsReady, Plans: true, Seen: seen, Line: g.Line}
	// Slots that start from the same Service end alike, however many there are.
	outcomes := map[string]Choice{}
	for _, slot := range g.Slots {
		slot.Canary = g.IsCanary(slot)
		if slot.NoMatch != "" || slot.Canary {
			continue
		}
		in.Service = g.startOf(slot)
		outcome, known := outcomes[in.Service]
		if !known {
			outcome = d.outcomeOf(in, !leader.FollowsPin())
			outcomes[in.Service] = outcome
		}
		slot.take(outcome, in.Service)
	}
	follows := func(slot *Choice) bool { return len(slot.Chosen) > 0 && !slot.FollowsPin() && !slot.Canary }
	if at := slices.IndexFunc(g.Slots, follows); at >= 0 {
		g.Line.Service = g.Slots[at].Chosen[0].Name
		g.Home = g.Slots[at].Home
	} else {
		g.Home = NextHome(leader.Match, g.Home, leader.Candidate(g.Service))
	}
	in.Home = g.Home
	for _, slot := range g.Slots {
		if slot.NoMatch == "" && slot.Canary {
			d.chooseForCanary(slot, in)
		}
	}
}

// chooseForCanary leaves a canary on its Service unless that is drained. The input has the home that its group ends with.
func (d *Decision) chooseForCanary(slot *Choice, in Input) {
	own := slot.Candidate(slot.Current())
	if !own.Drained {
		slot.Chosen = []*catalog.Service{own}
		return
	}
	in.Service = own.Name
	slot.take(d.outcomeOf(in, true), own.Name)
}

// startOf names the Service from which the choice for a slot starts. That is its group's, unless the
// whole group is pinned, or a strategy takes each slot from where it is.
func (g *Group) startOf(slot *Choice) string {
	if g.Leader() == nil || slot.Options.Strategy != "" {
		return cmp.Or(slot.Current(), g.Service)
	}
	return g.Service
}

// outcomeOf applies the rules. Unless they are in force, as they are not behind a pin, nothing is probed or waited for.
func (d *Decision) outcomeOf(in Input, inForce bool) Choice {
	c := newChooser(in)
	result := c.choose()
	if result.Service == nil {
		return Choice{}
	}
	outcome := Choice{Chosen: []*catalog.Service{result.Service}, Why: result.Why, Hold: result.Hold, Home: result.Home}
	if next := c.preferred(result.Service, c.Candidates); len(next) > 0 && result.Why == "" {
		outcome.Next = next[0]
	}
	if inForce {
		d.Probed = append(d.Probed, c.addressesToProbe(result)...)
		d.expireAt(result.Expires)
	}
	return outcome
}

// take gives a slot the outcome of the choice that started from the named Service.
func (c *Choice) take(outcome Choice, start string) {
	if len(outcome.Chosen) == 0 {
		c.NoMatch = NoFirstHome(c.Match)
		return
	}
	c.Home = outcome.Home
	if c.FollowsPin() {
		c.Chosen = []*catalog.Service{cmp.Or(outcome.Hold.Service, outcome.Chosen[0])}
		return
	}
	c.Chosen = outcome.Chosen
	c.Hold = outcome.Hold
	c.Next = outcome.Next
	switch current := c.Current(); {
	case current == c.Chosen[0].Name:
	case current == start, current == "" && c.Bridge != "":
		c.Why = outcome.Why
	case c.Candidate(current) != nil:
		c.Why = record.Return
	default:
		c.Why = whyLost(c.Match, current)
	}
}

func (d *Decision) expireAt(t time.Time) {
	if !t.IsZero() && (d.Expires.IsZero() || t.Before(d.Expires)) {
		d.Expires = t
	}
}

// Stale reports whether a slot is to name something else.
func (d Decision) Stale() bool { return slices.ContainsFunc(d.Slots, Choice.Stale) }

// AwaitsProbe reports whether a planned move waits for the first result of a probe.
func (d Decision) AwaitsProbe() bool {
	return slices.ContainsFunc(d.Slots, func(c Choice) bool { return c.Hold.AwaitsProbe })
}

// For returns the choice for the slot with that ID, or nil if no selector or pin governs it.
func (d Decision) For(slotID string) *Choice {
	if i := slices.IndexFunc(d.Slots, func(c Choice) bool { return c.Slot.ID == slotID }); i >= 0 {
		return &d.Slots[i]
	}
	return nil
}

// Stamp returns the annotations that have admission carry out the decision. The proposal covers the slots
// that stay too, so that admission lists nothing, and moves none of them for knowing less than the binary does.
func (d Decision) Stamp(stored *route.Route, timestamp string) map[string]string {
	var proposal []record.Proposed
	for _, c := range d.Slots {
		if !c.Pinned() && c.Bridge == "" && len(c.Chosen) > 0 {
			proposal = append(proposal, record.Proposed{Slot: c.Slot.ID, From: c.Owned(c.Slot.Backends).Names(), To: c.Owned(c.Want).Names()})
		}
	}
	return record.Annotations(stored, timestamp, proposal, d.Record)
}

// Fetched returns how many Services admission reads to decide on the route.
func (d Decision) Fetched() int {
	total, _ := catalog.Fetched(d.matches)
	return total
}
