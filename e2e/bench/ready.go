package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// askForReadiness gives a tenant's Ingress the safe recipe, and returns a ready slice for its Service.
func (t tenant) askForReadiness(ingress *networkingv1.Ingress) *discoveryv1.EndpointSlice {
	ingress.Annotations[stack.Key("strategy")], ingress.Annotations[stack.Key("match-endpoints")] = "newest", "ready"
	slice := stack.EndpointSlice(t.serviceName(0), "rrr")
	slice.Namespace, slice.Ports[0].Protocol = t.namespace, new(corev1.ProtocolTCP)
	return slice
}

// ready has every Ingress of a fleet ask for readiness.
func (b *bench) ready(ctx context.Context) error {
	if err := errors.Join(b.populateWith(ctx, 0, fleetSize, spread, 0, readyObjects), b.UsePolicies(ctx, stack.Policies(selector.CEL))); err != nil {
		return err
	}
	quiet, err := b.quietPasses(ctx, fleetSize, 11)
	if err != nil {
		return err
	}
	b.printRatio("10,000 with `ready`, and a slice of 3 endpoints each, none stale", quiet.took, "raw download without slices", quiet.download, 0)
	b.printMemory("Peak RSS there", quiet.peakMiB, 0)

	// These tenants get a second Service, which is newer and not ready.
	const count = 300
	overlapping := func(i int) tenant { return spread(100*(i%100) + 1 + i/100) }
	if err := inParallel(0, count, 2, func(i int) error { return b.addService(ctx, overlapping(i), 1) }); err != nil {
		return err
	}
	var one, two []time.Duration
	for i := range 100 {
		for samples, t := range map[*[]time.Duration]tenant{&one: spread(100 * i), &two: overlapping(i)} {
			took, err := b.timeStamp(ctx, t)
			if *samples = append(*samples, took); err != nil {
				return err
			}
		}
	}
	b.printRatio("A stamp with `ready` and two candidates", percentile(two, 50), "one candidate, which reads no slice", percentile(one, 50), 0)

	watcher, err := b.startWatching(ctx)
	if err != nil {
		return err
	}
	defer watcher.Kill()
	var delays []time.Duration
	for i := range count {
		t := overlapping(i)
		took, err := b.timeRepair(ctx, t, 1, func() error { return b.SetEndpoints(ctx, t.namespace, stack.EndpointSlice(t.serviceName(1), "n")) },
			func() error { return b.SetEndpoints(ctx, t.namespace, stack.EndpointSlice(t.serviceName(1), "r")) })
		if delays = append(delays, took); err != nil {
			return err
		}
	}
	p99 := percentile(delays, 99)
	b.print(row{
		work: "Watching those: endpoint ready to Ingress repaired", measured: fmt.Sprintf("p99 %s, median %s", short(p99), short(percentile(delays, 50))),
		target: "p99 ≤ 250 ms", met: p99 <= 250*time.Millisecond,
	})
	b.printMemory("Peak RSS while watching", watcher.PeakMiB(), 0)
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
