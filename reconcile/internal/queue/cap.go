package queue

// repairCap applies --max-patches. Only turns that end in a repair count.
type repairCap struct {
	// limit is zero for no cap.
	limit int
	// reserve is the part of the limit that is kept for namespaces that have had
	// no repair yet. A watch has one, because their routes may go stale later.
	reserve int
	used    int
	usedBy  map[string]bool
}

// limitFor returns the limit as it holds for a namespace that has some repairs in flight.
func (c *repairCap) limitFor(namespace string, inFlight int) int {
	if c.usedBy[namespace] || inFlight > 0 {
		return c.limit - c.reserve
	}
	return c.limit
}

// allows reports whether one more repair fits if all in flight succeed.
func (c *repairCap) allows(namespace string, running *workers) bool {
	if c.limit == 0 {
		return true
	}
	return c.used+running.busy < c.limitFor(namespace, running.shares[namespace].workers)
}

// reached reports whether the namespace gets no repair until the cap is renewed.
func (c *repairCap) reached(namespace string) bool {
	return c.limit > 0 && c.used >= c.limitFor(namespace, 0)
}

func (c *repairCap) count(namespace string) {
	c.used++
	c.usedBy[namespace] = true
}

func (c *repairCap) renew() {
	c.used = 0
	clear(c.usedBy)
}

// countRepair tells the tasks for which this repair has used up the cap.
func (q *Queue) countRepair(namespace string) {
	q.cap.count(namespace)
	if !q.cap.reached(namespace) {
		return
	}
	for _, e := range q.entries {
		q.reportIfCapped(e)
	}
}

func (q *Queue) reportIfCapped(e *entry) {
	awaitsRepair := e.need.Lane == Repair && !e.running && e.delay == nil
	if awaitsRepair && !e.capped && q.cap.reached(e.key.Namespace) {
		e.reported = true
		e.capped = true
		e.task.Capped()
	}
}
