package selector

import (
	"slices"
	"time"
)

// A restore from a backup makes every Service again, in any order. The record tells
// one by a Service whose creation time is not the recorded one.
const (
	// restoreWindow is how far apart two Services can be made by one restore. It is
	// short, since a rollout that follows a re-created Service so closely is taken for a restore.
	restoreWindow = time.Minute
	// slowRestoreWindow takes its place for a Service that the record knows to be a leftover.
	slowRestoreWindow = 10 * time.Minute
)

// restoredWith reports whether one restore has given a Service and a recorded
// one new creation times, which then say nothing of which is better.
func (m memory) restoredWith(d *SlotDecision, service *Service, old identity) bool {
	again := d.candidate(old.name)
	remade := again != nil && old.likeness != "" && !again.Created.Equal(old.created)
	if !remade || service.Name == old.name {
		return false
	}
	window := restoreWindow
	if slices.Contains(m.left, service.Name) {
		window = slowRestoreWindow
	}
	return service.Created.Sub(again.Created).Abs() < window
}

// leadsBack reports whether a Service is the old one or a successor of it, and not only by a restore.
func (m memory) leadsBack(d *SlotDecision, route *Route, service *Service, old identity) bool {
	return route.continues(service, old) && !m.restoredWith(d, service, old)
}

// unrestored leaves out of a pool the Services that were restored with the old one.
func (c *contest) unrestored(pool []*Service, old identity) []*Service {
	return filter(pool, func(s *Service) bool { return !c.memory.restoredWith(c.slot, s, old) })
}

// restored reports whether only a restore can have made a Service look better than
// the one in use. The way back is known by names and labels, which a restore keeps.
func (c *contest) restored(service *Service) bool {
	isWayBack := slices.ContainsFunc(c.memory.back, func(old identity) bool {
		return old.name == service.Name || (resembles(service, old) && !resembles(c.current, old))
	})
	recorded := c.memory.inUse
	recorded.name = c.current.Name
	return !isWayBack && c.memory.restoredWith(c.slot, service, recorded)
}
