package reconcile

import (
	"maps"
	"sync"
	"time"
)

const (
	// planShare keeps a namespace that never stops changing to a fifth of a core.
	planShare = 5
	// planBurst is the budget of a quiet namespace, which refills while it is spent. So the
	// plan for a deleted Service does not hold up the one for its replacement.
	planBurst = 50 * time.Millisecond
	maxRest   = time.Second
)

// pacer gives each namespace a budget of time for planning. The zero value is ready,
// and safe for concurrent use.
type pacer struct {
	mutex sync.Mutex
	// refilled holds when a namespace will have its whole budget again. One that has it is left out.
	refilled map[string]time.Time
}

// spend counts a plan, and returns how long its namespace has to rest.
func (p *pacer) spend(namespace string, began, ended time.Time) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.refilled == nil {
		p.refilled = map[string]time.Time{}
	}
	owed := max(0, p.refilled[namespace].Sub(began))
	owed += (planShare - 1) * ended.Sub(began)
	const allowance = planShare * planBurst
	owed = min(owed, allowance+maxRest)

	maps.DeleteFunc(p.refilled, func(_ string, at time.Time) bool { return at.Before(ended) })
	p.refilled[namespace] = ended.Add(owed)
	return max(0, owed-allowance)
}
