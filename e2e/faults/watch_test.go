//go:build e2e

package faults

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
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestWatchRepairsEachChangeWithOneStamp(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	w := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t)...)
	require.NoError(t, stack.Answers(http.DefaultClient, w.URL+"/healthz")(t.Context()))
	assert.Equal(t, "web-new", ns.Backend("web"))

	ns.DeleteService("web-new")
	w.AwaitOutcome("unresolved", 1)
	suite.Eventually(t, "the dangling backend pushed", func() bool { return suite.Pushed(t)["dangling_backends"] == 1 })
	ns.AddService("web-newer", "app=web")
	ns.AwaitBackend("web", "web-newer")

	late := stack.Ingress("late", "app=late")
	late.Annotations[stack.Key("on-no-match")] = "wait"
	ns.Create(late)
	w.AwaitOutcome("waiting", 1)
	ns.AddService("late", "app=late")
	w.AwaitOutcome("repaired", 2)
	ns.Patch("late", `{"metadata":{"annotations":null}}`)
	w.AwaitOutcome("repaired", 1)

	result := w.Stop()
	assert.Equal(t, map[string]string{"web": "repaired"}, result.Outcomes())
	assert.Equal(t, 3, result.Stamps())
	assert.Subset(t, suite.Pushed(t), map[string]float64{"dangling_backends": 0, "errors_total": 0})
	assert.Positive(t, suite.Pushed(t)["repair_latency_seconds"])
}

func TestWatchCoalescesABurst(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("z", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "strategy", "first"))
	over := make(chan struct{})
	held := suite.NewProxy(t, suite.On(suite.IsStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-over:
			server.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}))
	w := suite.Watch(t, suite.Reconciler(), held.Flag)

	// Each of these beats the one before.
	for i := 9; i >= 0; i-- {
		ns.AddService(fmt.Sprint("web", i), "app=web")
	}
	close(over)
	ns.AwaitBackend("web", "web0")
	w.AwaitOutcome("repaired", 1)
	assert.LessOrEqual(t, w.Stop().Stamps(), 2)
}

func TestWatchForEndsByItself(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	running := suite.Begin(t, "--watch-for=5s", "-n", ns.Name, "-n", "default")
	ns.AwaitBackend("web", "web-new")
	ns.ReplaceService("web-new", "web-newer", "app=web")
	assert.Equal(t, "path-0: web-new -> web-newer", running.Wait(0).Results[0].Reason)
}

func TestEndOfAWatchDefersWhatIsQueued(t *testing.T) {
	namespaces := []suite.Namespace{suite.SetUp(t), suite.NewNamespace(t)}
	for _, ns := range namespaces {
		ns.AddService("web-1", "app=web")
		ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "strategy", "first"))
	}
	var following atomic.Bool
	stuck := suite.NewProxy(t, suite.On(func(r *http.Request) bool {
		following.CompareAndSwap(false, r.URL.Query().Has("watch"))
		return suite.IsStamp(r)
	}, suite.Hang))
	running := suite.Begin(t, stuck.Flag, "--watch-for=5s", "--concurrency=1")
	suite.Eventually(t, "the end of the pass", following.Load)
	for _, ns := range namespaces {
		ns.AddService("web-0", "app=web")
	}
	assert.Subset(t, running.Wait(0).Summary, map[string]int{"deferred": 2, "current": 0})
}

func TestWatchWithoutThePermissionFails(t *testing.T) {
	suite.ForbidWatching(t)
	assert.Contains(t, suite.Run(t, 1, "--watch-for=1h").Stderr.String(), "cannot watch resource")
}

func TestWatchRetriesProblemsWithoutLooping(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	suite.UsePolicies(t)
	w := suite.Watch(t, suite.Reconciler(), "--direct-writes=false")
	w.AwaitOutcome("not-mutated", 1)
	suite.Eventually(t, "two dry runs", func() bool {
		requests, err := w.Requests()
		require.NoError(t, err)
		return len(slices.DeleteFunc(requests, func(r stack.Request) bool { return r.Verb != "patch" || r.Writes() })) >= 2
	})
	assert.Equal(t, 1, w.Stamps())

	suite.UsePolicies(t, stack.Policies(route.CEL))
	ns.AwaitBackend("web", "web-new")
	thaw := suite.Freeze(ns, "web")
	ns.ReplaceService("web-new", "web-newer", "app=web")
	w.AwaitOutcome("refused", 1)
	thaw()
	w.AwaitOutcome("repaired", 1)
	assert.Equal(t, "web-newer", ns.Backend("web"))
	w.Stop()
}

func TestDroppedWatchLosesNothing(t *testing.T) {
	for name, inject := range map[string]suite.Fault{"forbidden": suite.Answer(http.StatusForbidden), "dropped": suite.Drop} {
		t.Run(name, func(t *testing.T) {
			ns := suite.SetUp(t)
			ns.AddStale("web")
			var down atomic.Bool
			flaky := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return down.Load() && r.URL.Query().Has("watch") }, inject))
			w := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t, flaky.Flag)...)

			down.Store(true)
			flaky.CloseClientConnections()
			w.AwaitReady(false)
			suite.Eventually(t, "the outage pushed", func() bool {
				success, known := suite.Pushed(t)["last_run_success"]
				return known && success == 0
			})
			ns.ReplaceService("web-new", "web-newer", "app=web")
			down.Store(false)
			ns.AwaitBackend("web", "web-newer")
			w.AwaitReady(true)
			w.Stop()
		})
	}
}

func TestRunningOutOfTimeWhileWatchingIsAFailure(t *testing.T) {
	ns := suite.SetUp(t)
	w := suite.Watch(t, suite.Reconciler(), suite.NewProxy(t, suite.On(suite.IsStamp, suite.Hang)).Flag, "--timeout=2s")
	ns.AddStale("web")
	w.AwaitOutcome("deferred", 1)
	require.NoError(t, w.Cmd.Process.Signal(syscall.SIGTERM))
	assert.Contains(t, w.Wait(1).Stderr.String(), "ran out of time")
}

func TestAPIServerRestartWhileWatching(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	w := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t)...)
	suite.Cluster().APIServer.Kill()
	w.AwaitReady(false)
	suite.Eventually(t, "the outage pushed", func() bool {
		success, known := suite.Pushed(t)["last_run_success"]
		return known && success == 0
	})
	require.NoError(t, suite.Cluster().APIServer.Start(t.Context()))
	// Kyverno exits if the outage costs it its lease, and no kubelet restarts it here.
	suite.Cluster().Kyverno.Kill()
	suite.RestartKyverno(t, route.CEL)
	ns.ReplaceService("web-new", "web-newer", "app=web")
	ns.AwaitBackend("web", "web-newer")
	w.AwaitOutcome("repaired", 1)
	w.AwaitReady(true)
	w.Stop()
	assert.EqualValues(t, 1, suite.Pushed(t)["last_run_success"])
}
