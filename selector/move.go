package selector

import (
	"slices"
	"time"
)

// Observation is what a decision depends on beside the cluster's objects.
type Observation struct {
	Now    time.Time
	Probes Probes
}

// contest decides whether one slot that takes one Service should move, and where.
type contest struct {
	Observation
	route  *Route
	slot   *SlotDecision
	memory memory
	// current is the Service in use, or nil if that is gone or no candidate.
	current *Service
	ready   []*Service
}

// ruling is the end of a contest.
type ruling struct {
	chosen *Service
	// why is empty if the slot stays.
	why Why
	// next is the Service that a planned move would go to, whether it is ready or not.
	next *Service
	hold Hold
	// lookAlike is another candidate, if nothing says which is meant.
	lookAlike *Service
	// probed are the candidates whose probes count, the most important first.
	probed []*Service
	// passedOver says why a ready candidate was left out.
	passedOver map[*Service]string
	// expires is when time alone could end the ruling, beside the end of a hold.
	expires time.Time
}

func newContest(route *Route, d *SlotDecision, m memory, seen Observation) contest {
	if !d.Options.Ready {
		seen.Probes = nil
		m.holds = nil
	}
	return contest{Observation: seen, route: route, slot: d, memory: m, current: d.current(), ready: filter(d.Candidates, d.isReady)}
}

func (c *contest) rule() ruling {
	r, rescues := c.rescue()
	if !rescues {
		r = c.plan()
	}
	if len(c.slot.Candidates) == 1 {
		return r
	}
	if c.slot.Options.Strategy == "" {
		r.lookAlike = c.route.findLookAlike(c.slot.Candidates, r.chosen)
	}
	if r.why == "" {
		r.next, _ = c.preferred(c.slot.Candidates)
	}
	r.passedOver = c.passedOver(rescues)
	if c.slot.Options.Ready {
		first := filter([]*Service{c.current, r.chosen, r.hold.Service}, func(s *Service) bool { return slices.Contains(c.ready, s) })
		r.probed = slices.Concat(first, c.ready)
	}
	return r
}

func (c *contest) passedOver(rescues bool) map[*Service]string {
	reasons := map[*Service]string{}
	if rescues {
		answering := c.answering()
		for _, service := range c.ready {
			if findByName(answering, service.Name) == nil {
				reasons[service] = "does not accept connections"
			}
		}
		return reasons
	}
	for _, service := range filter(c.ready, func(s *Service) bool { return s != c.current && c.restored(s) }) {
		switch better, _ := c.better([]*Service{service}); {
		case better == nil:
		case slices.Contains(c.memory.left, service.Name):
			reasons[service] = "was left in a planned move, and only a restore makes it look better"
		default:
			reasons[service] = "was made when the Service in use was made again, so only a restore makes it look better"
		}
	}
	return reasons
}

// rescue leaves a Service that is gone, is no candidate or does not answer. Nothing holds it up.
func (c *contest) rescue() (ruling, bool) {
	switch {
	case c.current == nil && len(c.ready) == 0:
		return ruling{chosen: c.refuge(c.slot.Candidates), why: c.whyLost()}, true
	case c.current == nil:
		return ruling{chosen: c.refuge(c.answering()), why: c.whyLost()}, true
	case len(c.ready) == 0:
		return ruling{chosen: c.current}, true
	case !slices.Contains(c.ready, c.current):
		return ruling{chosen: c.refuge(c.answering()), why: NotReady}, true
	case c.probe(c.current).keepsRefusing() && len(c.accepting()) > 0:
		return c.rescueFromRefusals()
	default:
		return ruling{}, false
	}
}

// rescueFromRefusals leaves a Service whose refusals can be told from a NetworkPolicy's. It was seen to
// accept, or a planned move has just left one that accepts for it, which the probes would now hold.
func (c *contest) rescueFromRefusals() (ruling, bool) {
	at, change, _ := LastChange(c.route.recordedMoves(), c.slot.Slot.ID)
	planned := change.Why.Planned() && change.To == c.current.Name
	since := c.Now.Sub(at).Abs()
	premature := planned && since < probeHoldTime && findByName(c.accepting(), change.From) != nil
	switch {
	case !c.probe(c.current).lost() && !premature:
		return ruling{}, false
	// An overlapping Job may have seen it accept since this run last tried.
	case planned && since < refusingTime:
		return ruling{chosen: c.current, expires: at.Add(refusingTime)}, true
	default:
		return ruling{chosen: c.refuge(c.accepting()), why: Refusing}, true
	}
}

