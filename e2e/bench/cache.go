package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// cache replaces 1,000 Services and repairs their Ingresses, with live and with
// cached lookups, in namespaces of two sizes. It sets --concurrency, because the
// default pacing would hide the difference.
func (b *bench) cache(ctx context.Context) error {
	const count = 1000
	fmt.Println("\n| Services in a namespace | Lookups | Repairs a second | A stamp | A CREATE | Kyverno's CPU | Its peak RSS |\n|---|---|---|---|---|---|---|")
	for n, size := range []int{100, 1000} {
		first := n * count
		place := func(i int) tenant { return tenant{fmt.Sprintf("of-%d-%d", size, i/size), i} }
		var namespaces []string
		for i := first; i < first+count; i += size {
			namespaces = append(namespaces, place(i).namespace)
		}
		if err := b.populate(ctx, first, first+count, place, 0); err != nil {
			return err
		}
		for generation, lookups := range []string{"live", "cached"} {
			options := stack.Policies(selector.CEL)
			if lookups == "cached" {
				options.Cached = namespaces
			}
			if err := b.freshKyverno(ctx, options); err != nil {
				return err
			}
			cpu := -b.Kyverno.CPUTime()
			if err := errors.Join(inParallel(first, first+count, 4, func(i int) error {
				return errors.Join(b.deleteService(ctx, place(i), generation), b.addService(ctx, place(i), generation+1))
			}), b.awaitIdle(ctx, b.Kyverno)); err != nil {
				return err
			}
			m, err := b.measure(ctx, ": 1000 repaired", "--concurrency=5", "-n", strings.Join(namespaces, ","))
			if err != nil {
				return err
			}
			cpu += b.Kyverno.CPUTime()
			peak := fmt.Sprintf("%.0f MiB", b.Kyverno.PeakMiB())
			var single latencies
			if err := b.samples(ctx, namespaces[0], true, &single); err != nil {
				return err
			}
			fmt.Printf("| %d | %s | %.0f | %s | %s | %s | %s |\n", size, lookups, count/m.Took.Seconds(),
				short(percentile(single.stamp, 50)), short(percentile(single.create, 50)), short(cpu), peak)
		}
	}
	return nil
}
