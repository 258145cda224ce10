package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// cluster is an apiServer and the options of the runs against it. Objects are
// addressed as NAMESPACE/NAME.
type cluster struct {
	*testing.T
	server  *apiServer
	options reconcile.Options
}

// inCluster runs a test on synctest's clock, where time passes only while
// everything waits. What it says about durations is therefore exact.
func inCluster(t *testing.T, test func(*cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{T: t, options: reconcile.Options{Scope: config.Scope{Settings: config.Default()}}}
		c.server = &apiServer{objects: map[request]kube.Object{}, changed: make(chan struct{})}
		c.inject(func(request) error { return nil })
		c.usePolicy(true)
		test(c)
	})
}

func (c *cluster) locked(do func(*apiServer)) {
	c.server.mutex.Lock()
	defer c.server.mutex.Unlock()
	do(c.server)
}

func (c *cluster) usePolicy(inForce bool) {
	c.locked(func(s *apiServer) {
		if s.policy = nil; inForce {
			s.policy = &selector.Resolver{Prefix: selector.DefaultPrefix, Bridges: true}
		}
	})
}

func (c *cluster) inject(fault func(request) error) { c.locked(func(s *apiServer) { s.fault = fault }) }

// injectOn applies a fault to the requests whose description starts with the prefix.
func (c *cluster) injectOn(prefix string, fault func(request) error) {
	c.inject(func(r request) error {
		if strings.HasPrefix(r.String(), prefix) {
			return fault(r)
		}
		return nil
	})
}

func fail(err error) func(request) error { return func(request) error { return err } }

var (
	errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", fmt.Errorf("User %q cannot", "u")) //nolint:staticcheck // As the API server words it.
	errInternal  = apierrors.NewInternalError(errors.New("injected"))
)

// hangInWebhook answers as the API server does when a webhook takes its 10 s.
func hangInWebhook(r request) error {
	select {
	case <-time.After(10 * time.Second):
		return apierrors.NewInternalError(errors.New(`failed calling webhook "slow.example.com": context deadline exceeded`))
	case <-r.Context().Done():
		return r.Context().Err()
	}
}

func hang(r request) error {
	<-r.Context().Done()
	return r.Context().Err()
}

// takes makes a request last for a while.
func takes(duration time.Duration) func(request) error {
	return func(request) error {
		<-time.After(duration)
		return nil
	}
}

func keyOf(resource, id string) request {
	namespace, name, namespaced := strings.Cut(id, "/")
	if !namespaced {
		return request{resource: resource, name: id}
	}
	return request{resource: resource, namespace: namespace, name: name}
}

// put stores an object without admission.
func (c *cluster) put(resource, id string, object kube.Object) {
	key := keyOf(resource, id)
	object.SetNamespace(key.namespace)
	object.SetName(key.name)
	c.locked(func(s *apiServer) { s.record("MODIFIED", key, object) })
}

func (c *cluster) get(resource, id string) (object kube.Object) {
	c.locked(func(s *apiServer) {
		if stored := s.objects[keyOf(resource, id)]; stored != nil {
			object = stored.DeepCopyObject().(kube.Object)
		}
	})
	return object
}

func (c *cluster) delete(resource, id string) {
	c.locked(func(s *apiServer) { s.record("DELETED", keyOf(resource, id), s.objects[keyOf(resource, id)]) })
}

var addresses atomic.Int32

func (c *cluster) service(id, labels string) {
	service, n := conformance.Case{}.Service(conformance.Service{Labels: labels}), addresses.Add(1)
	service.Spec.ClusterIP = fmt.Sprintf("198.18.%d.%d", n/256, n%256)
	c.put("services", id, service)
}

func (c *cluster) replaceService(from, to string) {
	c.delete("services", from)
	c.service(to, "app=web")
}

func annotations(selector string, options []string) map[string]string {
	set := map[string]string{"match-labels": selector}
	for pair := range slices.Chunk(options, 2) {
		set[pair[0]] = pair[1]
	}
	return set
}

// ingress stores one with a single path. Options are pairs of name and text.
func (c *cluster) ingress(id, backend, selector string, options ...string) {
	c.route("ingresses", id, conformance.Route{Set: annotations(selector, options), Paths: []conformance.Path{{To: backend}}})
}

