package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const admissionNamespace = "admission"

//go:embed minimal.yaml
var minimalPolicy []byte

// latencies are the samples of one set of policies.
type latencies struct{ create, stamp []time.Duration }

func (b *bench) admission(ctx context.Context) error {
	place := func(i int) tenant { return tenant{admissionNamespace, i} }
	// Our policies bring the RBAC that the minimal one needs too.
	if err := errors.Join(b.populate(ctx, 0, 100, place, 0), b.UsePolicies(ctx, stack.Policies(route.CEL))); err != nil {
		return err
	}
	few, err := b.compare(ctx, "none", "minimal", "cel", "classic")
	if err != nil {
		return err
	}
	if err := b.populate(ctx, 100, 3000, place, 0); err != nil {
		return err
	}
	many, err := b.compare(ctx, "minimal", "cel")
	if err != nil {
		return err
	}
	report := func(work string, got, minimal *latencies, stampLimit, createLimit float64) {
		b.printRatio("A stamp, "+work, percentile(got.stamp, 50), "minimal policy", percentile(minimal.stamp, 50), stampLimit)
		b.printRatio("A CREATE, "+work, percentile(got.create, 50), "minimal policy", percentile(minimal.create, 50), createLimit)
	}
	report("`cel`", few["cel"], few["minimal"], 1.5, 2.5)
	report("`classic`", few["classic"], few["minimal"], 0, 0)
	report("no policy", few["none"], few["minimal"], 0, 0)
	report("`cel`, 3,000 Services in the namespace", many["cel"], many["minimal"], 0, 0)
	return nil
}

// compare lets the sets of policies take turns, so that drift hits all alike.
func (b *bench) compare(ctx context.Context, names ...string) (map[string]*latencies, error) {
	results := map[string]*latencies{}
	for range 2 {
		for _, name := range names {
			if results[name] == nil {
				results[name] = &latencies{}
			}
			if err := errors.Join(b.install(ctx, name), b.clearReports(ctx)); err != nil {
				return nil, err
			}
			if err := b.samples(ctx, admissionNamespace, name != "none", results[name]); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

func (b *bench) install(ctx context.Context, name string) error {
	switch name {
	case "none":
		return b.RemovePolicies(ctx)
	case "minimal":
		if err := errors.Join(b.RemovePolicies(ctx), b.Apply(ctx, minimalPolicy)); err != nil {
			return err
		}
		t := tenant{admissionNamespace, 0}
		probe := stack.Ingress("probe", t.labels())
		return stack.Await(ctx, func(ctx context.Context) error {
			reply, err := b.Client.NetworkingV1().Ingresses(t.namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return expect(reply, err, t.serviceName(0))
		})
	default:
		return b.UsePolicies(ctx, stack.Policies(route.Flavor(name)))
	}
}

// samples adds those of one more tenant in the namespace, which it removes again.
func (b *bench) samples(ctx context.Context, namespace string, resolves bool, into *latencies) error {
	extra := tenant{namespace, 99_999}
	err := b.addService(ctx, extra, 0)
	for i := 0; i < 50 && err == nil; i++ {
		err = b.sample(ctx, extra, resolves, into)
	}
	return errors.Join(err, b.deleteService(ctx, extra, 0))
}

// sample times one CREATE and one stamp that repairs, and leaves things as they were.
func (b *bench) sample(ctx context.Context, t tenant, resolves bool, into *latencies) error {
	write := func(samples *[]time.Duration, generation int, do func() (*networkingv1.Ingress, error)) error {
		// The API server answers lists in turns of 100 ms. Without the pause, the
		// figure would be the wait for the next turn, whatever the policy.
		time.Sleep(110 * time.Millisecond)
		start := time.Now()
		reply, err := do()
		*samples = append(*samples, time.Since(start))
		if !resolves {
			return err
		}
		return expect(reply, err, t.serviceName(generation))
	}
	return errors.Join(
		write(&into.create, 0, func() (*networkingv1.Ingress, error) { return b.addIngress(ctx, t, "placeholder") }),
		b.deleteService(ctx, t, 0), b.addService(ctx, t, 1),
		write(&into.stamp, 1, func() (*networkingv1.Ingress, error) { return b.propose(ctx, t) }),
		b.deleteService(ctx, t, 1), b.addService(ctx, t, 0),
		b.Client.NetworkingV1().Ingresses(t.namespace).Delete(ctx, t.name(), metav1.DeleteOptions{}),
	)
}

func expect(reply *networkingv1.Ingress, err error, backend string) error {
	if err == nil && stack.Backend(reply) != backend {
		return fmt.Errorf("the backend is %s, not %s", stack.Backend(reply), backend)
	}
	return err
}
