package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// overlap replaces a Service every 2 s across three Jobs, which start and end as the default install's do.
func (b *bench) overlap(ctx context.Context) error {
	const jobs, period, length = 3, time.Minute, 75 * time.Second
	if err := errors.Join(b.populate(ctx, 0, 100, spread, 0), b.UsePolicies(ctx, stack.Policies(route.CEL))); err != nil {
		return err
	}
	var running errgroup.Group
	for i := range jobs {
		running.Go(func() error {
			time.Sleep(time.Duration(i) * period)
			return b.binary.Command(ctx, "--watch-for="+length.String()).Run()
		})
	}
	var delays []time.Duration
	end := time.Now().Add(jobs * period)
	for now := range time.Tick(2 * time.Second) {
		if now.After(end) {
			break
		}
		took, err := b.replaceAndAwait(ctx, spread(0), len(delays)+1)
		if err != nil {
			return err
		}
		delays = append(delays, took)
	}
	worst := slices.Max(delays)
	b.print(row{
		work:     fmt.Sprintf("A Service replaced %d times across three Jobs", len(delays)),
		measured: fmt.Sprintf("worst %s, median %s", short(worst), short(percentile(delays, 50))),
		target:   "worst < 1 s", met: worst < time.Second,
	})
	return running.Wait()
}
