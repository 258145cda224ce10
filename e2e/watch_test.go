//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// allow gives the binary a component's permissions until the test ends.
func allow(t *testing.T, component string) {
	require.NoError(t, cluster.Allow(t.Context(), component, true))
	t.Cleanup(func() { require.NoError(t, cluster.Allow(cleanupContext(t), component, false)) })
}

// forbidWatching takes that verb from the binary until the test ends.
func forbidWatching(t *testing.T) {
	require.NoError(t, cluster.AllowWatching(t.Context(), false))
	t.Cleanup(func() { require.NoError(t, cluster.AllowWatching(cleanupContext(t), true)) })
}

// watching is a run with --watch.
type watching struct {
	*execution
	url string
}

// watch returns once the binary has made its pass and follows changes.
func watch(t *testing.T, binary stack.Reconciler, args ...string) watching {
	address, _ := stack.FreeAddress()
	w := watching{start(t, binary.Command(t.Context(), append(args, "-o", "json", "--watch", "--listen-address", address)...)), "http://" + address}
	w.awaitReady(true)
	return w
}

func (w watching) awaitReady(want bool) {
	eventually(w.t, fmt.Sprint("readiness ", want), func() bool {
		return (stack.Answers(http.DefaultClient, w.url+"/readyz")(w.t.Context()) == nil) == want
	})
}

func (w watching) awaitOutcome(outcome string, count float64) {
	w.t.Helper()
	eventually(w.t, fmt.Sprint(count, " ", outcome), func() bool {
		got, known := scrape(w.t, http.DefaultClient, w.url, "")[`ingresses{outcome="`+outcome+`"}`]
		return known && got == count
	})
}

func (w watching) stop() *execution {
	require.NoError(w.t, w.cmd.Process.Signal(syscall.SIGTERM))
	return w.wait(0)
}

func (n namespace) awaitBackend(name, want string) {
	n.t.Helper()
	eventually(n.t, name+" naming "+want, func() bool { return n.backend(name) == want })
}

func (e *execution) stamps() int {
	return len(slices.DeleteFunc(e.writes(), func(write string) bool { return write != "patch ingresses" }))
}

func TestWatchRepairsEachChangeWithOneStamp(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	w := watch(t, reconciler, pushFlags(t)...)
	require.NoError(t, stack.Answers(http.DefaultClient, w.url+"/healthz")(t.Context()))
	assert.Equal(t, "web-new", ns.backend("web"))

	ns.deleteService("web-new")
	w.awaitOutcome("unresolved", 1)
	eventually(t, "the dangling backend pushed", func() bool { return pushed(t)["dangling_backends"] == 1 })
	ns.addService("web-newer", "app=web")
	ns.awaitBackend("web", "web-newer")

	late := stack.Ingress("late", "app=late")
	late.Annotations[stack.Key("on-no-match")] = "wait"
	ns.create(late)
	w.awaitOutcome("waiting", 1)
	ns.addService("late", "app=late")
	w.awaitOutcome("repaired", 2)
	ns.patch("late", `{"metadata":{"annotations":null}}`)
	w.awaitOutcome("repaired", 1)

	result := w.stop()
	assert.Equal(t, map[string]string{"web": "repaired"}, result.outcomes())
	assert.Equal(t, 3, result.stamps())
	assert.Subset(t, pushed(t), map[string]float64{"dangling_backends": 0, "errors_total": 0})
	assert.Positive(t, pushed(t)["repair_latency_seconds"])
}

