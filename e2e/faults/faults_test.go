//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const fleetSize = 8

// staleFleet returns a namespace whose Ingresses, web0 and on, are all stale.
// When the test ends, each must still name its own old or new Service, and one
// clean run must repair the rest.
func staleFleet(t *testing.T) suite.Namespace {
	ns := suite.SetUp(t)
	for i := range fleetSize {
		ns.AddStale(fmt.Sprint("web", i))
	}
	t.Cleanup(func() { requireConvergence(ns) })
	return ns
}

func requireConvergence(n suite.Namespace) {
	ctx := suite.CleanupContext(n.T)
	each := func(check func(name, backend string)) {
		list, err := suite.Cluster().Client.NetworkingV1().Ingresses(n.Name).List(ctx, metav1.ListOptions{})
		require.NoError(n.T, err)
		for _, ingress := range list.Items {
			check(ingress.Name, stack.Backend(&ingress))
		}
	}
	each(func(name, backend string) { assert.Regexp(n.T, "^"+name+"-(old|new.*)$", backend) })
	suite.Start(n.T, suite.Reconciler().Command(ctx, "--strict")).Wait(0)
	each(func(name, backend string) { assert.Regexp(n.T, "^"+name+"-new", backend) })
}

// fromStamp matches the nth stamp and all after it.
func fromStamp(n int32) func(*http.Request) bool {
	var stamps atomic.Int32
	return func(r *http.Request) bool { return suite.IsStamp(r) && stamps.Add(1) >= n }
}

// requireTruth requires that the pushed metrics say what the report says.
func requireTruth(e *suite.Execution, success float64) {
	e.T.Helper()
	want := map[string]float64{"last_run_success": success}
	for outcome, count := range e.Summary {
		want[`ingresses{outcome="`+outcome+`"}`] = float64(count)
	}
	got := suite.Pushed(e.T)
	require.Subset(e.T, got, want)
	require.Equal(e.T, success == 0, got["errors_total"] > 0)
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, inject := range map[string]suite.Fault{"500": suite.Answer(500), "503": suite.Answer(503), "dropped request": suite.Drop, "dropped reply": suite.DropReply} {
		t.Run(name, func(t *testing.T) {
			staleFleet(t)
			result := suite.Run(t, 0, suite.PushFlags(t, suite.NewProxy(t, suite.On(suite.FirstTry(), inject)).Flag)...)
			assert.Equal(t, fleetSize, result.Summary["repaired"])
			requireTruth(result, 1)
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	staleFleet(t)
	// Like a real limiter, this one turns away whoever comes back early.
	var opens sync.Map
	var early atomic.Int32
	limiter := suite.NewProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		at, again := opens.LoadOrStore(r.URL.Path, time.Now().Add(time.Second))
		if strings.Contains(r.URL.Path, "/events") || time.Now().After(at.(time.Time)) {
			server.ServeHTTP(w, r)
			return
		}
		if again {
			early.Add(1)
		}
		w.Header().Set("Retry-After", "1")
		suite.Answer(http.StatusTooManyRequests)(w, r, server)
	})
	result := suite.Run(t, 0, suite.PushFlags(t, limiter.Flag)...)
	assert.Equal(t, fleetSize, result.Summary["repaired"])
	assert.Zero(t, early.Load())
	requireTruth(result, 1)
}

func TestLastingWriteFaultFailsOnlyItsIngress(t *testing.T) {
	ns := staleFleet(t)
	var tries atomic.Int32
	broken := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return path.Base(r.URL.Path) == "web3" && tries.Add(1) > 0 }, suite.Answer(500)))
	result := suite.Run(t, 1, suite.PushFlags(t, broken.Flag)...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": fleetSize - 1, "failed": 1})
	assert.EqualValues(t, 6, tries.Load())
	assert.Len(t, ns.Events("BackendUpdateFailed"), 1)
	requireTruth(result, 0)
}

func TestProxyThatTurnsAwayWritesFailsTheRun(t *testing.T) {
	staleFleet(t)
	for _, code := range []int{403, 404, 409, 413, 422} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			result := suite.Run(t, 1, suite.PushFlags(t, suite.NewProxy(t, suite.On(suite.IsWrite, suite.Answer(code))).Flag)...)
			assert.Equal(t, fleetSize, result.Summary["failed"])
			requireTruth(result, 0)
		})
	}
}

func TestFailingEventsFailNothing(t *testing.T) {
	for name, inject := range map[string]suite.Fault{"forbidden": suite.Answer(403), "hanging": suite.Hang} {
		t.Run(name, func(t *testing.T) {
			staleFleet(t)
			noEvents := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/events") }, inject))
			requireTruth(suite.Run(t, 0, suite.PushFlags(t, noEvents.Flag)...), 1)
		})
	}
}

func TestHangingWritesEndAtTheDeadline(t *testing.T) {
	staleFleet(t)
	result := suite.Run(t, 1, suite.PushFlags(t, suite.NewProxy(t, suite.On(suite.IsStamp, suite.Hang)).Flag, "--timeout=3s")...)
	assert.Equal(t, fleetSize, result.Summary["deferred"])
	assert.Contains(t, result.Stderr.String(), "ran out of time")
	requireTruth(result, 0)
}

