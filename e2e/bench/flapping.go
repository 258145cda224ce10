package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// flappingEndpoints has the two Services of many Ingresses take turns at being
// ready, so that each turn calls for a rescue of all of them.
func (b *bench) flappingEndpoints(ctx context.Context) error {
	if err := errors.Join(b.createServices(ctx, loud, 2, webService), b.createIngresses(ctx, loud, 100, web), b.useCEL(ctx)); err != nil {
		return err
	}
	watcher, err := b.startWatching(ctx)
	if err != nil {
		return err
	}
	defer watcher.Kill()

	var flapping errgroup.Group
	flapping.Go(func() error {
		for turn := range 100 {
			err := errors.Join(
				b.SetEndpoints(ctx, loud, stack.EndpointSlice(fmt.Sprint("s", turn%2), "r")),
				b.SetEndpoints(ctx, loud, stack.EndpointSlice(fmt.Sprint("s", (turn+1)%2), "n")))
			if err != nil {
				return err
			}
			time.Sleep(200 * time.Millisecond)
		}
		return nil
	})
	// By then the flapping has built up a backlog, if it can.
	time.Sleep(10 * time.Second)
	err = b.timeQuiet(ctx, "Endpoints that flap five times a second under 100 Ingresses", 2*time.Second)
	err = errors.Join(err, flapping.Wait())
	b.printMemory("Kyverno's peak RSS after 100 flaps", b.Kyverno.PeakMiB(), 384)
	return err
}
