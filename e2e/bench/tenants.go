package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// In each of these parts one tenant is loud, and the one called quiet has a single
// Ingress whose repair is checked or timed.
var quiet = tenant{"quiet", 0}

const loud = "loud"

// hostile returns the parts that need a control plane each.
func (b *bench) hostile() (parts [][]part) {
	for _, p := range []part{
		{"selector", b.costlySelector}, {"hanging", b.hangingStamps}, {"lookups", b.manyLookups}, {"annotations", b.largeAnnotations},
		{"backlog", b.backlog}, {"bridges", b.manyBridges}, {"events", b.manyProblems}, {"flapping", b.flappingEndpoints},
	} {
		parts = append(parts, []part{{"tenants/" + p.name, b.besideQuiet(p.run)}})
	}
	return parts
}

// besideQuiet has a part start with both namespaces, and the quiet tenant's objects.
func (b *bench) besideQuiet(run func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		b.generation = 0
		if err := errors.Join(b.EnsureNamespace(ctx, loud), b.EnsureNamespace(ctx, quiet.namespace), b.addService(ctx, quiet, 0)); err != nil {
			return err
		}
		if _, err := b.addIngress(ctx, quiet, quiet.serviceName(0)); err != nil {
			return err
		}
		return run(ctx)
	}
}

// staleQuiet replaces the quiet tenant's Service.
func (b *bench) staleQuiet(ctx context.Context) error {
	b.generation++
	return errors.Join(b.deleteService(ctx, quiet, b.generation-1), b.addService(ctx, quiet, b.generation))
}

// timeQuiet is staleQuiet, and waits for the repair.
func (b *bench) timeQuiet(ctx context.Context, work string, limit time.Duration) error {
	b.generation++
	took, err := b.replaceAndAwait(ctx, quiet, b.generation)
	b.print(row{work: work + ": the neighbour's repair", measured: short(took), target: short(limit), met: took <= limit})
	return err
}

func (b *bench) createServices(ctx context.Context, namespace string, count int, service func(name string) *corev1.Service) error {
	return inParallel(0, count, 4, func(i int) error { return b.CreateService(ctx, namespace, service(fmt.Sprint("s", i))) })
}

func (b *bench) createIngresses(ctx context.Context, namespace string, count int, ingress func(name string) *networkingv1.Ingress) error {
	return inParallel(0, count, 4, func(i int) error {
		_, err := b.Client.NetworkingV1().Ingresses(namespace).Create(ctx, ingress(fmt.Sprint("i", i)), metav1.CreateOptions{})
		return err
	})
}

