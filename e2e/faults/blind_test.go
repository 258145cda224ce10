//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// These are the ways in which a watch could miss a change. How soon it recovers is
// tested in package reconcile, on a clock of its own.

func isServiceWatch(r *http.Request) bool {
	return r.URL.Path == "/api/v1/services" && r.URL.Query().Has("watch")
}

func TestBridgeIntoAnotherNamespaceIsFollowedBesideReadiness(t *testing.T) {
	ns, other, third := suite.WithBridges(t), suite.NewNamespace(t), suite.NewNamespace(t)
	other.ConsentTo(ns.Name)
	other.AddService("far-1", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "namespace", other.Name))
	w := suite.Watch(t, suite.Reconciler(), "--bridges")
	ns.AwaitEndpoints("web", other.Addresses("far-1"))

	third.AddUnready("idle", "app=web")
	third.Create(stack.Ingress("idle", "app=web"))
	w.AwaitOutcome("unready", 1)
	other.ReplaceService("far-1", "far-2", "app=web")
	ns.AwaitEndpoints("web", other.Addresses("far-2"))
	w.Stop()
}

func TestWatchesThatAProxyEndsCleanlyAreNoFailure(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	var opened atomic.Int32
	impatient := suite.NewProxy(t, suite.On(isServiceWatch, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		opened.Add(1)
		query := r.URL.Query()
		query.Set("timeoutSeconds", "1")
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	}))
	w := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t, impatient.Flag)...)
	suite.Eventually(t, "four watches", func() bool { return opened.Load() >= 4 })
	ns.ReplaceService("web-new", "web-newer", "app=web")
	ns.AwaitBackend("web", "web-newer")
	assert.NotContains(t, w.Stop().Stderr.String(), "Lost the watch")
	assert.Zero(t, suite.Pushed(t)["errors_total"])
}

func TestWatchThatFailsOrGoesSilentIsLoggedAndOpenedAgain(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	ns.AddService("web-newer", "app=other")
	var opened atomic.Int32
	broken := suite.NewProxy(t, suite.On(isServiceWatch, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		attempt := opened.Add(1)
		if attempt > 2 {
			server.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if attempt == 1 {
			fmt.Fprint(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","code":500,"message":"storage is gone"}}`)
			return
		}
		assert.NoError(t, http.NewResponseController(w).Flush())
		suite.Hang(w, r, server)
	}))
	w := suite.Watch(t, suite.Reconciler(), broken.Flag)
	suite.Eventually(t, "the silent watch", func() bool { return opened.Load() == 2 })
	// No EndpointSlice changes, so only the watch of Services can show this.
	require.NoError(t, suite.PatchService(t.Context(), ns.Name, "web-newer", `{"metadata":{"labels":{"app":"web"}}}`))
	require.NoError(t, suite.PatchService(t.Context(), ns.Name, "web-new", `{"metadata":{"labels":{"app":"other"}}}`))
	ns.AwaitBackend("web", "web-newer")
	log := w.Stop().Stderr.String()
	assert.Contains(t, log, "storage is gone")
	assert.Contains(t, log, "went silent")
}

func TestRoutesWaitTogetherForKyverno(t *testing.T) {
	const routes = 40
	ns := suite.SetUp(t)
	ns.AddService("web-1", "app=web")
	for i := range routes {
		ns.Create(stack.Ingress(fmt.Sprint("web", i), "app=web"))
	}
	w := suite.Watch(t, suite.Reconciler(), "--direct-writes=false")
	suite.Cluster().Kyverno.Kill()
	ns.ReplaceService("web-1", "web-2", "app=web")
	w.AwaitOutcome("failed", routes)
	stamps := w.Stamps()
	suite.RestartKyverno(t, route.CEL)
	assert.Less(t, stamps, routes/2)
	w.AwaitOutcome("repaired", routes)
	w.Stop()
}

func TestWatchOutlastsAnAPIServerThatIsNotThereAtFirst(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	var up atomic.Bool
	late := suite.NewProxy(t, suite.On(func(*http.Request) bool { return !up.Load() }, suite.Drop))
	running := suite.Begin(t, suite.PushFlags(t, late.Flag, "--watch-for=1h")...)
	assert.Contains(t, suite.Run(t, 1, late.Flag).Stderr.String(), "list services")
	suite.Eventually(t, "the failure pushed", func() bool { return len(suite.Pushed(t)) > 0 })
	up.Store(true)
	ns.AwaitBackend("web", "web-new")
	suite.Eventually(t, "a success", func() bool { return suite.Pushed(t)["last_run_success"] == 1 })
	suite.Watching{Execution: running}.Stop()
}

func TestOverlappingWatchesNeverLowerACounterOrKeepACuredProblem(t *testing.T) {
	ns := suite.SetUp(t)
	suite.Run(t, 0, suite.PushFlags(t)...)
	highest := 0.0
	await := func(what string, holds func(map[string]float64) bool) {
		suite.Eventually(t, what, func() bool {
			series := suite.Pushed(t)
			require.GreaterOrEqual(t, series["total"], highest)
			highest = series["total"]
			return holds(series)
		})
	}
	problem := fmt.Sprintf(`ingress_problem{ingress="web",ingress_namespace="%s",kind="Ingress",outcome="unresolved"}`, ns.Name)
	older, newer := suite.Watch(t, suite.Reconciler(), suite.PushFlags(t)...), suite.Watch(t, suite.Reconciler(), suite.PushFlags(t)...)
	ns.AddUnresolved("web")
	await("the problem", func(series map[string]float64) bool { return series[problem] == 1 })
	ns.AddService("web-back", "app=web")
	await("its cure", func(series map[string]float64) bool { return series[problem] == 0 })
	for _, w := range []suite.Watching{older, newer} {
		before := highest
		w.Stop()
		await("its passes counted", func(series map[string]float64) bool { return series["total"] > before })
	}
	assert.Len(t, ns.Events("BackendUpdated"), 1)
	assert.EqualValues(t, 1, ns.Events("BackendUnresolved")[0].Count)
}
