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
func (c *repairCap) allows(namespace string, slots *slots) bool {
	return c.limit == 0 || c.used+slots.taken < c.limitFor(namespace, slots.held[namespace].slots)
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