func (b *bench) deleteAll(ctx context.Context, resource schema.GroupVersionResource) error {
	return b.Dynamic.Resource(resource).Namespace(loud).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

func web(name string) *networkingv1.Ingress { return stack.Ingress(name, "app=web") }

func webService(name string) *corev1.Service { return stack.Headless(name, "app=web") }

func (b *bench) useCEL(ctx context.Context) error {
	return b.freshKyverno(ctx, stack.Policies(route.CEL))
}

func (b *bench) costlySelector(ctx context.Context) error {
	var terms, labels []string
	for i := range 250 {
		terms = append(terms, fmt.Sprintf("!%c%c", 'a'+i/26, 'a'+i%26))
	}
	for i := range 20 {
		labels = append(labels, fmt.Sprintf("label%d=value", i))
	}
	err := errors.Join(b.createIngresses(ctx, loud, 1, func(name string) *networkingv1.Ingress {
		ingress, _ := stack.ManySelectors(name, 256)
		ingress.Annotations = map[string]string{stack.Key("match-labels"): strings.Join(terms, ",") + ",absent", stack.Key("on-no-match"): "wait"}
		return ingress
	}), b.createServices(ctx, loud, 1000, func(name string) *corev1.Service { return stack.Headless(name, strings.Join(labels, ",")) }), b.useCEL(ctx), b.staleQuiet(ctx))
	if err != nil {
		return err
	}
	m, err := b.measure(ctx, ": 1 waiting, 1 repaired", "--timeout=5s")
	b.print(row{work: "256 paths, a selector of 251 terms, 1,000 Services: CPU of a pass", measured: short(m.CPU), target: "1 s", met: m.CPU < time.Second})
	return err
}

func (b *bench) hangingStamps(ctx context.Context) error {
	const work = "10 stamps hang in another webhook"
	if err := errors.Join(b.createIngresses(ctx, loud, 10, web), b.createServices(ctx, loud, 1, webService), b.useCEL(ctx), b.staleQuiet(ctx)); err != nil {
		return err
	}
	stop, err := b.HangUpdates(ctx, loud, "i0", 10)
	defer func() { _ = stop() }()
	if err != nil {
		return err
	}
	started, cmd := time.Now(), b.binary.Command(ctx, "--watch-for=25s", "--pushgateway-url", b.PushgatewayURL)
	if err := cmd.Start(); err != nil {
		return err
	}
	err = b.awaitBackend(ctx, quiet, b.generation)
	b.print(row{work: work + ": the neighbour's repair in the pass", measured: short(time.Since(started)), target: "2 s", met: time.Since(started) <= 2*time.Second})
	pushed := func(series string) func(context.Context) error {
		return func(ctx context.Context) error {
			page, err := stack.Fetch(ctx, http.DefaultClient, b.PushgatewayURL+"/metrics")
			if !strings.Contains(strings.ReplaceAll(page, `{instance="",job="ingress-reconciler"}`, ""), series+"\n") {
				return errors.Join(fmt.Errorf("never saw %s", series), err)
			}
			return nil
		}
	}
	err = errors.Join(err, stack.Await(ctx, pushed("dangling_backends 10")))
	b.print(row{work: work + ": pushed as dangling", measured: short(time.Since(started)), target: "5 s", met: time.Since(started) <= 5*time.Second})
	err = errors.Join(err, b.timeQuiet(ctx, work+", while watching", 2*time.Second))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		return fmt.Errorf("the watch ended with %s", cmd.ProcessState)
	}
	return errors.Join(err, pushed("last_run_success 0")(ctx))
}

func (b *bench) manyLookups(ctx context.Context) error {
	const work = "6 Ingresses of 32 selectors that each match 500 Services"
	_, labels := stack.ManySelectors("", 32)
	err := errors.Join(b.createIngresses(ctx, loud, 6, func(name string) *networkingv1.Ingress {
		ingress, _ := stack.ManySelectors(name, 32)
		return ingress
	}), b.createServices(ctx, loud, 500, func(name string) *corev1.Service { return stack.Headless(name, labels) }), b.useCEL(ctx), b.staleQuiet(ctx))
	if err != nil {
		return err
	}
	if _, err := b.measure(ctx, ": 6 refused, 1 repaired"); err != nil {
		return err
	}
	b.printMemory(work+": Kyverno's peak RSS after a pass", b.Kyverno.PeakMiB(), 384)
	err = inParallel(0, 6, 1, func(i int) error {
		_, err := b.Client.NetworkingV1().Ingresses(loud).Patch(ctx, fmt.Sprint("i", i), types.MergePatchType, []byte("{}"), metav1.PatchOptions{})
		if err == nil || !strings.Contains(err.Error(), "the limit is 5000") {
			return errors.Join(errors.New("a direct write was not refused for the limit"), err)
		}
		return nil
	})
	b.printMemory("The same, after a direct write to each", b.Kyverno.PeakMiB(), 384)
	return err
}

