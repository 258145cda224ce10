package main

import (
	"context"
	"errors"
	"time"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ready gives some tenants of a fleet a successor to their Service. Their routes move
// when it gets ready, and are rescued when it loses its endpoints.
func (b *bench) ready(ctx context.Context) error {
	if err := errors.Join(b.populate(ctx, 0, fleetSize, spread, 0), b.UsePolicies(ctx, stack.Policies(route.CEL))); err != nil {
		return err
	}
	err := inParallel(0, watchSamples, 2, func(i int) error {
		return errors.Join(b.setEndpoints(ctx, sampled(i), 1, "nnn"), b.addBareService(ctx, sampled(i), 1))
	})
	if err := errors.Join(err, b.writesWithTwoCandidates(ctx)); err != nil {
		return err
	}
	watcher, err := b.startWatching(ctx)
	if err != nil {
		return err
	}
	defer watcher.Kill()
	for _, step := range []struct {
		work, endpoints string
		movesTo         int
		limit           time.Duration
	}{
		{"Watching the 10,000: a successor gets ready, to Ingress moved", allReady, 1, 250 * time.Millisecond},
		{"Watching the 10,000: endpoints lost, to Ingress rescued", "", 0, rescueLimit},
	} {
		err := b.printDelays(step.work, step.limit, func(t tenant) (time.Duration, error) {
			return b.timeRepair(ctx, t, step.movesTo, nothing, func() error { return b.setEndpoints(ctx, t, 1, step.endpoints) })
		})
		if err != nil {
			return err
		}
	}
	b.printMemory("Peak RSS while watching", watcher.PeakMiB(), 0)
	return nil
}

// writesWithTwoCandidates shows what readiness adds to a write that has no proposal.
func (b *bench) writesWithTwoCandidates(ctx context.Context) error {
	var one, two []time.Duration
	for i := range fleetNamespaces {
		alone, aloneErr := b.timeStamp(ctx, spread(100*i))
		paired, err := b.timeStamp(ctx, sampled(i))
		if err := errors.Join(aloneErr, err); err != nil {
			return err
		}
		one = append(one, alone)
		two = append(two, paired)
	}
	b.printRatio("A write without a proposal, and two candidates", percentile(two, 50), "one candidate, which reads no slice", percentile(one, 50), 0)
	return nil
}

// timeStamp pauses first, as sample does.
func (b *bench) timeStamp(ctx context.Context, t tenant) (time.Duration, error) {
	time.Sleep(110 * time.Millisecond)
	return timed(func() error {
		reply, err := b.stamp(ctx, t)
		return expect(reply, err, t.serviceName(0))
	})
}
