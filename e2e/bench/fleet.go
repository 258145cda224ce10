package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	fleetSize       = 10_000
	fleetNamespaces = fleetSize / 100
	// watchSamples is how many moves a watch is timed on.
	watchSamples = 3 * fleetNamespaces
	// rescueLimit is the target for the p99 of a rescue while watching.
	rescueLimit = 80 * time.Millisecond
)

// sampled returns the tenant of a watch's sample. Neighbouring samples are in different namespaces.
func sampled(i int) tenant { return spread(100*(i%fleetNamespaces) + 1 + i/fleetNamespaces) }

func (b *bench) fleet(ctx context.Context) error {
	if err := errors.Join(b.populate(ctx, 0, fleetSize, spread, 0), b.UsePolicies(ctx, stack.Policies(route.CEL))); err != nil {
		return err
	}
	quiet, err := b.quietPasses(ctx, fleetSize, 11)
	if err != nil {
		return err
	}
	b.spread = quiet.took
	b.printRatio("10,000 Ingresses, Services and slices, none stale, no write", quiet.took, "raw download", quiet.download, 1.5)

	loop, err := b.kubectlLoop(ctx)
	if err != nil {
		return err
	}
	var passes []time.Duration
	for generation := range 5 {
		m, err := b.repairOnePercent(ctx, generation)
		if err != nil {
			return err
		}
		passes, quiet.peakMiB = append(passes, m.Took), max(quiet.peakMiB, m.PeakMiB)
	}
	took := percentile(passes, 50)
	speedup := float64(loop) / float64(took)
	b.print(row{"The same, 1% stale, 100 writes", short(took), "kubectl loop, scaled from 100: " + short(loop), fmt.Sprintf("%.0f× faster", speedup), "≥ 1,000×", speedup >= 1000})
	b.printMemory("Peak RSS there", quiet.peakMiB, 72)
	return nil
}

// repairOnePercent moves one Service in each namespace on from its generation, and makes a pass.
func (b *bench) repairOnePercent(ctx context.Context, generation int) (measurement, error) {
	if err := inParallel(0, fleetNamespaces, 4, func(i int) error {
		return errors.Join(b.deleteService(ctx, spread(100*i), generation), b.addService(ctx, spread(100*i), generation+1))
	}); err != nil {
		return measurement{}, err
	}
	m, err := b.measure(ctx, fmt.Sprintf(": %d repaired, %d current", fleetNamespaces, fleetSize-fleetNamespaces))
	if err == nil && m.writes != fleetNamespaces {
		err = fmt.Errorf("%d repairs took %d writes", fleetNamespaces, m.writes)
	}
	return m, err
}

// kubectlLoop times one list and a sample of the annotate commands, and scales the sample.
func (b *bench) kubectlLoop(ctx context.Context) (time.Duration, error) {
	const sample = 100
	path, err := stack.Kubectl.Path(ctx)
	if err != nil {
		return 0, err
	}
	kubectl := func(args ...string) error {
		return exec.CommandContext(ctx, path, append(args, "--kubeconfig", b.Kubeconfig, "--cache-dir", b.Dir)...).Run()
	}
	list, listErr := timed(func() error { return kubectl("get", "ingress", "-A", "-o", "json") })
	annotate, err := timed(func() error {
		return inParallel(0, sample, 1, func(i int) error {
			return kubectl("annotate", "ingress", "-n", spread(i).namespace, spread(i).name(), "myorg.io/reconcile-timestamp=2026-01-01T00:00:00Z", "--overwrite")
		})
	})
	return list + annotate*fleetSize/sample, errors.Join(listErr, err)
}

// startWatching returns once the binary has made its pass.
func (b *bench) startWatching(ctx context.Context, args ...string) (*stack.Process, error) {
	address, _ := stack.FreeAddress()
	return b.Launch(ctx, b.binary.Path, append(args, "--kubeconfig", b.binary.Kubeconfig, "--watch", "--listen-address", address), nil,
		stack.Answers(http.DefaultClient, "http://"+address+"/readyz"))
}

func (b *bench) watch(ctx context.Context) error {
	watcher, err := b.startWatching(ctx)
	if err != nil {
		return err
	}
	defer watcher.Kill()
	err = b.printDelays("Watching the 10,000: Service replaced, to Ingress rescued", rescueLimit, func(t tenant) (time.Duration, error) {
		return b.replaceAndAwait(ctx, t, 1)
	})
	b.printMemory("Peak RSS while watching", watcher.PeakMiB(), 0)
	return err
}

// printDelays times a move of each sampled tenant. The limit is for the p99.
func (b *bench) printDelays(work string, limit time.Duration, timeMove func(tenant) (time.Duration, error)) error {
	var samples, causes []time.Duration
	for i := range watchSamples {
		took, err := timeMove(sampled(i))
		if err != nil {
			return err
		}
		samples, causes = append(samples, took), append(causes, b.lastCause)
	}
	p99 := percentile(samples, 99)
	b.print(row{
		work: work, measured: "p99 " + short(p99) + ", median " + short(percentile(samples, 50)),
		baseline: "the write that causes it: p99 " + short(percentile(causes, 99)) + ", median " + short(percentile(causes, 50)),
		target:   "p99 ≤ " + short(limit), met: p99 <= limit,
	})
	return nil
}

