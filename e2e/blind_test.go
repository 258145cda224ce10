//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// These are the ways in which a watch could miss a change. How soon it recovers is
// tested in package reconcile, on a clock of its own.

func isServiceWatch(r *http.Request) bool {
	return r.URL.Path == "/api/v1/services" && r.URL.Query().Has("watch")
}

func TestBridgeIntoAnotherNamespaceIsFollowedBesideReadiness(t *testing.T) {
	ns, other, third := withBridges(t), newNamespace(t), newNamespace(t)
	other.consentTo(ns.name)
	other.addService("far-1", "app=web")
	ns.create(annotate(stack.Ingress("web", "app=web"), "namespace", other.name))
	w := watch(t, reconciler, "--bridges")
	ns.awaitEndpoints("web", other.addresses("far-1"))

	third.addService("idle", "app=web")
	third.create(annotate(stack.Ingress("idle", "app=web"), "match-endpoints", "ready"))
	w.awaitOutcome("unready", 1)
	other.replaceService("far-1", "far-2", "app=web")
	ns.awaitEndpoints("web", other.addresses("far-2"))
	w.stop()
}

func TestWatchesThatAProxyEndsCleanlyAreNoFailure(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	var opened atomic.Int32
	impatient := newProxy(t, on(isServiceWatch, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		opened.Add(1)
		query := r.URL.Query()
		query.Set("timeoutSeconds", "1")
		r.URL.RawQuery = query.Encode()
		server.ServeHTTP(w, r)
	}))
	w := watch(t, reconciler, pushFlags(t, impatient.flag)...)
	eventually(t, "four watches", func() bool { return opened.Load() >= 4 })
	ns.replaceService("web-new", "web-newer", "app=web")
	ns.awaitBackend("web", "web-newer")
	assert.NotContains(t, w.stop().stderr.String(), "Lost the watch")
	assert.Zero(t, pushed(t)["errors_total"])
}

func TestWatchThatFailsOrGoesSilentIsLoggedAndOpenedAgain(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	var opened atomic.Int32
	broken := newProxy(t, on(isServiceWatch, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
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
		hang(w, r, server)
	}))
	w := watch(t, reconciler, broken.flag)
	eventually(t, "the silent watch", func() bool { return opened.Load() == 2 })
	ns.replaceService("web-new", "web-newer", "app=web")
	ns.awaitBackend("web", "web-newer")
	log := w.stop().stderr.String()
	assert.Contains(t, log, "storage is gone")
	assert.Contains(t, log, "went silent")
}

func TestRoutesWaitTogetherForKyverno(t *testing.T) {
	const routes = 40
	ns := setUp(t)
	ns.addService("web-1", "app=web")
	for i := range routes {
		ns.create(stack.Ingress(fmt.Sprint("web", i), "app=web"))
	}
	w := watch(t, reconciler)
	cluster.Kyverno.Kill()
	ns.replaceService("web-1", "web-2", "app=web")
	w.awaitOutcome("failed", routes)
	stamps := w.stamps()
	restartKyverno(t, selector.CEL)
	assert.Less(t, stamps, routes/2)
	w.awaitOutcome("repaired", routes)
	w.stop()
}

func TestWatchOutlastsAnAPIServerThatIsNotThereAtFirst(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	var up atomic.Bool
	late := newProxy(t, on(func(*http.Request) bool { return !up.Load() }, drop))
	running := begin(t, pushFlags(t, late.flag, "--watch-for=1h")...)
	assert.Contains(t, run(t, 1, late.flag).stderr.String(), "list services")
	eventually(t, "the failure pushed", func() bool { return len(pushed(t)) > 0 })
	up.Store(true)
	ns.awaitBackend("web", "web-new")
	eventually(t, "a success", func() bool { return pushed(t)["last_run_success"] == 1 })
	watching{execution: running}.stop()
}

func TestOverlappingWatchesNeverLowerACounterOrKeepACuredProblem(t *testing.T) {
	ns := setUp(t)
	run(t, 0, pushFlags(t)...)
	highest := 0.0
	await := func(what string, holds func(map[string]float64) bool) {
		eventually(t, what, func() bool {
			series := pushed(t)
			require.GreaterOrEqual(t, series["total"], highest)
			highest = series["total"]
			return holds(series)
		})
	}
	problem := fmt.Sprintf(`ingress_problem{ingress="web",ingress_namespace="%s",kind="Ingress",outcome="unresolved"}`, ns.name)
	older, newer := watch(t, reconciler, pushFlags(t)...), watch(t, reconciler, pushFlags(t)...)
	ns.addUnresolved("web")
	await("the problem", func(series map[string]float64) bool { return series[problem] == 1 })
	ns.addService("web-back", "app=web")
	await("its cure", func(series map[string]float64) bool { return series[problem] == 0 })
	for _, w := range []watching{older, newer} {
		before := highest
		w.stop()
		await("its passes counted", func(series map[string]float64) bool { return series["total"] > before })
	}
	assert.Len(t, ns.events("BackendUpdated"), 1)
	assert.EqualValues(t, 1, ns.events("BackendUnresolved")[0].Count)
}
