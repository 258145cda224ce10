package queue

const (
	// unprovenWorkers is how many real stamps may be in flight until one has shown
	// that the policy is in force.
	unprovenWorkers = 5
	// defaultWorkers bounds how long anyone else's write waits for Kyverno. Its client allows 100 requests
	// a second for the whole cluster, so a lookup behind this many stamps waits a fifth of a second.
	defaultWorkers = 20
	// upkeepWorkers leave most of those requests to repairs.
	upkeepWorkers = 5
)

// Policy is what a turn has shown about the Kyverno policy.
type Policy int

// A turn that sent no stamp, or got no reply, shows nothing.
const (
	PolicyUnknown Policy = iota
	PolicyInForce
	PolicyMissing
)

// concurrency decides how many turns run at once.
type concurrency struct {
	// fixed is --concurrency, or zero.
	fixed int
	// proven is whether the latest turn to show anything found the policy in force.
	proven bool
	// missed is whether any turn since Renew found it missing.
	missed bool
}

func (c *concurrency) limit(lane Lane) int {
	switch {
	case c.fixed > 0:
		return c.fixed
	case lane == Upkeep:
		return upkeepWorkers
	case lane == Repair && !c.proven:
		return unprovenWorkers
	default:
		return defaultWorkers
	}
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