// replaceAndAwait times from sending the Service of the given generation to seeing the repair.
func (b *bench) replaceAndAwait(ctx context.Context, t tenant, generation int) (time.Duration, error) {
	prepare := func() error {
		return errors.Join(b.deleteService(ctx, t, generation-1), b.setEndpoints(ctx, t, generation, allReady))
	}
	return b.timeRepair(ctx, t, generation, prepare, func() error { return b.addBareService(ctx, t, generation) })
}

func nothing() error { return nil }

func (b *bench) awaitBackend(ctx context.Context, t tenant, generation int) error {
	_, err := b.timeRepair(ctx, t, generation, nothing, nothing)
	return err
}

// timeRepair times from the cause until the Ingress names the generation's Service.
func (b *bench) timeRepair(ctx context.Context, t tenant, generation int, prepare, cause func() error) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	changes, err := b.Client.NetworkingV1().Ingresses(t.namespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + t.name()})
	if err != nil {
		return 0, err
	}
	defer changes.Stop()
	if err := prepare(); err != nil {
		return 0, err
	}
	return timed(func() error {
		if b.lastCause, err = timed(cause); err != nil {
			return err
		}
		for change := range changes.ResultChan() {
			if ingress, ok := change.Object.(*networkingv1.Ingress); ok && stack.Backend(ingress) == t.serviceName(generation) {
				return nil
			}
		}
		return fmt.Errorf("%s was not repaired", t.name())
	})
}

func (b *bench) large(ctx context.Context) error {
	if err := b.populate(ctx, fleetSize, 10*fleetSize, spread, 0); err != nil {
		return err
	}
	quiet, err := b.quietPasses(ctx, 10*fleetSize, 5)
	if err != nil {
		return err
	}
	b.printRatio("100,000 of each, none stale", quiet.took, "10,000", b.spread, 12)
	b.printRatio("The same", quiet.took, "raw download", quiet.download, 0)
	b.printMemory("Peak RSS there", quiet.peakMiB, 256)

	if err := b.UsePolicies(ctx, stack.Policies(route.CEL)); err != nil {
		return err
	}
	watcher, err := b.startWatching(ctx)
	defer watcher.Kill()
	for i := 0; i < 100 && err == nil; i++ {
		_, err = b.replaceAndAwait(ctx, spread(fleetSize+100*i), 1)
	}
	b.printMemory("Peak RSS while watching those, over 100 repairs", watcher.PeakMiB(), 256)
	return err
}

// realistic has objects as kubectl apply leaves them, and Ingresses of 20 paths.
func (b *bench) realistic(ctx context.Context) error {
	if err := b.populateWith(ctx, 0, fleetSize, spread, 0, realisticObjects); err != nil {
		return err
	}
	quiet, err := b.quietPasses(ctx, fleetSize, 5)
	b.printRatio("10,000 of each, with last-applied annotations and 20 paths each, none stale", quiet.took, "raw download", quiet.download, 0)
	b.printMemory("Peak RSS there", quiet.peakMiB, 0)
	return err
}

func (b *bench) dense(ctx context.Context) error {
	if err := b.populate(ctx, 0, fleetSize, func(i int) tenant { return tenant{"infra", i} }, 0); err != nil {
		return err
	}
	quiet, err := b.quietPasses(ctx, fleetSize, 11)
	if err == nil {
		b.printRatio("10,000 of each in one namespace", quiet.took, "spread out", b.spread, 1.5)
	}
	return err
}

// rate has two sets of 2,000 stale Ingresses: one gets bare patches, and the
// binary finds the other.
func (b *bench) rate(ctx context.Context) error {
	const count, concurrency = 2000, 5
	if err := errors.Join(b.populate(ctx, 0, 2*count, spread, 1), b.freshKyverno(ctx, stack.Policies(route.CEL))); err != nil {
		return err
	}
	bare, err := timed(func() error {
		return inParallel(0, count, concurrency, func(i int) error {
			reply, err := b.propose(ctx, spread(i))
			return expect(reply, err, spread(i).serviceName(1))
		})
	})
	if err != nil {
		return err
	}
	// The bare patches brought no record, which the binary would write.
	for i := 0; i < count; i += 100 {
		err := b.Client.NetworkingV1().Ingresses(spread(i).namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
		if err != nil {
			return err
		}
	}
	if err := b.freshKyverno(ctx, stack.Policies(route.CEL)); err != nil {
		return err
	}
	m, err := b.measure(ctx, ": 2000 repaired")
	if err != nil {
		return err
	}
	b.print(row{
		work: "All of 2,000 stale, with default flags", measured: short(m.Took), baseline: "bare patches, 5 at a time: " + short(bare),
		target: "20 s", met: m.Took <= 20*time.Second,
	})
	return nil
}
