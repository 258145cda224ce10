package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/probe"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/repair"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// planGrace is how long planning goes on after a run has stopped, so that its
// report shows the last changes.
const planGrace = time.Second

// syncer plans the routes of each namespace that changes, and queues those that
// need a request. Each namespace has a goroutine of its own, so one that is costly
// to plan delays no other.
type syncer struct {
	scope    *config.Scope
	watching bool

	changes   *source.Changes
	cache     *source.Cache
	prober    *probe.Prober
	observe   func(namespace string) selector.Observation
	repairer  *repair.Repairer
	queue     *queue.Queue
	ledger    *ledger
	firstPass *firstPass

	pacer   pacer
	running sync.WaitGroup
}

// start plans until stop is called. When ctx ends, so does planning, after the grace.
func (s *syncer) start(ctx context.Context) {
	planning, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		time.AfterFunc(planGrace, func() { cancel(context.Cause(ctx)) })
	})
	s.running.Go(func() { s.prober.Run(ctx) })
	s.running.Go(func() {
		var workers sync.WaitGroup
		for {
			namespace, stopped := s.changes.Pending.Get()
			if stopped {
				break
			}
			workers.Go(func() { s.work(ctx, planning, namespace) })
		}
		workers.Wait()
		for _, namespace := range s.changes.Unplanned() {
			workers.Go(func() { s.work(ctx, planning, namespace) })
		}
		workers.Wait()
	})
}

// stop returns once the last changes have been planned.
func (s *syncer) stop() {
	s.changes.Pending.ShutDown()
	s.running.Wait()
}

// work plans until planning ends.
func (s *syncer) work(ctx, planning context.Context, namespace string) {
	defer s.changes.Pending.Done(namespace)
	began := time.Now()
	cause := s.changes.Take(namespace)
	if current, listed := s.cache.Snapshot(namespace); listed {
		s.sync(planning, namespace, current, cause)
	}
	if cause.FirstPass {
		s.firstPass.namespacePlanned()
		return
	}
	rest := s.pacer.spend(namespace, began, time.Now())
	deadline.Sleep(ctx, rest)
}

// sync plans each route of a namespace, and acts on the plans that differ from the last ones.
func (s *syncer) sync(ctx context.Context, namespace string, current snapshot.Snapshot, cause source.Cause) {
	routes := plan.Routes(s.scope, namespace, current, s.cache.HasIngresses(namespace))
	// A pass over the whole cluster plans each namespace once, so results can take its memory.
	if !s.watching && len(s.scope.Namespaces) == 0 {
		s.cache.Release(namespace)
	}
	current.Seen = s.observe(namespace)
	s.repairer.Kyverno.Witness(routes...)
	var needs followUp
	for _, route := range routes {
		p, planned := s.plan(ctx, route, current)
		if !planned {
			continue
		}
		needs.add(&p)
		// A pass plans a route only once, so it puts off one that a probe is about to decide.
		if !s.watching && p.Decision.AwaitsProbe() && !p.Moves() {
			needs.probing = append(needs.probing, route)
			continue
		}
		s.act(&p, cause)
	}
	if s.watching {
		s.prober.Want(namespace, slices.Concat(needs.awaited, needs.probed))
		s.prepareNext(namespace, routes, needs.expires)
	} else if len(needs.probing) > 0 {
		s.syncAfterProbes(ctx, namespace, needs, current, cause)
	}
}

// plan returns false, and reports the route as deferred, once ctx has ended.
func (s *syncer) plan(ctx context.Context, route *snapshot.Route, current snapshot.Snapshot) (plan.Plan, bool) {
	if ctx.Err() != nil {
		s.ledger.Finish(route, route.Result(report.Deferred, kube.Stopped(ctx, nil).Error()), repair.Attempt{})
		return plan.Plan{}, false
	}
	return plan.FromCache(s.scope, route, current), true
}

// act carries out a plan, unless an earlier plan of the route said the same.
func (s *syncer) act(p *plan.Plan, cause source.Cause) {
	planned := p.Result()
	switch {
	case !s.ledger.isNew(p.Route, planned, time.Now()):
	case p.NeedsWrite(), p.NeedsRefresh():
		s.enqueue(p, planned, cause)
	default:
		s.settle(p, planned)
	}
}

// enqueue is for a plan that needs a request. The queue turns it down while the route's last task is running.
// The plan then still counts as new, and the end of that task has the namespace planned again.
func (s *syncer) enqueue(p *plan.Plan, planned report.Result, cause source.Cause) {
	s.ledger.showPending(p, planned, cause)
	task, need := s.repairer.NewTask(*p)
	s.queue.Add(keyOf(p.Route), task, need, func() { s.ledger.markHandled(p, planned) })
}

// settle makes the result of a plan that needs no request final. Like enqueue, it leaves a route whose task is running.
func (s *syncer) settle(p *plan.Plan, planned report.Result) {
	if isIdle := s.queue.Remove(keyOf(p.Route)); isIdle {
		s.ledger.markHandled(p, planned)
		s.ledger.Finish(p.Route, planned, repair.Attempt{})
	}
}

func keyOf(route *snapshot.Route) queue.Key {
	return queue.Key{Namespace: route.Namespace, Kind: string(route.Kind), Name: route.Name}
}