func (c *contest) whyLost() Why {
	name := c.slot.currentName()
	switch {
	case name == "" || name == Placeholder:
		return FirstMatch
	case c.slot.namespace.service(name) == nil:
		return Gone
	default:
		return Unmatched
	}
}

func (c *contest) probe(service *Service) Probe {
	address, _ := c.slot.address(service)
	return c.Probes[address]
}

func (c *contest) accepting() []*Service {
	return filter(c.ready, func(s *Service) bool { return c.probe(s).last == Accepted })
}

// answering returns the ready candidates against which no probe speaks, or else all
// ready ones. A NetworkPolicy can look like a refusal, so one counts only beside an acceptance.
func (c *contest) answering() []*Service {
	anyAccepts := len(c.accepting()) > 0
	answering := filter(c.ready, func(s *Service) bool {
		if last := c.probe(s).last; last != NoReply {
			return last != Refused || !anyAccepts
		}
		return !c.heldByRecord(s)
	})
	if len(answering) == 0 {
		return c.ready
	}
	return answering
}

// refuge returns the best Service of a pool for a rescue. With no strategy, a
// look-alike gets the slot only if no successor can, and no predecessor.
func (c *contest) refuge(pool []*Service) *Service {
	if len(pool) == 1 || c.slot.Options.Strategy != "" {
		return c.slot.best(pool)
	}
	for _, old := range slices.Concat(c.memory.back, []identity{c.memory.inUse}) {
		if found := c.heir(pool, old); found != nil {
			return found
		}
	}
	return c.route.latest(pool, pool[0].identity())
}

// heir returns the Service of a pool that best stands for an old one: itself or
// its latest successor, or else its latest predecessor. It is nil if there is none.
func (c *contest) heir(pool []*Service, old identity) *Service {
	if found := c.route.latest(c.unrestored(pool, old), old); found != nil {
		return found
	}
	// A tenant cluster's leftover stays ready for good, so only a probe can speak for it.
	if old.isOfTenant() {
		pool = filter(pool, func(s *Service) bool { return c.probe(s).last == Accepted })
	}
	return nearest(pool, old)
}

// plan leaves a Service that answers for one that is preferred and ready, unless something holds the move.
func (c *contest) plan() ruling {
	target, why := c.preferred(c.ready)
	if target == nil {
		return ruling{chosen: c.current}
	}
	if hold := c.hold(target); hold.Reason != "" {
		return ruling{chosen: c.current, hold: hold}
	}
	return ruling{chosen: target, why: why}
}

// preferred returns the Service of a pool that the slot should be on in place of the current one, or nil.
func (c *contest) preferred(pool []*Service) (*Service, Why) {
	target, why := c.better(filter(pool, func(s *Service) bool { return s != c.current && !c.restored(s) }))
	// A rescue can have gone to the predecessor, which is no look-alike.
	if why == FromLookAlike && c.route.succeeds(target, c.current.identity()) {
		return target, ToSuccessor
	}
	if target == nil {
		return nil, ""
	}
	return target, why
}

// better is preferred for a pool without the current Service, whatever a restore has done.
func (c *contest) better(pool []*Service) (*Service, Why) {
	if len(pool) == 0 {
		return nil, ""
	}
	if c.slot.Options.Strategy != "" {
		return c.betterByStrategy(pool)
	}
	for _, old := range c.memory.back {
		if c.memory.leadsBack(c.slot, c.route, c.current, old) {
			break
		}
		found := c.heir(pool, old)
		// A predecessor is left for nothing less than the old Service, or a successor of it.
		onPredecessor := resembles(c.current, old)
		if found != nil && (!onPredecessor || c.memory.leadsBack(c.slot, c.route, found, old)) {
			return found, FromLookAlike
		}
		if onPredecessor {
			break
		}
	}
	return c.route.latest(pool, c.current.identity()), ToSuccessor
}

// betterByStrategy first goes back from a Service that had its pods sooner after a restore.
func (c *contest) betterByStrategy(pool []*Service) (*Service, Why) {
	for _, old := range c.memory.back {
		if findByName(pool, old.name) != nil && c.memory.restoredWith(c.slot, c.current, old) {
			return c.slot.best(c.unrestored(pool, old)), ByStrategy
		}
	}
	best := c.slot.best(append(pool, c.current))
	if best == c.current {
		return nil, ""
	}
	return best, ByStrategy
}