func TestDeadlineBetweenRetriesDefers(t *testing.T) {
	staleFleet(t)
	busy := suite.NewProxy(t, suite.On(suite.IsStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		w.Header().Set("Retry-After", "600")
		suite.Answer(http.StatusTooManyRequests)(w, r, server)
	}))
	result := suite.Run(t, 1, suite.PushFlags(t, busy.Flag, "--timeout=3s")...)
	assert.Equal(t, fleetSize, result.Summary["deferred"])
	assert.Contains(t, result.Results[0].Reason, "too many requests")
	requireTruth(result, 0)
}

func TestFailedListIsNeverReadAsEmpty(t *testing.T) {
	for name, inject := range map[string]suite.Fault{
		"500": suite.Answer(500), "dropped": suite.Drop, "hanging": suite.Hang,
		"not a list": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, "{}")
		},
		"cut off": func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			reply := httptest.NewRecorder()
			server.ServeHTTP(reply, r)
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := staleFleet(t)
			halfway := suite.NewProxy(t, suite.On(func(r *http.Request) bool {
				suite.SmallPages(r)
				return suite.IsServiceList(r) && r.URL.Query().Has("continue")
			}, inject))
			result := suite.Run(t, 1, suite.PushFlags(t, halfway.Flag, "-n", ns.Name, "--timeout=2s")...)
			assert.Contains(t, result.OneLine(), "list services in namespace")
			assert.Empty(t, result.Writes())
			scope := `{scope="namespace=` + ns.Name + `"}`
			assert.Subset(t, suite.Pushed(t), map[string]float64{"last_run_success" + scope: 0})
			assert.NotContains(t, suite.Pushed(t), "dangling_backends"+scope)
		})
	}
}

func TestExpiredPageTokenStartsOver(t *testing.T) {
	ns := staleFleet(t)
	first := suite.FirstTry()
	expiring := suite.NewProxy(t, suite.On(func(r *http.Request) bool {
		suite.SmallPages(r)
		return r.URL.Query().Has("continue") && first(r)
	}, suite.Status(http.StatusGone, metav1.StatusReasonExpired)))
	result := suite.Run(t, 0, suite.PushFlags(t, expiring.Flag, "-n", ns.Name)...)
	assert.Len(t, result.Results, fleetSize)
	assert.Equal(t, fleetSize, result.Summary["repaired"])
	scope := `{scope="namespace=` + ns.Name + `"}`
	assert.Subset(t, suite.Pushed(t), map[string]float64{"last_run_success" + scope: 1, "errors_total" + scope: 0})
}

func TestKyvernoKilledMidRun(t *testing.T) {
	staleFleet(t)
	t.Cleanup(func() { suite.RestartKyverno(t, route.CEL) })
	killer := suite.NewProxy(t, suite.On(fromStamp(7), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		suite.Cluster().Kyverno.Kill()
		server.ServeHTTP(w, r)
	}))
	result := suite.Run(t, 1, suite.PushFlags(t, killer.Flag, "--concurrency=1", "--direct-writes=false")...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": 6, "failed": 2})
	requireTruth(result, 0)
}

func TestMissingPolicyCausesFewWrites(t *testing.T) {
	suite.UsePolicies(t)
	ns := suite.NewNamespace(t)
	ns.AddService("web-new", "app=web")
	require.NoError(t, suite.InParallel(1000, func(i int) error {
		_, err := ns.TryCreate(stack.Ingress(fmt.Sprint("web", i), "app=web"))
		return err
	}))
	result := suite.Run(t, 1, suite.PushFlags(t, "--concurrency=50", "--direct-writes=false")...)
	assert.Equal(t, 1000, result.Summary["not-mutated"])
	assert.LessOrEqual(t, len(result.Writes()), 20)
	requireTruth(result, 0)

	suite.UsePolicies(t, stack.Policies(route.CEL))
	assert.Equal(t, 1000, suite.Run(t, 0, "--strict").Summary["repaired"])
}

