package selector

import (
	"fmt"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
)

const (
	// settleTime is how long a Service with fewer endpoints has to stop growing. A pod
	// that waits for a node is in no EndpointSlice.
	settleTime = 30 * time.Second
	// firstPenalty is how long a Service waits after it has been left for not answering.
	// It doubles for each further time within failureMemory.
	firstPenalty  = 30 * time.Second
	failureMemory = time.Hour
	// probeHoldTime is how long runs without probes obey one that has them.
	probeHoldTime = 5 * time.Minute
)

// Hold is what keeps a slot from a planned move. The zero value holds nothing.
type Hold struct {
	// Service is the one that the slot is to move to. It is nil if there is none to leave a drained one for.
	Service *catalog.Service
	// Reason says what is missing, and until when if time alone ends it.
	Reason string
	// Until is when the hold ends by itself, or zero.
	Until time.Time
	// AwaitsProbe is whether the first result of a probe is missing.
	AwaitsProbe bool

	// byProbe is whether only this run's probes show the cause.
	byProbe bool
	// refusing are all the preferred Services that those keep the slot from, whatever else holds it.
	refusing []*catalog.Service
	// probeAlone is whether nothing but a probe could hold it.
	probeAlone bool
}

// hold returns the first thing that holds a planned move. A pause comes first, as a person set it.
func (c *chooser) hold(current, target *catalog.Service) Hold {
	sooner := firstHold(c.pauseHold(), c.endpointsHold(current, target))
	probes := c.probeHold(current, target)
	failure := c.failureHold(target)
	hold := firstHold(sooner, probes, failure)
	if hold.Reason == "" {
		return Hold{}
	}
	hold.Service = target
	hold.probeAlone = sooner.Reason == "" && failure.Reason == ""
	hold.Reason = fmt.Sprintf("%s: the move from %s to %s is held: %s", c.Slot.ID, current.Name, target.Name, hold.Reason)
	return hold
}

func firstHold(holds ...Hold) Hold {
	return holds[max(0, slices.IndexFunc(holds, func(h Hold) bool { return h.Reason != "" }))]
}

// drainHold is for a slot that stays on these Services for want of others.
func drainHold(m *catalog.Match, inUse ...*catalog.Service) Hold {
	for _, service := range inUse {
		if service.Drained {
			return Hold{Reason: fmt.Sprintf("%s: Service %s is drained, and no other that the slot may use is ready", m.Slot.ID, service.Name)}
		}
	}
	return Hold{}
}

func (c *chooser) pauseHold() Hold {
	pause := record.Paused(c.Route.Pause, c.Seen.Now)
	if pause == nil {
		return Hold{}
	}
	return Hold{Reason: "the route is " + pause.Describe(), Until: pause.Until}
}

// endpointsHold keeps all the traffic from going to the first of many pods.
func (c *chooser) endpointsHold(current, target *catalog.Service) Hold {
	if !c.Options.Ready || target.ExternalName != "" {
		return Hold{}
	}
	old := c.Namespace.Tally(current, c.Slot.Port)
	next := c.Namespace.Tally(target, c.Slot.Port)
	if next.Ready >= old.Ready {
		return Hold{}
	}
	counts := fmt.Sprintf("it has %d ready endpoints against %d", next.Ready, old.Ready)
	if next.Starting > 0 {
		return Hold{Reason: counts + ", and more are starting"}
	}
	// The API server's times are rounded down to a second.
	until := next.Changed.Add(settleTime + time.Second)
	if !until.After(c.Seen.Now) {
		return Hold{}
	}
	return Hold{Reason: counts + ", and may get more until " + record.FormatTime(until), Until: until}
}

// probeHold only compares, since a NetworkPolicy may block every probe. If no
// candidate accepts, nothing is learnt, and a recorded hold stands.
func (c *chooser) probeHold(current, target *catalog.Service) Hold {
	_, oldHasAddress := c.address(current)
	_, nextHasAddress := c.address(target)
	isPending := c.probe(current).last == NoReply || c.probe(target).last == NoReply
	switch until := heldUntil(c.Line, target, c.Seen.Now); {
	case !nextHasAddress, c.accepts(target):
		return Hold{}
	case c.Seen.Probes != nil && oldHasAddress && isPending:
		return Hold{Reason: "its probe has yet to end", AwaitsProbe: true}
	case c.accepts(current):
		return Hold{Reason: "it does not accept connections yet", byProbe: true}
	case !until.IsZero():
		return Hold{Reason: "a probe found that it does not accept connections, which counts until " + record.FormatTime(until), Until: until}
	case !c.answers(target):
		return Hold{Reason: "it does not accept connections yet"}
	default:
		return Hold{}
	}
}

// heldUntil returns when a probe's hold on a Service ends, or zero if there is none.
// It passes over a hold that lasts longer than any run would have made it.
func heldUntil(line record.Line, service *catalog.Service, now time.Time) time.Time {
	for _, hold := range line.Holds {
		left := hold.Until.Sub(now)
		if hold.Service == service.Name && left > 0 && left <= 2*probeHoldTime {
			return hold.Until
		}
	}
	return time.Time{}
}

func (c *chooser) failureHold(target *catalog.Service) Hold {
	for _, f := range c.Line.Failures {
		// A Service that was made since has only the name of the one that failed.
		if f.Service != target.Name || target.Created.After(f.Last) || f.Last.After(c.Seen.Now.Add(failureMemory)) {
			continue
		}
		if until := f.Last.Add(penalty(f)); until.After(c.Seen.Now) {
			reason := fmt.Sprintf("it failed at %s, and waits until %s", record.FormatTime(f.Last), record.FormatTime(until))
			return Hold{Reason: reason, Until: until}
		}
	}
	return Hold{}
}

// penalty stays under failureMemory, so that a Service which fails at each try stays at the longest.
func penalty(f record.Failure) time.Duration {
	const mostDoublings = 6
	return firstPenalty << min(max(f.Count-1, 0), mostDoublings)
}