func (b *bench) largeAnnotations(ctx context.Context) error {
	large := map[string]string{"example.com/large": strings.Repeat("x", 250_000)}
	services := func(count int, labels string) error {
		return b.createServices(ctx, loud, count, func(name string) *corev1.Service {
			service := stack.Headless(name, labels)
			service.Annotations = large
			return service
		})
	}
	pass := func(work string) error {
		err := b.staleQuiet(ctx)
		m, passErr := b.measure(ctx, ": 1 repaired")
		b.printMemory(work+" with a 250 kB annotation: peak RSS of a pass", m.PeakMiB, 96)
		return errors.Join(err, passErr)
	}
	if err := errors.Join(services(500, "app=other"), b.useCEL(ctx), pass("500 Services"), b.setOfOne(ctx)); err != nil {
		return err
	}
	allServices := corev1.SchemeGroupVersion.WithResource("services")
	if err := errors.Join(b.deleteAll(ctx, allServices), services(500, "myorg.io/bridge=true"), pass("500 Services that have the bridge label,")); err != nil {
		return err
	}
	return errors.Join(b.deleteAll(ctx, allServices), b.createIngresses(ctx, loud, 500, func(name string) *networkingv1.Ingress {
		ingress := stack.Ingress(name, "")
		ingress.Annotations, ingress.Spec.Rules[0].HTTP.Paths[0] = large, stack.Path("/", "web")
		return ingress
	}), pass("500 unannotated Ingresses"))
}

