package selector

import (
	"net/netip"
	"slices"
	"time"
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

func (p Probe) keepsRefusing() bool { return p.refusals == refusalsToLose }

// lost reports whether the address was seen to accept, and has stopped.
func (p Probe) lost() bool { return p.everAccepted && p.keepsRefusing() }

// Probes holds a Probe for each address that has been tried. It is nil in a run that makes none.
type Probes map[netip.AddrPort]Probe

// address returns the one address at which a candidate may be probed: its cluster IP, which
// the API server gave it. An external name and a headless Service have none.
func (d *SlotDecision) address(service *Service) (netip.AddrPort, bool) {
	ip, err := netip.ParseAddr(service.ClusterIP)
	port, exposed := service.Port(d.Slot.Port)
	if err != nil || !exposed || service.ExternalName != "" {
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(ip, uint16(port.Number)), true
}

// addresses returns those of the first maxProbed Services that have one.
func (d *SlotDecision) addresses(services []*Service) (addresses []netip.AddrPort) {
	for _, service := range services {
		if len(addresses) == maxProbed {
			break
		}
		if address, has := d.address(service); has && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