func TestWatchCoalescesABurst(t *testing.T) {
	ns := setUp(t)
	ns.addService("z", "app=web")
	ns.create(stack.Ingress("web", "app=web"))
	over := make(chan struct{})
	held := newProxy(t, on(isStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-over:
			server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	w := watch(t, reconciler, held.flag)

	// Each of these beats the one before.
	for i := 9; i >= 0; i-- {
		ns.addService(fmt.Sprint("web", i), "app=web")
	}
	close(over)
	ns.awaitBackend("web", "web0")
	w.awaitOutcome("repaired", 1)
	assert.LessOrEqual(t, w.stop().stamps(), 2)
}

func TestWatchForEndsByItself(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	running := begin(t, "--watch-for=5s", "-n", ns.name, "-n", "default")
	ns.awaitBackend("web", "web-new")
	ns.replaceService("web-new", "web-newer", "app=web")
	assert.Equal(t, "path-0: web-new -> web-newer", running.wait(0).Results[0].Reason)
}

func TestEndOfAWatchDefersWhatIsQueued(t *testing.T) {
	namespaces := []namespace{setUp(t), newNamespace(t)}
	for _, ns := range namespaces {
		ns.addService("web-1", "app=web")
		ns.create(stack.Ingress("web", "app=web"))
	}
	var following atomic.Bool
	stuck := newProxy(t, on(func(r *http.Request) bool {
		following.CompareAndSwap(false, r.URL.Query().Has("watch"))
		return isStamp(r)
	}, hang))
	running := begin(t, stuck.flag, "--watch-for=5s", "--concurrency=1")
	eventually(t, "the end of the pass", following.Load)
	for _, ns := range namespaces {
		ns.addService("web-0", "app=web")
	}
	assert.Subset(t, running.wait(0).Summary, map[string]int{"deferred": 2, "current": 0})
}

func TestWatchWithoutThePermissionFails(t *testing.T) {
	forbidWatching(t)
	assert.Contains(t, run(t, 1, "--watch-for=1h").stderr.String(), "cannot watch resource")
}

func TestWatchRetriesProblemsWithoutLooping(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	usePolicies(t)
	w := watch(t, reconciler)
	w.awaitOutcome("not-mutated", 1)
	eventually(t, "two dry runs", func() bool {
		requests, err := w.requests()
		require.NoError(t, err)
		return len(slices.DeleteFunc(requests, func(r stack.Request) bool { return r.Verb != "patch" || r.Writes() })) >= 2
	})
	assert.Equal(t, 1, w.stamps())

	usePolicies(t, stack.Policies(selector.CEL))
	ns.awaitBackend("web", "web-new")
	thaw := ns.freeze("web")
	ns.replaceService("web-new", "web-newer", "app=web")
	w.awaitOutcome("refused", 1)
	thaw()
	w.awaitOutcome("repaired", 1)
	assert.Equal(t, "web-newer", ns.backend("web"))
	w.stop()
}

func TestDroppedWatchLosesNothing(t *testing.T) {
	for name, inject := range map[string]fault{"forbidden": answer(http.StatusForbidden), "dropped": drop} {
		t.Run(name, func(t *testing.T) {
			ns := setUp(t)
			ns.addStale("web")
			var down atomic.Bool
			flaky := newProxy(t, on(func(r *http.Request) bool { return down.Load() && r.URL.Query().Has("watch") }, inject))
			w := watch(t, reconciler, pushFlags(t, flaky.flag)...)

			down.Store(true)
			flaky.CloseClientConnections()
			w.awaitReady(false)
			eventually(t, "the outage pushed", func() bool {
				success, known := pushed(t)["last_run_success"]
				return known && success == 0
			})
			ns.replaceService("web-new", "web-newer", "app=web")
			down.Store(false)
			ns.awaitBackend("web", "web-newer")
			w.awaitReady(true)
			w.stop()
		})
	}
}

func TestRunningOutOfTimeWhileWatchingIsAFailure(t *testing.T) {
	ns := setUp(t)
	w := watch(t, reconciler, newProxy(t, on(isStamp, hang)).flag, "--timeout=2s")
	ns.addStale("web")
	w.awaitOutcome("deferred", 1)
	require.NoError(t, w.cmd.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, w.wait(1).stderr.String(), "ran out of time")
}

func TestAPIServerRestartWhileWatching(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	w := watch(t, reconciler, pushFlags(t)...)
	cluster.APIServer.Kill()
	w.awaitReady(false)
	eventually(t, "the outage pushed", func() bool {
		success, known := pushed(t)["last_run_success"]
		return known && success == 0
	})
	require.NoError(t, cluster.APIServer.Start(t.Context()))
	// Kyverno exits if the outage costs it its lease, and no kubelet restarts it here.
	cluster.Kyverno.Kill()
	restartKyverno(t, selector.CEL)
	ns.replaceService("web-new", "web-newer", "app=web")
	ns.awaitBackend("web", "web-newer")
	w.awaitOutcome("repaired", 1)
	w.awaitReady(true)
	w.stop()
	assert.EqualValues(t, 1, pushed(t)["last_run_success"])
}
