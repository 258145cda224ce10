//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// These tests put a quiet tenant beside a loud one. `make bench` has the times.

func (n namespace) addHeadless(count int, labels string) {
	n.t.Cleanup(func() {
		require.NoError(n.t, cluster.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("services")).Namespace(n.name).
			DeleteCollection(cleanupContext(n.t), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	require.NoError(n.t, inParallel(count, func(i int) error {
		_, err := cluster.Client.CoreV1().Services(n.name).Create(n.t.Context(), stack.Headless(fmt.Sprint("many-", i), labels), metav1.CreateOptions{})
		return err
	}))
}

func TestRouteOverTheLookupLimitIsRefusedByTheRunAndByAdmission(t *testing.T) {
	loud, quiet := setUp(t), newNamespace(t)
	quiet.addStale("web")
	ingress, labels := stack.ManySelectors("greedy", 32)
	loud.addService("z", labels)
	loud.create(ingress)
	// Twenty-five lookups then fetch the 5,000.
	loud.addHeadless(199, labels)

	result := run(t, 0)
	assert.Equal(t, map[string]string{"greedy": "refused", "web": "repaired"}, result.outcomes())
	assert.Equal(t, 1, result.stamps())
	reason := result.Results[0].Reason + result.Results[1].Reason
	assert.Contains(t, reason, "the limit is 5000")

	requests := cluster.Requests()
	_, err := loud.tryPatch("greedy", `{"metadata":{"labels":{"a":"b"}}}`)
	require.ErrorContains(t, err, "no such key: lookup limit exceeded")
	assert.Contains(t, reason, strings.TrimSuffix(err.Error()[strings.LastIndex(err.Error(), "lookup limit"):], "]"))
	t.Log(err)
	assert.Len(t, lookups(t, requests), 25)

	// With exactly as many lookups as it takes to reach the limit, none is too many.
	fitting, _ := stack.ManySelectors("fitting", 25)
	assert.Equal(t, "many-0", stack.Backend(loud.create(fitting)))
}

func TestSetOfOneValueIsFilteredByTheAPIServer(t *testing.T) {
	ns := setUp(t)
	ns.addService("web", "app=web")
	requests := cluster.Requests()
	ns.create(stack.Ingress("web", "app in ( web )"))
	require.NotEmpty(t, lookups(t, requests))
	for _, uri := range lookups(t, requests) {
		assert.Contains(t, uri, "labelSelector=app%3Dweb")
	}
}

func TestRivalThatKeepsChangingIsNeverNotMutated(t *testing.T) {
	ns := setUp(t)
	ns.addService("rival", "app=other")
	ns.addService("v0", "app=web")
	for i := range 20 {
		ns.create(annotate(stack.Ingress(fmt.Sprint("web", i), "app=web"), "strategy", "unique"))
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; ctx.Err() == nil; i++ {
			_ = patchService(ctx, ns.name, "rival", `{"metadata":{"labels":{"app":"`+[]string{"web", "other"}[i%2]+`"}}}`)
			// After a write, the API server answers a list at its next turn of 100 ms.
			_, _ = cluster.Client.CoreV1().Services(ns.name).List(ctx, metav1.ListOptions{})
		}
	}()
	defer func() { stop(); <-stopped }()
	for i := range 10 {
		ns.replaceService(fmt.Sprint("v", i), fmt.Sprint("v", i+1), "app=web")
		assert.Zero(t, run(t, 0).Summary["not-mutated"])
	}
}

func TestStampsThatTimeOutFailAWatchAndSpareTheNeighbour(t *testing.T) {
	loud, quiet := setUp(t), newNamespace(t)
	for i := range 10 {
		loud.addStale(fmt.Sprint("slow", i))
	}
	quiet.addStale("web")
	stop, err := cluster.HangUpdates(t.Context(), loud.name, "slow0", 1)
	defer func() { require.NoError(t, stop()) }()
	require.NoError(t, err)

	w := watch(t, reconciler, pushFlags(t)...)
	quiet.replaceService("web-new", "web-newer", "app=web")
	quiet.awaitBackend("web", "web-newer")
	w.awaitOutcome("failed", 10)
	require.NoError(t, w.cmd.Process.Signal(syscall.SIGTERM))
	assert.Subset(t, w.wait(1).Summary, map[string]int{"failed": 10, "repaired": 1})
	assert.Subset(t, pushed(t), map[string]float64{"last_run_success": 0, "dangling_backends": 10})
}

func TestWatchGoesOnWithoutANamespaceAndAKind(t *testing.T) {
	ns, broken := setUp(t), newNamespace(t)
	ns.addStale("web")
	broken.addStale("late")
	allow(t, "httproutes")
	require.NoError(t, cluster.RemoveCRD(t.Context(), "HTTPRoute"))
	var cured atomic.Bool
	proxy := newProxy(t, on(func(r *http.Request) bool { return !cured.Load() && strings.Contains(r.URL.Path, broken.name) }, answer(http.StatusForbidden)))
	running := begin(t, proxy.flag, "--watch-for=1h", "--httproutes", "-n", broken.name, "-n", ns.name)
	ns.awaitBackend("web", "web-new")
	ns.replaceService("web-new", "web-newer", "app=web")
	ns.awaitBackend("web", "web-newer")
	cured.Store(true)
	broken.awaitBackend("late", "late-new")
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, running.wait(1).stderr.String(), "install the Gateway API CRDs")
}

func TestWatchReadsThePushgatewayAtItsStartAndEnd(t *testing.T) {
	ns := setUp(t)
	run(t, 0, pushFlags(t)...)
	var reads atomic.Int32
	counting := gatewayProxy(t, on(func(r *http.Request) bool { return r.Method == http.MethodGet && reads.Add(1) < 0 }, nil))
	w := watch(t, reconciler, "--pushgateway-url", counting, "--push-job", t.Name())
	ns.addUnresolved("web")
	eventually(t, "a second push", func() bool { return pushed(t)["dangling_backends"] == 1 })
	w.stop()
	assert.GreaterOrEqual(t, pushed(t)["total"], 4.0)
	assert.EqualValues(t, 2, reads.Load())
}