// setOfOne times dry runs of a CREATE beside the large Services.
func (b *bench) setOfOne(ctx context.Context) error {
	if err := b.CreateService(ctx, loud, webService("web")); err != nil {
		return err
	}
	samples := map[string][]time.Duration{}
	for range 21 {
		for _, selector := range []string{"app=web", "app in (web)"} {
			took, err := timed(func() error {
				_, err := b.Client.NetworkingV1().Ingresses(loud).Create(ctx, stack.Ingress("web", selector), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				return err
			})
			if samples[selector] = append(samples[selector], took); err != nil {
				return err
			}
		}
	}
	b.printRatio("A CREATE with `app in (web)` beside those", percentile(samples["app in (web)"], 50), "`app=web`", percentile(samples["app=web"], 50), 1.25)
	b.printMemory("Kyverno's peak RSS there", b.Kyverno.PeakMiB(), 384)
	return nil
}

func (b *bench) backlog(ctx context.Context) error {
	const namespaces = 5
	each := func(do func(namespace string) error) error {
		return inParallel(0, namespaces, namespaces, func(i int) error { return do(fmt.Sprint(loud, i)) })
	}
	err := errors.Join(each(func(namespace string) error {
		return errors.Join(b.EnsureNamespace(ctx, namespace), b.createIngresses(ctx, namespace, 150, web))
	}), b.useCEL(ctx))
	watcher, watchErr := b.startWatching(ctx)
	if err := errors.Join(err, watchErr, b.awaitIdle(ctx, b.APIServer)); err != nil {
		return err
	}
	err = each(func(namespace string) error { return b.createServices(ctx, namespace, 1, webService) })
	// By then the backlog is being worked off.
	time.Sleep(3 * time.Second)
	err = errors.Join(err, b.timeQuiet(ctx, "150 stale Ingresses in each of five namespaces", 2*time.Second))
	watcher.Kill()
	return errors.Join(err, each(func(namespace string) error {
		return b.Client.NetworkingV1().Ingresses(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
	}), b.churnUnderCap(ctx))
}

// flood has the neighbour go stale while a watch works through 2,000 others.
func (b *bench) flood(ctx context.Context) error {
	if err := errors.Join(b.populate(ctx, 0, 2000, spread, 1), b.useCEL(ctx)); err != nil {
		return err
	}
	watcher, err := b.startWatching(ctx)
	defer watcher.Kill()
	return errors.Join(err, b.timeQuiet(ctx, "2,000 stale at once, with default flags", time.Second))
}

func (b *bench) churnUnderCap(ctx context.Context) error {
	err := errors.Join(b.createServices(ctx, loud, 1, webService), b.createIngresses(ctx, loud, 30, web))
	watcher, watchErr := b.startWatching(ctx, "--max-patches=20")
	defer watcher.Kill()
	for i := 0; i < 4 && err == nil; i++ {
		err = errors.Join(b.CreateService(ctx, loud, webService(fmt.Sprint("s", i+1))), b.DeleteService(ctx, loud, fmt.Sprint("s", i)))
		time.Sleep(2 * time.Second)
	}
	return errors.Join(err, watchErr, b.timeQuiet(ctx, "A Service replaced every 2 s under 30 Ingresses, with `--max-patches 20`", time.Minute))
}

func (b *bench) manyBridges(ctx context.Context) error {
	options := stack.Policies(route.CEL)
	options.Bridges = true
	var cpu []time.Duration
	for _, count := range []int{200, 400} {
		namespace := fmt.Sprint(loud, count)
		err := errors.Join(b.RemovePolicies(ctx), b.Allow(ctx, "bridges", true), b.EnsureNamespace(ctx, namespace),
			b.createServices(ctx, namespace, 3, func(name string) *corev1.Service { return stack.Service(name, "app=web") }),
			b.createIngresses(ctx, namespace, count, func(name string) *networkingv1.Ingress {
				ingress := web(name)
				ingress.Annotations[stack.Key("strategy")] = "round-robin"
				ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", conformance.BridgeName(name, name+".example.com", "/"))
				return ingress
			}), b.UsePolicies(ctx, options), b.binary.Command(ctx, "--bridges").Run())
		watcher, watchErr := b.startWatching(ctx, "--bridges")
		if err := errors.Join(err, watchErr, b.awaitIdle(ctx, b.APIServer)); err != nil {
			return err
		}
		before := watcher.CPUTime()
		err = errors.Join(b.DeleteService(ctx, namespace, "s0"),
			b.timeQuiet(ctx, fmt.Sprintf("A target deleted behind %d round-robin Ingresses", count), 2*time.Second), b.awaitIdle(ctx, b.APIServer))
		cpu = append(cpu, watcher.CPUTime()-before)
		watcher.Kill()
		if _, passErr := b.measure(ctx, fmt.Sprintf("annotated: %d current", count), "--bridges", "-n", namespace); errors.Join(err, passErr) != nil {
			return errors.Join(err, passErr)
		}
	}
	b.printRatio("CPU to take it out of the 400", cpu[1], "200", cpu[0], 2.5)
	return nil
}

func (b *bench) manyProblems(ctx context.Context) error {
	const count = 1000
	if err := errors.Join(b.createIngresses(ctx, loud, count, web), b.useCEL(ctx)); err != nil {
		return err
	}
	for runs := 1; runs <= 10; runs++ {
		_, err := b.measure(ctx, ": 1000 unresolved, 1 current")
		events, listErr := b.Client.CoreV1().Events(loud).List(ctx, metav1.ListOptions{})
		if err := errors.Join(err, listErr); err != nil {
			return err
		}
		if len(events.Items) == count {
			b.print(row{work: "1,000 unresolved Ingresses: passes until each has its Event", measured: fmt.Sprint(runs), target: "3", met: runs <= 3})
			return b.sharedPushgateway(ctx)
		}
	}
	return errors.New("ten passes left some without an Event")
}

// sharedPushgateway pushes to one that holds 6,000 other groups. It fills in
// reasonable time only without its consistency check.
func (b *bench) sharedPushgateway(ctx context.Context) error {
	_, url, err := b.StartPushgateway(ctx, "--push.disable-consistency-check")
	var series strings.Builder
	for i := range 40 {
		fmt.Fprintf(&series, "other_metric_%d 1\n", i)
	}
	if err := errors.Join(err, inParallel(0, 6000, 4, func(i int) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPut, fmt.Sprint(url, "/metrics/job/other-", i), strings.NewReader(series.String()))
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})); err != nil {
		return err
	}
	m, err := b.measure(ctx, ": 1 current", "-n", quiet.namespace, "--pushgateway-url", url)
	b.print(row{work: "A pass that pushes beside 6,000 groups of 40 series", measured: fmt.Sprintf("%s, %.0f MiB", short(m.Took), m.PeakMiB)})
	return err
}
