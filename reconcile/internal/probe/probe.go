// Package probe finds out which Services accept connections. It connects, sends
// nothing, and closes. Package selector says which addresses, and what the results mean.
package probe

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/myorg/ingress-reconciler/selector"
)

const (
	// interval is the least time between two attempts at one address.
	interval = time.Second
	// attemptsPerSecond and maxSockets bound all namespaces together.
	attemptsPerSecond = 500
	maxSockets        = 128
	// maxSocketsPerNamespace leaves sockets for the others while one namespace's attempts all hang.
	maxSocketsPerNamespace = 32
)

// Options configure a Prober.
type Options struct {
	Dial Dialer
	// Repeat has each address tried again and again. Otherwise it is tried once.
	Repeat bool
	// Changed is called when a result of the namespace has changed. It must not block.
	Changed func(namespace string)
}

// Prober tries the addresses that each namespace wants, and keeps the results. Namespaces
// take turns. It is safe for concurrent use. A nil Prober stands for a run without probes.
type Prober struct {
	options Options
	// wake tells Run that an attempt may have become possible.
	wake chan struct{}

	mutex   sync.Mutex
	tenants map[string]*tenant
	sockets int
	turns   int
}

// New returns a Prober that makes no attempt until Run.
func New(options Options) *Prober {
	return &Prober{options: options, wake: make(chan struct{}, 1), tenants: map[string]*tenant{}}
}

// Want replaces the addresses of a namespace. Those that are new go first, in the given order.
func (p *Prober) Want(namespace string, addresses []netip.AddrPort) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	t := p.tenants[namespace]
	if t == nil && len(addresses) == 0 {
		return
	}
	if t == nil {
		t = newTenant()
		p.tenants[namespace] = t
	}
	t.want(addresses)
	if t.idle() {
		delete(p.tenants, namespace)
	}
	p.nudge()
}

// Results returns what is known of a namespace's addresses now.
func (p *Prober) Results(namespace string) selector.Probes {
	if p == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if t := p.tenants[namespace]; t != nil {
		return maps.Clone(t.results)
	}
	return selector.Probes{}
}

// Await returns once each address of the namespace has a result, or ctx ends.
func (p *Prober) Await(ctx context.Context, namespace string) {
	for {
		tried := p.nextResult(namespace)
		if tried == nil {
			return
		}
		select {
		case <-tried:
		case <-ctx.Done():
			return
		}
	}
}

// nextResult returns nil if no result is missing.
func (p *Prober) nextResult(namespace string) <-chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	t := p.tenants[namespace]
	if t == nil || len(t.results) == len(t.wanted) {
		return nil
	}
	return t.tried
}

// Run makes attempts until ctx ends, and returns once the last has ended.
func (p *Prober) Run(ctx context.Context) {
	if p == nil {
		return
	}
	var attempts sync.WaitGroup
	defer attempts.Wait()
	pace := rate.NewLimiter(attemptsPerSecond, maxSocketsPerNamespace)
	for pace.Wait(ctx) == nil {
		namespace, address, found := p.awaitTurn(ctx)
		if found {
			attempts.Go(func() { p.try(ctx, namespace, address) })
		}
	}
}

// awaitTurn returns the next attempt once it may start, or false once ctx has ended.
func (p *Prober) awaitTurn(ctx context.Context) (string, netip.AddrPort, bool) {
	for {
		namespace, address, wait := p.take(time.Now())
		if wait == 0 {
			return namespace, address, true
		}
		select {
		case <-p.wake:
		case <-time.After(wait):
		case <-ctx.Done():
			return "", netip.AddrPort{}, false
		}
	}
}

// take starts the turn of the namespace with the fewest sockets, and among those the
// longest unserved. If none can have one, it says how long to wait.
func (p *Prober) take(now time.Time) (namespace string, address netip.AddrPort, wait time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	wait = time.Minute
	var next *tenant
	for name, t := range p.tenants {
		hasSocket := p.sockets < maxSockets && len(t.dialling) < maxSocketsPerNamespace
		switch {
		case len(t.line) == 0, !hasSocket:
		case t.line[0].due.After(now):
			wait = min(wait, t.line[0].due.Sub(now))
		case next == nil || t.comesBefore(next):
			next = t
			namespace = name
		}
	}
	if next == nil {
		return "", netip.AddrPort{}, wait
	}
	address = next.line[0].address
	next.line = next.line[1:]
	next.dialling[address] = true
	p.sockets++
	p.turns++
	next.lastTurn = p.turns
	return namespace, address, 0
}

func (p *Prober) try(ctx context.Context, namespace string, address netip.AddrPort) {
	reply := p.options.Dial(ctx, address)
	// An attempt that the end of the run cut short has shown nothing.
	if ctx.Err() == nil && p.finish(namespace, address, reply) {
		p.options.Changed(namespace)
	}
}

// finish frees the socket of an attempt, and reports whether its result is news.
func (p *Prober) finish(namespace string, address netip.AddrPort, reply selector.Reply) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	defer p.nudge()
	t := p.tenants[namespace]
	p.sockets--
	delete(t.dialling, address)
	close(t.tried)
	t.tried = make(chan struct{})
	if t.idle() {
		delete(p.tenants, namespace)
	}
	if !t.wanted[address] {
		return false
	}
	before := t.results[address]
	t.results[address] = before.After(reply)
	if p.options.Repeat {
		t.line = append(t.line, attempt{address: address, due: time.Now().Add(interval)})
	}
	return t.results[address] != before
}

func (p *Prober) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}