func TestAnotherPolicyDeniesSomeStamps(t *testing.T) {
	suite.Freeze(staleFleet(t), "web0")
	result := suite.Run(t, 0, suite.PushFlags(t, fmt.Sprint("--max-patches=", fleetSize-1))...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": fleetSize - 1, "refused": 1})
	assert.Contains(t, result.Results[0].Reason, "change freeze")
	assert.Equal(t, fleetSize, result.Stamps(), "a refusal is not retried")
	requireTruth(result, 1)
}

func TestObjectsChangeMidRun(t *testing.T) {
	ns := staleFleet(t)
	deleteIngress := func(name string) {
		assert.NoError(t, suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Delete(t.Context(), name, metav1.DeleteOptions{}))
	}
	relabel := func(name, app string) {
		assert.NoError(t, suite.PatchService(t.Context(), ns.Name, name, `{"metadata":{"labels":{"app":"`+app+`"}}}`))
	}
	before := map[string]func(){
		"web0": func() { deleteIngress("web0") },
		"web1": func() { ns.ReplaceService("web1-new", "web1-newer", "app=web1") },
		"web2": func() { ns.DeleteService("web2-new") },
		"web3": func() {
			deleteIngress("web3")
			ns.Create(stack.Ingress("web3", "app=web3"))
		},
		"web4": func() { ns.Patch("web4", `{"metadata":{"annotations":null}}`) },
		"web5": func() { ns.DeleteService("web5-new") },
		"web6": func() { relabel("web6-new", "other") },
	}
	after := map[string]func(){
		"web5": func() { ns.AddService("web5-newer", "app=web5") },
		"web6": func() { relabel("web6-new", "web6") },
	}
	first := suite.FirstTry()
	meddler := suite.NewProxy(t, suite.On(func(r *http.Request) bool { return suite.IsStamp(r) && first(r) }, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if change := before[path.Base(r.URL.Path)]; change != nil {
			change()
		}
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		if change := after[path.Base(r.URL.Path)]; change != nil {
			change()
		}
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	}))
	result := suite.Run(t, 0, suite.PushFlags(t, meddler.Flag)...)
	assert.Equal(t, map[string]string{
		"web0": "skipped", "web1": "repaired", "web2": "unresolved", "web3": "current",
		"web4": "skipped", "web5": "repaired", "web6": "repaired", "web7": "repaired",
	}, result.Outcomes())
	assert.Equal(t, "path-0: web1-old -> web1-newer", result.Results[1].Reason)
	assert.Equal(t, "web5-newer", ns.Backend("web5"))
	requireTruth(result, 1)

	ns.AddService("web2-new", "app=web2")
	deleteIngress("web4")
}

// An Ingress that is created between the two lists names a Service that the
// first list lacks.
func TestStaleListGivesNoWrongVerdict(t *testing.T) {
	ns := suite.SetUp(t)
	// A list may have several pages, and the first fixes what all of them hold.
	listed := make(chan struct{})
	afterServices := sync.OnceFunc(func() { close(listed) })
	beforeIngresses := sync.OnceFunc(func() {
		<-listed
		ns.AddService("web", "app=web")
		ns.Create(stack.Ingress("web", "app=web"))
	})
	racer := suite.NewProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch r.URL.Path {
		case "/api/v1/services":
			defer afterServices()
		case "/apis/networking.k8s.io/v1/ingresses":
			beforeIngresses()
		}
		server.ServeHTTP(w, r)
	})
	result := suite.Run(t, 0, racer.Flag, "--strict")
	assert.Equal(t, map[string]string{"web": "current"}, result.Outcomes())
	assert.Empty(t, result.Writes())
}

func TestSignalsMidRun(t *testing.T) {
	// interrupt sends the signal once two repairs are made and a third hangs.
	interrupt := func(t *testing.T, signal syscall.Signal) *suite.Execution {
		staleFleet(t)
		hanging := make(chan struct{}, fleetSize)
		stuck := suite.NewProxy(t, suite.On(fromStamp(3), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			hanging <- struct{}{}
			suite.Hang(w, r, server)
		}))
		running := suite.Begin(t, suite.PushFlags(t, stuck.Flag, "--concurrency=1")...)
		<-hanging
		require.NoError(t, running.Cmd.Process.Signal(signal))
		return running
	}
	t.Run("SIGTERM", func(t *testing.T) {
		result := interrupt(t, syscall.SIGTERM).Wait(1)
		assert.Subset(t, result.Summary, map[string]int{"repaired": 2, "deferred": fleetSize - 2})
		requireTruth(result, 0)
	})
	t.Run("SIGKILL", func(t *testing.T) {
		interrupt(t, syscall.SIGKILL).Wait(-1)
		assert.Empty(t, suite.Pushed(t))
		assert.Subset(t, suite.Run(t, 0).Summary, map[string]int{"current": 2, "repaired": fleetSize - 2})
	})
}

func TestTwoRunsAtOnce(t *testing.T) {
	ns := staleFleet(t)
	// Neither run may stamp until both have listed.
	var listed sync.WaitGroup
	listed.Add(2)
	var runs []*suite.Execution
	for range 2 {
		arrive := sync.OnceFunc(listed.Done)
		held := suite.NewProxy(t, suite.On(suite.IsStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			arrive()
			listed.Wait()
			server.ServeHTTP(w, r)
		}))
		runs = append(runs, suite.Begin(t, suite.PushFlags(t, held.Flag)...))
	}
	repaired := 0
	for _, running := range runs {
		summary := running.Wait(0).Summary
		assert.Equal(t, fleetSize, summary["repaired"]+summary["current"])
		repaired += summary["repaired"]
	}
	assert.Equal(t, fleetSize, repaired, "each repair is made by one of them")
	assert.Len(t, ns.Events("BackendUpdated"), fleetSize)
}
