package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// burst replaces 1,000 Services and repairs their Ingresses, in namespaces of two
// sizes. It sets --concurrency.
func (b *bench) burst(ctx context.Context) error {
	const count = 1000
	fmt.Println("\n| Services in a namespace | Repairs a second | Kyverno's CPU | Its peak RSS |\n|---|---|---|---|")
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
		if err := b.freshKyverno(ctx, stack.Policies(route.CEL)); err != nil {
			return err
		}
		cpu := -b.Kyverno.CPUTime()
		replace := func(i int) error {
			return errors.Join(b.deleteService(ctx, place(i), 0), b.addService(ctx, place(i), 1))
		}
		if err := errors.Join(inParallel(first, first+count, 4, replace), b.awaitIdle(ctx, b.Kyverno)); err != nil {
			return err
		}
		m, err := b.measure(ctx, ": 1000 repaired", "--concurrency=5", "-n", strings.Join(namespaces, ","))
		if err != nil {
			return err
		}
		cpu += b.Kyverno.CPUTime()
		fmt.Printf("| %d | %.0f | %s | %.0f MiB |\n", size, count/m.Took.Seconds(), short(cpu), b.Kyverno.PeakMiB())
	}
	return nil
}
