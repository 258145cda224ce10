package reconcile

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

// planGrace is how long planning goes on after a run has stopped, so that its
// report shows the last changes.
const planGrace = time.Second

// syncer plans the routes of each namespace that changes, and queues those that
// need a request. Each namespace has a goroutine of its own, so one that is costly
// to plan delays no other.
type syncer struct {
	writer           *writer
	cache            *cache
	queue            *queue.Queue
	requireEndpoints func(namespace string)
	watching         bool

	changes *changes
	running sync.WaitGroup
}

// start plans until stop is called. When ctx ends, so does planning, after the grace.
func (s *syncer) start(ctx context.Context) (stop func()) {
	planning, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(planGrace, func() { cancel(context.Cause(ctx)) }) })
	s.running.Go(func() {
		for {
			namespace, closed := s.changes.pending.Get()
			if closed {
				return
			}
			s.running.Go(func() {
				defer s.changes.pending.Done(namespace)
				began := time.Now()
				// The pause keeps a namespace that never stops changing to a fifth of a core.
				if firstPass := s.sync(planning, namespace); !firstPass {
					pause(ctx, min(4*time.Since(began), time.Second))
				}
			})
		}
	})
	return func() {
		s.changes.pending.ShutDown()
		s.running.Wait()
		for _, namespace := range s.changes.unplanned() {
			s.running.Go(func() { s.sync(planning, namespace) })
		}
		s.running.Wait()
	}
}

// sync acts on the plans of a namespace that differ from the last ones. It
// reports whether that was part of the first pass.
func (s *syncer) sync(ctx context.Context, namespace string) (firstPass bool) {
	status, options := s.writer.status, s.writer.options
	why := s.changes.take(namespace)
	firstPass = why.firstPass
	if firstPass {
		defer status.firstPass.Done()
	}
	snapshot, listed := s.cache.snapshot(namespace)
	if !listed {
		return firstPass
	}
	if !snapshot.hasEndpoints && !options.skips(namespace) && slices.ContainsFunc(snapshot.routes, func(r *route) bool { return r.AsksReadiness() }) {
		s.requireEndpoints(namespace)
		snapshot, _ = s.cache.snapshot(namespace)
	}
	routes := routesToPlan(options, namespace, snapshot, s.cache.has(s.cache.inputs.routes[selector.Ingress], namespace))
	// A pass over the whole cluster plans each namespace once, so results can take its memory.
	if !s.watching && len(options.Namespaces) == 0 {
		s.cache.release(namespace)
	}
	now := time.Now()
	for _, route := range routes {
		if ctx.Err() != nil {
			status.finish(route, route.result(Deferred, kube.Stopped(ctx, nil).Error()), attempt{})
			continue
		}
		p := planFromCache(options, route, snapshot)
		if planned := p.result(); status.isNew(route, planned, now) {
			s.act(&p, planned, why)
		}
	}
	// In a pass the cache never changes, so a second plan would undo what the tasks have found.
	if s.watching {
		s.prepareNext(namespace, routes)
	}
	return firstPass
}

// prepareNext forgets the routes that have left a namespace, and has it planned
// again when the first result of the rest expires.
func (s *syncer) prepareNext(namespace string, routes []*route) {
	others, expires := s.writer.status.others(namespace, routes)
	for _, key := range others {
		if s.queue.Remove(key) {
			s.writer.status.forget(key)
		}
	}
	if !expires.IsZero() {
		s.changes.pending.AddAfter(namespace, max(time.Until(expires), time.Second))
	}
}

// act leaves a route that is having its turn for the sync that follows that turn.
func (s *syncer) act(p *plan, planned Result, why cause) {
	status := s.writer.status
	if !p.needsWrite() && !p.needsRefresh() {
		if s.queue.Remove(p.route.key()) {
			status.accept(p, planned)
			status.finish(p.route, planned, attempt{})
		}
		return
	}
	status.expect(p, planned, why)
	task, need := s.writer.newTask(*p)
	s.queue.Add(p.route.key(), task, need, func() { status.accept(p, planned) })
}
