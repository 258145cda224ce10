package main

import (
	"context"
	"fmt"
	"time"
)

// status times that command as one namespace grows tenfold. Each route has a
// Service and an EndpointSlice of its own.
func (b *bench) status(ctx context.Context) error {
	const few = fleetSize / 10
	small, err := b.statusAfterAdding(ctx, 0, few)
	if err != nil {
		return err
	}
	b.print(row{work: "`status` of 1,000 routes in one namespace", measured: short(small)})

	large, err := b.statusAfterAdding(ctx, few, fleetSize)
	if err != nil {
		return err
	}
	b.printRatio("`status` of 10,000 routes in one namespace", large, "1,000", small, 12)
	return nil
}

// statusAfterAdding adds the routes from first up to end, and returns the median time of the command.
func (b *bench) statusAfterAdding(ctx context.Context, first, end int) (time.Duration, error) {
	const namespace = "infra"
	place := func(i int) tenant { return tenant{namespace, i} }
	if err := b.populate(ctx, first, end, place, 0); err != nil {
		return 0, err
	}
	summary := fmt.Sprintf(": %d current", end)
	var samples []time.Duration
	for range 5 {
		m, err := b.measure(ctx, summary, "status", "-n", namespace, "--kubeconfig", b.Kubeconfig)
		if err != nil {
			return 0, err
		}
		samples = append(samples, m.Took)
	}
	return percentile(samples, 50), nil
}
