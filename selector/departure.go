package selector

import (
	"slices"
	"time"
)

// departureGrace is how long a route waits for its rescue, which brings the record with it,
// before a departure gets a write of its own. By default, two Jobs overlap for longer.
const departureGrace = 5 * time.Second

// Departure is a change by which a Service may have left a selector: a deletion, or new labels.
// A route that was annotated in place has no record of the old labels, and needs them from then on.
type Departure struct {
	// At is when a watch saw the change.
	At time.Time
	// was and became hold only what a selector and an identity read. After a deletion, became is nil.
	was, became *Service
}

// Depart takes the Service's next version, which is nil if there is none. It returns false if the
// change is no departure, or if the Service has too many labels to keep.
func (s *Service) Depart(next *Service, at time.Time) (Departure, bool) {
	deleted := next == nil || next.deleting
	switch {
	case s.deleting, len(s.Labels) > maxHashedLabels:
		return Departure{}, false
	case deleted:
		return Departure{At: at, was: s.remains()}, true
	case slices.Equal(s.Labels, next.Labels), len(next.Labels) > maxHashedLabels:
		return Departure{}, false
	default:
		return Departure{At: at, was: s.remains(), became: next.remains()}, true
	}
}

func (s *Service) remains() *Service {
	return &Service{Name: s.Name, Created: s.Created, Labels: s.Labels, ClusterIP: s.ClusterIP}
}

func (d Departure) leaves(selector Selector) bool {
	stillMatches := d.became != nil && selector.Matches(d.became)
	return selector.Matches(d.was) && !stillMatches
}

// SetDepartures takes those of a namespace, the earliest first.
func (c Catalog) SetDepartures(namespace string, departures []Departure) {
	if len(departures) == 0 {
		return
	}
	if c[namespace] == nil {
		c[namespace] = &Namespace{}
	}
	c[namespace].departures = departures
}

// departure returns the change by which a Service left the group's selector, unless it is a candidate again.
func (g *group) departure(name string) (Departure, bool) {
	d := g.slots[0]
	if d.namespace == nil || d.candidate(name) != nil {
		return Departure{}, false
	}
	for _, departure := range slices.Backward(d.namespace.departures) {
		if departure.was.Name == name && departure.leaves(d.Options.Selector) {
			return departure, true
		}
	}
	return Departure{}, false
}

// recordDeparture has the labels of the group's Service written while only this run knows them.
// It returns when that will be due, or zero.
func (g *group) recordDeparture() time.Time {
	if g.recorded.inUse.likeness != "" || g.slots[0].Options.Strategy != "" {
		return time.Time{}
	}
	departure, departed := g.departure(g.inUse.name)
	if !departed {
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
