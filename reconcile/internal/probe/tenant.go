package probe

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
)

// tenant is what one namespace wants.
type tenant struct {
	wanted  map[netip.AddrPort]bool
	results selector.Probes
	// line holds the addresses that wait for an attempt, in the order in which they are due.
	line []attempt
	// dialling holds those that are having one.
	dialling map[netip.AddrPort]bool
	lastTurn int
	// tried is closed, and replaced, whenever an attempt ends.
	tried chan struct{}
}

type attempt struct {
	address netip.AddrPort
	due     time.Time
}

func newTenant() *tenant {
	return &tenant{results: selector.Probes{}, dialling: map[netip.AddrPort]bool{}, tried: make(chan struct{})}
}

// idle reports whether the tenant can be forgotten.
func (t *tenant) idle() bool { return len(t.wanted) == 0 && len(t.dialling) == 0 }

// want forgets the addresses that are no longer wanted, and puts the untried ones at the head of the line.
func (t *tenant) want(addresses []netip.AddrPort) {
	t.wanted = make(map[netip.AddrPort]bool, len(addresses))
	var untried []attempt
	for _, address := range addresses {
		_, tried := t.results[address]
		if !t.wanted[address] && !tried && !t.dialling[address] {
			untried = append(untried, attempt{address: address})
		}
		t.wanted[address] = true
	}
	maps.DeleteFunc(t.results, func(address netip.AddrPort, _ selector.Probe) bool { return !t.wanted[address] })
	repeats := slices.DeleteFunc(t.line, func(a attempt) bool {
		_, tried := t.results[a.address]
		return !tried
	})
	t.line = slices.Concat(untried, repeats)
}

func (t *tenant) comesBefore(other *tenant) bool {
	if len(t.dialling) != len(other.dialling) {
		return len(t.dialling) < len(other.dialling)
	}
	return t.lastTurn < other.lastTurn
}
