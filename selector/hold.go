package selector

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// settleTime is how long a Service with fewer endpoints has to stop growing. A pod
	// that waits for a node is in no EndpointSlice.
	settleTime = 30 * time.Second
	// firstPenalty is how long a Service waits after it has lost the slot in a rescue.
	// It doubles for each further time within failureMemory.
	firstPenalty  = 30 * time.Second
	failureMemory = time.Hour
	// probeHoldTime is how long runs without probes obey one that has them.
	probeHoldTime = 5 * time.Minute
)

// Hold is what keeps a slot from a planned move. The zero value holds nothing.
type Hold struct {
	// Service is the one that the slot is to move to.
	Service *Service
	// Reason says what is missing, and until when if time alone ends it.
	Reason string
	// Until is when the hold ends by itself, or zero.
	Until time.Time
	// AwaitsProbe is whether the first result of a probe is missing.
	AwaitsProbe bool

	// byProbe is whether this run's probes hold the move, whatever else does.
	byProbe bool
}

// hold returns the first thing that holds a planned move. A pause comes first, as a person set it.
func (c *contest) hold(target *Service) Hold {
	probes := c.probeHold(target)
	hold := cmp.Or(c.pauseHold(), c.endpointsHold(target), probes, c.failureHold(target))
	if hold.Reason == "" {
		return Hold{}
	}
	hold.Service = target
	hold.byProbe = probes.byProbe
	hold.Reason = fmt.Sprintf("%s: the move from %s to %s is held: %s", c.slot.Slot.ID, c.current.Name, target.Name, hold.Reason)
	return hold
}

func (c *contest) pauseHold() Hold {
	pause := c.route.Paused(c.Now)
	if pause == nil {
		return Hold{}
	}
	return Hold{Reason: "the route is " + pause.Describe(), Until: pause.Until}
}

// endpointsHold keeps all the traffic from going to the first of many pods.
func (c *contest) endpointsHold(target *Service) Hold {
	if !c.slot.Options.Ready || target.ExternalName != "" {
		return Hold{}
	}
	old := c.slot.namespace.tally(c.current, c.slot.Slot.Port)
	next := c.slot.namespace.tally(target, c.slot.Slot.Port)
	if next.ready >= old.ready {
		return Hold{}
	}
	counts := fmt.Sprintf("it has %d ready endpoints against %d", next.ready, old.ready)
	if next.starting > 0 {
		return Hold{Reason: counts + ", and more are starting"}
	}
	// The API server's times are rounded down to a second.
	until := next.changed.Add(settleTime + time.Second)
	if !until.After(c.Now) {
		return Hold{}
	}
	return Hold{Reason: counts + ", and may get more until " + formatTime(until), Until: until}
}

// probeHold only compares, since a NetworkPolicy may block every probe.
func (c *contest) probeHold(target *Service) Hold {
	_, oldHasAddress := c.slot.address(c.current)
	_, nextHasAddress := c.slot.address(target)
	old := c.probe(c.current)
	next := c.probe(target)
	switch {
	case !oldHasAddress, !nextHasAddress, next.last == Accepted:
		return Hold{}
	case c.Probes != nil && (old.last == NoReply || next.last == NoReply):
		return Hold{Reason: "its probe has yet to end", AwaitsProbe: true}
	case old.everAccepted && !old.lost():
		return Hold{Reason: "it does not accept connections yet", byProbe: true}
	case old.last != Refused && c.heldByRecord(target):
		until := c.memory.heldUntil(target.Name, c.Now)
		return Hold{Reason: "a probe found that it does not accept connections, which counts until " + formatTime(until), Until: until}
	default:
		return Hold{}
	}
}

func (c *contest) heldByRecord(service *Service) bool {
	return !c.memory.heldUntil(service.Name, c.Now).IsZero()
}

// heldUntil returns when a probe's hold on a Service ends, or zero if there is none.
// It passes over a hold that lasts longer than any run would have made it.
func (m memory) heldUntil(service string, now time.Time) time.Time {
	for _, hold := range m.holds {
		left := hold.until.Sub(now)
		if hold.service == service && left > 0 && left <= 2*probeHoldTime {
			return hold.until
		}
	}
	return time.Time{}
}

func (c *contest) failureHold(target *Service) Hold {
	for _, f := range c.memory.failures {
		// A Service that was made since has only the name of the one that failed.
		if f.service != target.Name || target.Created.After(f.last) || f.last.After(c.Now.Add(failureMemory)) {
			continue
		}
		if until := f.last.Add(f.penalty()); until.After(c.Now) {
			return Hold{Reason: fmt.Sprintf("it failed at %s, and waits until %s", formatTime(f.last), formatTime(until)), Until: until}
		}
	}
	return Hold{}
}

// penalty stays under failureMemory, so that a Service which fails at each try stays at the longest.
func (f failure) penalty() time.Duration {
	const mostDoublings = 6
	return firstPenalty << min(max(f.count-1, 0), mostDoublings)
}
