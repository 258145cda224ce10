package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

var errOutOfTime = errors.New("the pass ran out of time")

// withTimeout sets no deadline for zero.
func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w after %s", errOutOfTime, timeout))
}

// run connects the parts of one pass or watch: the reader fills the cache, the
// syncer plans from it, the queue gives tasks their turns, and the status holds
// the results.
type run struct {
	started time.Time
	reader  *reader
	syncer  *syncer
	queue   *queue.Queue
	status  *status
	events  *events

	scopes      sync.WaitGroup
	stopSyncing func()
	// listed is closed once every scope has been listed and, in a watch, asked for
	// its changes, and passed once each route has had a result.
	listed, passed chan struct{}
	// passTook is set before passed is closed.
	passTook time.Duration
	// followed is whether a watch can follow any of its scopes.
	followed atomic.Bool
}

// startRun works in the background until ctx ends.
func startRun(ctx context.Context, r *Reconciler, watching bool) *run {
	o := &r.options
	run := &run{started: time.Now(), events: startEvents(ctx, r.client, r.log, watching), listed: make(chan struct{}), passed: make(chan struct{})}
	run.status = &status{entries: map[string]map[entryKey]*entry{}, feedErrors: map[feed]error{}, progress: o.Progress}
	run.status.announce = func(route *route, result Result, a attempt) {
		if logResult(r.log, result); o.DryRun == DryRunNone {
			run.events.record(route, result, a)
		}
	}
	changes := newChanges()
	run.syncer = &syncer{
		writer: &writer{options: o, client: r.client, refresher: r.newRefresher(), status: run.status},
		cache:  newCache(r.inputs, changes), changes: changes, watching: watching,
	}
	run.reader = &reader{client: r.client, cache: run.syncer.cache, status: run.status, log: r.log, watching: watching, endpoints: map[string]*sync.Once{}}
	for _, scope := range o.listed() {
		run.reader.endpoints[scope] = &sync.Once{}
	}
	run.syncer.requireEndpoints = func(namespace string) { run.reader.requireEndpoints(ctx, namespace) }
	limits := queue.Options{Concurrency: max(0, o.Concurrency), MaxRepairs: o.MaxPatches, MaxLoad: selector.MaxFetched, Watching: watching}
	if watching {
		run.syncer.writer.turnTimeout = o.Timeout
		limits.TurnEnded = func(route queue.Key) { changes.add(route.Namespace, time.Time{}) }
	}
	run.queue = queue.New(ctx, limits)
	run.syncer.queue = run.queue
	run.stopSyncing = run.syncer.start(ctx)

	run.status.firstPass.Add(1)
	for _, scope := range o.listed() {
		run.scopes.Go(func() {
			listing, cancel := withTimeout(ctx, run.syncer.writer.turnTimeout)
			defer cancel()
			listings := run.reader.list(listing, scope)
			namespaces := run.syncer.cache.namespaces(scope)
			run.status.firstPass.Add(len(namespaces))
			changes.beginFirstPass(scope, namespaces, watching)
			if watching && run.reader.follow(ctx, listings) {
				run.followed.Store(true)
			}
		})
	}
	go func() {
		run.scopes.Wait()
		close(run.listed)
		run.status.firstPass.Done()
		run.status.firstPass.Wait()
		run.passTook = time.Since(run.started)
		close(run.passed)
	}()
	return run
}

// awaitPass reports whether the first pass was over before ctx ended.
func (r *run) awaitPass(ctx context.Context) bool {
	select {
	case <-r.passed:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// finish waits for the parts, whose context must have ended, and reports. The
// error is what cut the first pass short, if anything did.
func (r *run) finish(repairsSince time.Time, cutShort error) Report {
	<-r.listed
	r.queue.Wait()
	r.stopSyncing()
	r.reader.following.Wait()
	r.queue.Drain()
	r.events.finish()
	report := r.status.report(repairsSince)
	if cutShort != nil && slices.ContainsFunc(report.Results, func(result Result) bool { return result.Outcome == Deferred }) {
		report.Err = errors.Join(report.Err, fmt.Errorf("stopped before every repair was made: %w", cutShort))
	}
	return report
}