func (c *cluster) route(resource, id string, route conformance.Route) {
	c.put(resource, id, conformance.Case{}.Object(route))
}

// stale stores Ingresses named web0 and on that name old, while new matches them.
func (c *cluster) stale(namespace string, count int) {
	c.service(namespace+"/new", "app=web")
	for i := range count {
		c.ingress(fmt.Sprint(namespace, "/web", i), "old", "app=web")
	}
}

// current is stale with Ingresses that name the Service v0, which matches them.
func (c *cluster) current(namespace string, count int) {
	c.service(namespace+"/v0", "app=web")
	for i := range count {
		c.ingress(fmt.Sprint(namespace, "/web", i), "v0", "app=web")
	}
}

func (c *cluster) consent(namespace, to string) {
	c.put("namespaces", namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"myorg.io/allow-backends-from": to}}})
}

func (c *cluster) backend(id string) string {
	return conformance.Backends(c.get("ingresses", id).(*networkingv1.Ingress))[0]
}

// requests takes, from those made since the last call, the ones whose description
// starts with one of the prefixes.
func (c *cluster) requests(prefixes ...string) (found []string) {
	c.locked(func(s *apiServer) {
		for _, r := range s.requests {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(r.String(), prefix) }) {
				found = append(found, r.String())
			}
		}
		s.requests = nil
	})
	return found
}

// writes is requests for what asked to store something. Events are given by their namespace.
func (c *cluster) writes() []string {
	writes := c.requests("post", "patch", "delete")
	for i, write := range writes {
		if strings.Contains(write, " events ") {
			writes[i], _, _ = strings.Cut(write, "/")
		}
	}
	return writes
}

// events counts the stored Events by reason.
func (c *cluster) events() map[string]int {
	counts := map[string]int{}
	c.locked(func(s *apiServer) {
		for _, object := range s.objects {
			if event, ok := object.(*corev1.Event); ok {
				counts[event.Reason]++
			}
		}
	})
	return counts
}

func (c *cluster) reconciler() *reconcile.Reconciler {
	reconciler, err := reconcile.New(&rest.Config{Host: "http://in-process", Transport: c.server, QPS: -1}, c.options)
	require.NoError(c, err)
	return reconciler
}

func (c *cluster) pass() report.Report { return c.reconciler().Pass(c.Context()) }

// outcomes leaves out those that no route has.
func outcomes(got report.Report) map[report.Outcome]int {
	counts := map[report.Outcome]int{}
	for _, result := range got.Results {
		counts[result.Outcome]++
	}
	return counts
}

type counts = map[report.Outcome]int

func dangling(got report.Report) (count int) {
	for _, result := range got.Results {
		count += result.Dangling
	}
	return count
}

// watcher is a running Watch.
type watcher struct {
	published atomic.Pointer[report.Report]
	cancel    context.CancelFunc
	ended     chan report.Report
}

// watch returns once the watch has done all that it can without time passing.
func (c *cluster) watch(duration time.Duration) *watcher {
	ctx, cancel := context.WithCancel(c.Context())
	w, reconciler := &watcher{cancel: cancel, ended: make(chan report.Report, 1)}, c.reconciler()
	go func() {
		w.ended <- reconciler.Watch(ctx, duration, func(_ context.Context, got report.Report) { w.published.Store(&got) })
		close(w.ended)
	}()
	c.Cleanup(func() { w.stop() })
	synctest.Wait()
	return w
}

func (w *watcher) latest() report.Report { return *w.published.Load() }

func (w *watcher) stop() report.Report {
	w.cancel()
	return <-w.ended
}

// advance moves the clock on, and returns once all that was due has happened.
func advance(duration time.Duration) {
	<-time.After(duration)
	synctest.Wait()
}

func (c *cluster) inspector() *inspect.Inspector {
	inspector, err := inspect.New(&rest.Config{Host: "http://in-process", Transport: c.server, QPS: -1}, c.options.Scope, c.options.DryRun)
	require.NoError(c, err)
	return inspector
}
