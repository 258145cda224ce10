package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

const pairedPaths = 9

// pairs measures Kyverno's memory for an Ingress whose paths each have two
// candidates, in a namespace with many EndpointSlices.
func (b *bench) pairs(ctx context.Context) error {
	ingress, services := stack.PairedPaths("web", pairedPaths)
	err := errors.Join(b.EnsureNamespace(ctx, loud), inParallel(0, 2000, 4, func(i int) error {
		return b.SetEndpoints(ctx, loud, stack.EndpointSlice(fmt.Sprint("other-", i), strings.Repeat("r", 20)))
	}), inParallel(0, len(services), 4, func(i int) error { return b.CreateService(ctx, loud, services[i]) }), b.useCEL(ctx))
	if err != nil {
		return err
	}
	ingresses := b.Client.NetworkingV1().Ingresses(loud)
	if _, err := ingresses.Create(ctx, ingress, metav1.CreateOptions{}); err != nil {
		return err
	}
	byStamp := func(int) error {
		_, err := b.measure(ctx, ": 1 repaired")
		return err
	}
	if err := b.rescueAgainAndAgain(ctx, "stamps", byStamp); err != nil {
		return err
	}
	return b.rescueAgainAndAgain(ctx, "direct writes", func(round int) error {
		patch := fmt.Appendf(nil, `{"metadata":{"labels":{"round":"%d"}}}`, round)
		reply, err := ingresses.Patch(ctx, ingress.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return expect(reply, err, readyIn(round)+"-0")
	})
}

// readyIn returns the letter of the Services that are ready in a round.
func readyIn(round int) string { return []string{"b", "a"}[round%2] }

// rescueAgainAndAgain has each path's two Services take turns at being ready, and ends as it began.
func (b *bench) rescueAgainAndAgain(ctx context.Context, writes string, write func(round int) error) error {
	const rounds = 20
	if err := b.useCEL(ctx); err != nil {
		return err
	}
	idle := b.Kyverno.PeakMiB()
	for round := range rounds {
		err := inParallel(0, pairedPaths, 4, func(i int) error {
			return errors.Join(
				b.SetEndpoints(ctx, loud, stack.EndpointSlice(fmt.Sprint(readyIn(round), "-", i), "r")),
				b.SetEndpoints(ctx, loud, stack.EndpointSlice(fmt.Sprint(readyIn(round+1), "-", i), "n")))
		})
		if err := errors.Join(err, write(round)); err != nil {
			return err
		}
	}
	peak := b.Kyverno.PeakMiB()
	b.print(row{
		work:     fmt.Sprintf("%d paths with two candidates beside 2,000 slices: Kyverno's peak RSS after %d %s", pairedPaths, rounds, writes),
		measured: fmt.Sprintf("%.0f MiB", peak), baseline: fmt.Sprintf("before them: %.0f MiB", idle),
		target: "≤ 384 MiB", met: peak <= 384,
	})
	return nil
}
