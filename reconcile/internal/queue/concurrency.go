package queue

import (
	"cmp"

	"golang.org/x/time/rate"
)

const (
	// unprovenWorkers is how many real stamps may be in flight until one has shown
	// that the policy is in force.
	unprovenWorkers = 5
	defaultWorkers  = 20
	// Stamps keep to half of the 100 requests a second that Kyverno's client
	// allows for the whole cluster.
	stampRate  = 50
	stampBurst = 200
	// upkeepBurst is how much of the burst upkeep may use. The rest is always there for repairs.
	upkeepBurst = 10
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
	// proven is whether the latest turn to show anything found the policy in force.
	proven bool
	// missed is whether any turn since Renew found it missing.
	missed bool
}

func newConcurrency(fixed int) concurrency {
	if fixed > 0 {
		return concurrency{fixed: fixed, pace: rate.NewLimiter(rate.Inf, 0)}
	}
	return concurrency{pace: rate.NewLimiter(stampRate, stampBurst)}
}

func (c *concurrency) limit(lane Lane) int {
	if lane == Repair && !c.proven {
		return cmp.Or(c.fixed, unprovenWorkers)
	}
	return cmp.Or(c.fixed, defaultWorkers)
}

// takeStamp reports whether the pace allows a stamp now, and if so counts it.
func (c *concurrency) takeStamp(lane Lane) bool {
	onlyReserveLeft := c.fixed == 0 && c.pace.Tokens() < stampBurst-upkeepBurst+1
	if lane == Upkeep && onlyReserveLeft {
		return false
	}
	return c.pace.Allow()
}

// dryRunFirst keeps a missing policy from causing a write to every stale route.
func (c *concurrency) dryRunFirst(inFlight int) bool {
	tooManyUnproven := !c.proven && inFlight >= unprovenWorkers
	return c.missed || tooManyUnproven
}

func (c *concurrency) learn(policy Policy) {
	switch policy {
	case PolicyInForce:
		c.proven = true
	case PolicyMissing:
		c.proven = false
		c.missed = true
	}
}
