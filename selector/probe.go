package selector

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	// refusalsToLose is how many refusals in a row show that a Service has stopped accepting.
	refusalsToLose = 3
	// refusingTime is how long a watch takes to see that many.
	refusingTime = refusalsToLose * time.Second
	// maxProbed is how many candidates of a slot are probed.
	maxProbed = 16
)

// Reply is how one attempt to connect ended.
type Reply uint8

const (
	// NoReply is the state before the first attempt has ended.
	NoReply Reply = iota
	// Accepted is a connection that was made.
	Accepted
	// Refused is a reset or a rejection.
	Refused
	// TimedOut is any other failure. It says nothing about the Service.
	TimedOut
)

// Probe is what the attempts to connect to one address have shown.
type Probe struct {
	last         Reply
	everAccepted bool
	refusals     uint8
}

// After returns the probe with one more attempt.
func (p Probe) After(reply Reply) Probe {
	next := Probe{last: reply, everAccepted: p.everAccepted || reply == Accepted}
	if reply == Refused {
		next.refusals = min(p.refusals+1, refusalsToLose)
	}
	return next
}

// Probes holds a Probe for each address that has been tried. It is nil in a run that makes none.
type Probes map[netip.AddrPort]Probe

// address returns the one address at which a candidate may be probed: its cluster IP, which the API server gave it.
// An external name and a headless Service have none. One that is local to a node would tell only about the Job's.
func (c *chooser) address(service *catalog.Service) (netip.AddrPort, bool) {
	ip, err := netip.ParseAddr(service.ClusterIP)
	port, exposed := service.Port(c.Slot.Port)
	if err != nil || !exposed || service.ExternalName != "" || service.NodeLocal {
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(ip, uint16(port.Number)), true
}

func (c *chooser) probe(service *catalog.Service) Probe {
	if len(c.Seen.Probes) == 0 {
		return Probe{}
	}
	address, _ := c.address(service)
	return c.Seen.Probes[address]
}

func (c *chooser) accepts(service *catalog.Service) bool { return c.probe(service).last == Accepted }

// answers reports whether a candidate is ready, and no probe speaks against it. A NetworkPolicy
// can look like a refusal, so one counts only beside an acceptance.
func (c *chooser) answers(service *catalog.Service) bool {
	refused := c.anyAccepts && c.probe(service).last == Refused
	held := !c.accepts(service) && !heldUntil(c.Line, service, c.Seen.Now).IsZero()
	return c.Ready(service) && !refused && !held
}

// acceptingInPlaceOf returns the eligible candidates whose probes show that the current Service does not answer.
// That keeps refusing while they accept, and either it was seen to accept, or they have its shape and are newer.
func (c *chooser) acceptingInPlaceOf(current *catalog.Service) []*catalog.Service {
	probe := c.probe(current)
	if probe.refusals < refusalsToLose {
		return nil
	}
	return catalog.Filter(c.eligible(current, c.ready), func(s *catalog.Service) bool {
		isLaterRelease := s.Created.After(current.Created) && c.ShapeOf(s).Equal(c.ShapeOf(current))
		return c.accepts(s) && (probe.everAccepted || isLaterRelease)
	})
}

// rescueFromRefusals undoes no planned move at once, since an overlapping Job may have seen a later acceptance.
func (c *chooser) rescueFromRefusals(current *catalog.Service, accepting []*catalog.Service) move {
	at, change, _ := record.LastChange(record.Moves(c.Route.Record.History), c.Slot.ID)
	if change.Why.Planned() && change.To == current.Name && c.Seen.Now.Sub(at).Abs() < refusingTime {
		return move{expires: at.Add(refusingTime)}
	}
	return move{to: c.inOrder(accepting)[0], why: record.Refusing}
}

// addressesToProbe returns those of the Service in use and of the ready ones that the slots could move to, the most
// important first. Some TCP servers punish a connection that says nothing, so a TCPRoute's are probed only for a planned move.
func (c *chooser) addressesToProbe(result Result) (addresses []netip.AddrPort) {
	isPlanning := result.Why.Planned() || result.Hold.probeAlone
	if c.Seen.Probes == nil || (c.Route.Kind == route.TCPRoute && !isPlanning) {
		return nil
	}
	current := cmp.Or(c.Candidate(c.Service), result.Service)
	others := c.eligible(current, c.ready)
	if len(others) == 0 {
		return nil
	}
	services := []*catalog.Service{current, result.Service, cmp.Or(result.Hold.Service, current)}
	if c.Route.Kind != route.TCPRoute {
		services = append(services, others...)
	}
	for _, service := range catalog.Filter(services, c.Ready) {
		if address, has := c.address(service); has && len(addresses) < maxProbed && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
