package reconcile

import (
	"context"
	"net/netip"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
)

// probeWait is how long a pass waits for the probes of a namespace. Moves that still lack one stay held.
const probeWait = 10 * time.Second

// followUp is what the plans of a namespace ask for, beside their writes.
type followUp struct {
	// awaited are the addresses for which a planned move waits, and probed the others that count.
	awaited, probed []netip.AddrPort
	// probing are the routes that a pass has put off.
	probing []*snapshot.Route
	// expires is when time alone could first change a plan, or zero.
	expires time.Time
}

func (f *followUp) add(p *plan.Plan) {
	if p.Decision.AwaitsProbe() {
		f.awaited = append(f.awaited, p.Decision.Probed...)
	} else {
		f.probed = append(f.probed, p.Decision.Probed...)
	}
	f.expires = earlier(f.expires, p.Decision.Expires)
}

// earlier takes zero for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// syncAfterProbes plans the routes that a pass has put off, once their probes have ended.
func (s *syncer) syncAfterProbes(ctx context.Context, namespace string, needs followUp, current snapshot.Snapshot, cause source.Cause) {
	s.prober.Want(namespace, needs.awaited)
	waiting, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	s.prober.Await(waiting, namespace)
	current.Seen = s.observe(namespace)
	for _, route := range needs.probing {
		if p, planned := s.plan(ctx, route, current); planned {
			s.act(&p, cause)
		}
	}
}

// prepareNext forgets the routes that have left a namespace, and has it planned
// again when the first plan or result of the rest expires.
func (s *syncer) prepareNext(namespace string, routes []*snapshot.Route, plansExpire time.Time) {
	for _, key := range s.ledger.departed(namespace, routes) {
		if s.queue.Remove(key) {
			s.ledger.forget(key)
		}
	}
	if expires := earlier(plansExpire, s.ledger.firstExpiry(namespace)); !expires.IsZero() {
		s.changes.Pending.AddAfter(namespace, max(time.Until(expires), time.Second))
	}
}
