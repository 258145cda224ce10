package selector

import (
	"slices"
	"time"
)

// departureGrace is how long a route waits for its rescue, which brings the record with it,
// before a departure gets a write of its own. It is shorter than the overlap of two Jobs.
const departureGrace = 5 * time.Second

// Departure is what a watch remembers of a Service that has been deleted or relabelled. A route
// that was annotated in place has no record of its Service's labels, and needs them from then on.
type Departure struct {
	// At is when the watch saw it go.
	At         time.Time
	identity   identity
	labelCount int
}

// Depart returns false if the Service goes on with the same labels. Its next version is nil after a deletion.
func (s *Service) Depart(next *Service, at time.Time) (Departure, bool) {
	goesOn := next != nil && next.deleting == s.deleting
	if goesOn && slices.Equal(s.Labels, next.Labels) {
		return Departure{}, false
	}
	return Departure{At: at, identity: s.identity(), labelCount: len(s.Labels)}, true
}

// SetDepartures takes those of a namespace, by the names of their Services.
func (c Catalog) SetDepartures(namespace string, departures map[string]Departure) {
	if len(departures) == 0 {
		return
	}
	if c[namespace] == nil {
		c[namespace] = &Namespace{}
	}
	c[namespace].departures = departures
}

// departure returns what is remembered of a Service that is no longer a candidate.
func (g *group) departure(name string) (Departure, bool) {
	d := g.slots[0]
	if d.namespace == nil || d.candidate(name) != nil {
		return Departure{}, false
	}
	departure, found := d.namespace.departures[name]
	return departure, found
}

// recordDeparture has the labels of the group's Service written while only this run knows them.
// It returns when that will be due, or zero.
func (g *group) recordDeparture() time.Time {
	departure, departed := g.departure(g.inUse.name)
	if !departed || g.recorded.inUse.likeness != "" || g.slots[0].Options.Strategy != "" {
		return time.Time{}
	}
	// A bridge is removed at once, and with it the name of its Service.
	bridged := g.slots[0].Bridge != ""
	if due := departure.At.Add(departureGrace); g.now.Before(due) && !bridged {
		return due
	}
	g.due = true
	return time.Time{}
}
