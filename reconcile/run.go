package reconcile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/events"
	"github.com/myorg/ingress-reconciler/reconcile/internal/probe"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/repair"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// run holds the parts of one pass or watch. The feeds fill the cache, the syncer
// plans from it, the queue gives repairs their turns, and the ledger holds the results.
type run struct {
	scope    *config.Scope
	watching bool
	// listTimeout bounds the first lists of a watch. A pass has one deadline for all.
	listTimeout time.Duration
	started     time.Time

	changes   *source.Changes
	cache     *source.Cache
	feeds     *source.Feeds
	syncer    *syncer
	queue     *queue.Queue
	ledger    *ledger
	firstPass *firstPass
	events    *events.Writer
	kyverno   *direct.Kyverno

	// listed is closed once every list has been made and, in a watch, asked for its changes.
	listed chan struct{}
	// followed is whether a watch can follow any of its lists.
	followed atomic.Bool
}

// newRun builds each part from those before it. Nothing is requested yet.
func (r *Reconciler) newRun(ctx context.Context, watching bool) *run {
	options := &r.options
	client := r.client
	scope := &options.Scope
	var turnTimeout time.Duration
	if watching {
		turnTimeout = options.Timeout
	}

	changes := source.NewChanges()
	cache := source.NewCache(source.NewInputs(scope), changes)
	feeds := source.NewFeeds(client, cache, options.Log)
	replan := func(namespace string) { changes.Add(namespace, time.Time{}) }
	var prober *probe.Prober
	if options.Probe {
		prober = probe.New(probe.Options{Dial: r.dial, Repeat: watching, Changed: replan})
	}
	observe := func(namespace string) selector.Observation {
		return selector.Observation{Now: time.Now(), Probes: prober.Results(namespace)}
	}

	eventWriter := events.NewWriter(ctx, client, watching, options.Log)
	pass := newFirstPass(options.Progress)
	results := newLedger(pass, announcer{log: options.Log, events: eventWriter, dryRun: options.DryRun})

	kyverno := direct.NewKyverno(ctx, client, scope)
	repairer := &repair.Repairer{
		Scope:       scope,
		DryRun:      options.DryRun,
		Client:      client,
		Refresher:   source.NewRefresher(scope, client),
		Kyverno:     kyverno,
		Recorder:    results,
		Observe:     observe,
		TurnTimeout: turnTimeout,
	}
	turns := queue.New(ctx, queue.Options{
		Concurrency: max(0, options.Concurrency),
		MaxRepairs:  options.MaxPatches,
		MaxLoad:     catalog.MaxFetched,
		Watching:    watching,
		// The route may have changed during its turn.
		TurnEnded: func(route queue.Key) { replan(route.Namespace) },
	})
	return &run{
		scope:       scope,
		watching:    watching,
		listTimeout: turnTimeout,
		started:     time.Now(),
		changes:     changes,
		cache:       cache,
		feeds:       feeds,
		queue:       turns,
		ledger:      results,
		firstPass:   pass,
		events:      eventWriter,
		kyverno:     kyverno,
		listed:      make(chan struct{}),
		syncer: &syncer{
			scope:     scope,
			watching:  watching,
			changes:   changes,
			cache:     cache,
			prober:    prober,
			observe:   observe,
			repairer:  repairer,
			queue:     turns,
			ledger:    results,
			firstPass: pass,
		},
	}
}

// startListing fills the cache in the background. A watch keeps it filled until ctx ends.
func (r *run) startListing(ctx context.Context) {
	var lists sync.WaitGroup
	for _, list := range r.scope.Lists() {
		lists.Go(func() { r.list(ctx, list) })
	}
	go func() {
		lists.Wait()
		close(r.listed)
		r.firstPass.allListed()
	}()
}

func (r *run) list(ctx context.Context, list string) {
	listing, cancel := deadline.WithTimeout(ctx, r.listTimeout)
	defer cancel()
	listings := r.feeds.List(listing, list)
	namespaces := r.cache.Namespaces(list)
	r.firstPass.expectNamespaces(len(namespaces))
	r.changes.BeginFirstPass(list, namespaces, r.watching)
	if r.watching && r.feeds.Follow(ctx, listings) {
		r.followed.Store(true)
	}
}

// startPlanning plans each namespace as it is listed or changes, and queues its repairs.
func (r *run) startPlanning(ctx context.Context) { r.syncer.start(ctx) }

// awaitRepairs returns once the first pass is over. If ctx ends first, it returns the cause.
func (r *run) awaitRepairs(ctx context.Context) error {
	select {
	case <-r.firstPass.over:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// close waits for the parts, whose context must have ended.
func (r *run) close() {
	<-r.listed
	r.queue.Wait()
	r.syncer.stop()
	r.feeds.Wait()
	r.queue.Drain()
	r.events.Close()
}

// report shows the repairs made since the given time. The error is what cut the
// first pass short, if anything did.
func (r *run) report(repairsSince time.Time, cutShort error) report.Report {
	result, outOfTime := r.ledger.report(repairsSince)
	errs, partial := r.feeds.Down.Errors()
	if outOfTime {
		errs = append(errs, deadline.ErrOutOfTime)
	}
	if cutShort != nil && result.Summary()[report.Deferred] > 0 {
		errs = append(errs, fmt.Errorf("stopped before every repair was made: %w", cutShort))
	}
	down := r.kyverno.DownSince(repairsSince)
	result.KyvernoDown = down != nil
	result.Err = errors.Join(append(errs, down)...)
	result.Partial = partial
	result.Ended = time.Now()
	result.Duration = r.firstPass.duration()
	return result
}
