package queue

import (
	"cmp"

	"golang.org/x/time/rate"
)

const (
	// unprovenSlots is how many real stamps may be in flight until one has shown
	// that the policy is in force.
	unprovenSlots = 5
	defaultSlots  = 20
	// Stamps keep to half of the 100 requests a second that Kyverno's client
	// allows for the whole cluster.
	stampRate, stampBurst = 50, 200
)

// Policy is what a turn has shown about the Kyverno policy.
type Policy int

// A turn that sent no stamp, or got no reply, shows nothing.
const (
	PolicyUnknown Policy = iota
	PolicyInForce
	PolicyMissing
)

// concurrency decides how many turns run at once, and how fast stamps start.
type concurrency struct {
	// fixed is --concurrency, or zero.
	fixed int
	pace  *rate.Limiter
	// proven is whether the last stamp that showed anything was mutated, and
	// missed whether any was not.
	proven, missed bool
}

func newConcurrency(fixed int) concurrency {
	if fixed > 0 {
		return concurrency{fixed: fixed, pace: rate.NewLimiter(rate.Inf, 0)}
	}
	return concurrency{pace: rate.NewLimiter(stampRate, stampBurst)}
}

func (c *concurrency) limit(lane Lane) int {
	if lane == Repair && !c.proven {
		return cmp.Or(c.fixed, unprovenSlots)
	}
	return cmp.Or(c.fixed, defaultSlots)
}

// dryRunFirst keeps a missing policy from causing a write to every stale route.
func (c *concurrency) dryRunFirst(inFlight int) bool {
	return c.missed || !c.proven && inFlight >= unprovenSlots
}

func (c *concurrency) learn(policy Policy) {
	if policy != PolicyUnknown {
		c.proven, c.missed = policy == PolicyInForce, c.missed || policy == PolicyMissing
	}
}

// slots counts the turns that run in one lane.
type slots struct {
	taken int
	held  map[string]holding
}

// holding is what one namespace's running turns take.
type holding struct{ slots, load int }

// allows keeps a quarter of the slots for namespaces that hold none, so turns
// that hang cannot block another tenant.
func (s *slots) allows(namespace string, limit, load, maxLoad int) bool {
	held := s.held[namespace]
	if held.slots == 0 {
		return s.taken < limit
	}
	return s.taken < limit-max(1, limit/4) && held.load+load <= maxLoad
}

// add takes a slot for n = 1, and gives it back for n = -1.
func (s *slots) add(namespace string, n, load int) {
	held := s.held[namespace]
	s.taken, s.held[namespace] = s.taken+n, holding{held.slots + n, held.load + n*load}
	if held.slots+n == 0 {
		delete(s.held, namespace)
	}
}
