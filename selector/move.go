package selector

import (
	"slices"
	"time"
)

const (
	// restoreWindow is how far apart two Services can be made by one restore from a backup. It is
	// short, since a rollout that follows a re-created Service so closely is taken for a restore.
	restoreWindow = time.Minute
	// slowRestoreWindow takes its place for a Service that the record knows to be a leftover.
	slowRestoreWindow = 10 * time.Minute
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
}

func newContest(route *Route, d *SlotDecision, m memory, seen Observation) contest {
	if !d.Options.Ready {
		seen.Probes = nil
		m.hold = probeHold{}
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
	case c.probe(c.current).lost() && len(c.accepting()) > 0:
		return ruling{chosen: c.refuge(c.accepting()), why: Refusing}, true
	default:
		return ruling{}, false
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
// look-alike gets the slot only if no successor can.
func (c *contest) refuge(pool []*Service) *Service {
	if len(pool) == 1 || c.slot.Options.Strategy != "" {
		return c.slot.best(pool)
	}
	for _, old := range slices.Concat(c.memory.back, []identity{c.memory.inUse}) {
		if found := c.route.latest(pool, old); found != nil {
			return found
		}
	}
	return c.route.latest(pool, pool[0].identity())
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
		best := c.slot.best(append(pool, c.current))
		if best == c.current {
			return nil, ""
		}
		return best, ByStrategy
	}
	for _, old := range c.memory.back {
		if c.route.continues(c.current, old) {
			break
		}
		if found := c.route.latest(pool, old); found != nil {
			return found, FromLookAlike
		}
	}
	return c.route.latest(pool, c.current.identity()), ToSuccessor
}

// restored reports whether one restore has given a Service and the one in use new creation times,
// which then say nothing of which is better. A Service to go back to is known by its name.
func (c *contest) restored(service *Service) bool {
	remade := c.memory.inUse.likeness != "" && !c.memory.inUse.created.Equal(c.current.Created)
	if !remade || slices.ContainsFunc(c.memory.back, func(old identity) bool { return old.name == service.Name }) {
		return false
	}
	window := restoreWindow
	if slices.Contains(c.memory.left, service.Name) {
		window = slowRestoreWindow
	}
	return service.Created.Sub(c.current.Created).Abs() < window
}
