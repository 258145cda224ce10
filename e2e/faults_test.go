//go:build e2e

package e2e

import (
	"context"
	"errors"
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
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

const fleetSize = 8

// staleFleet returns a namespace whose Ingresses, web0 and on, are all stale.
// When the test ends, each must still name its own old or new Service, and one
// clean run must repair the rest.
func staleFleet(t *testing.T) namespace {
	ns := setUp(t)
	for i := range fleetSize {
		ns.addStale(fmt.Sprint("web", i))
	}
	t.Cleanup(ns.requireConvergence)
	return ns
}

func (n namespace) requireConvergence() {
	ctx := cleanupContext(n.t)
	each := func(check func(name, backend string)) {
		list, err := cluster.Client.NetworkingV1().Ingresses(n.name).List(ctx, metav1.ListOptions{})
		require.NoError(n.t, err)
		for _, ingress := range list.Items {
			check(ingress.Name, stack.Backend(&ingress))
		}
	}
	each(func(name, backend string) { assert.Regexp(n.t, "^"+name+"-(old|new.*)$", backend) })
	start(n.t, reconciler.Command(ctx, "--strict")).wait(0)
	each(func(name, backend string) { assert.Regexp(n.t, "^"+name+"-new", backend) })
}

// firstTry matches the first of each distinct request.
func firstTry() func(*http.Request) bool {
	var seen sync.Map
	return func(r *http.Request) bool {
		_, again := seen.LoadOrStore(r.Method+r.URL.Path, true)
		return !again
	}
}

// fromStamp matches the nth stamp and all after it.
func fromStamp(n int32) func(*http.Request) bool {
	var stamps atomic.Int32
	return func(r *http.Request) bool { return isStamp(r) && stamps.Add(1) >= n }
}

// requireTruth requires that the pushed metrics say what the report says.
func (e *execution) requireTruth(success float64) {
	e.t.Helper()
	want := map[string]float64{"last_run_success": success}
	for outcome, count := range e.Summary {
		want[`ingresses{outcome="`+outcome+`"}`] = float64(count)
	}
	got := pushed(e.t)
	require.Subset(e.t, got, want)
	require.Equal(e.t, success == 0, got["errors_total"] > 0)
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, inject := range map[string]fault{"500": answer(500), "503": answer(503), "dropped request": drop, "dropped reply": dropReply} {
		t.Run(name, func(t *testing.T) {
			staleFleet(t)
			result := run(t, 0, pushFlags(t, newProxy(t, on(firstTry(), inject)).flag)...)
			assert.Equal(t, fleetSize, result.Summary["repaired"])
			result.requireTruth(1)
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	staleFleet(t)
	// Like a real limiter, this one turns away whoever comes back early.
	var opens sync.Map
	var early atomic.Int32
	limiter := newProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		at, again := opens.LoadOrStore(r.URL.Path, time.Now().Add(time.Second))
		if strings.Contains(r.URL.Path, "/events") || time.Now().After(at.(time.Time)) {
			server.ServeHTTP(w, r)
			return
		}
		if again {
			early.Add(1)
		}
		w.Header().Set("Retry-After", "1")
		answer(http.StatusTooManyRequests)(w, r, server)
	})
	result := run(t, 0, pushFlags(t, limiter.flag)...)
	assert.Equal(t, fleetSize, result.Summary["repaired"])
	assert.Zero(t, early.Load())
	result.requireTruth(1)
}

func TestLastingWriteFaultFailsOnlyItsIngress(t *testing.T) {
	ns := staleFleet(t)
	var tries atomic.Int32
	broken := newProxy(t, on(func(r *http.Request) bool { return path.Base(r.URL.Path) == "web3" && tries.Add(1) > 0 }, answer(500)))
	result := run(t, 1, pushFlags(t, broken.flag)...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": fleetSize - 1, "failed": 1})
	assert.EqualValues(t, 6, tries.Load())
	assert.Len(t, ns.events("BackendUpdateFailed"), 1)
	result.requireTruth(0)
}

func TestProxyThatTurnsAwayWritesFailsTheRun(t *testing.T) {
	staleFleet(t)
	for _, code := range []int{403, 404, 409, 413, 422} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			result := run(t, 1, pushFlags(t, newProxy(t, on(isWrite, answer(code))).flag)...)
			assert.Equal(t, fleetSize, result.Summary["failed"])
			result.requireTruth(0)
		})
	}
}

func TestFailingEventsFailNothing(t *testing.T) {
	for name, inject := range map[string]fault{"forbidden": answer(403), "hanging": hang} {
		t.Run(name, func(t *testing.T) {
			staleFleet(t)
			noEvents := newProxy(t, on(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/events") }, inject))
			run(t, 0, pushFlags(t, noEvents.flag)...).requireTruth(1)
		})
	}
}

func TestHangingWritesEndAtTheDeadline(t *testing.T) {
	staleFleet(t)
	result := run(t, 1, pushFlags(t, newProxy(t, on(isStamp, hang)).flag, "--timeout=3s")...)
	assert.Equal(t, fleetSize, result.Summary["deferred"])
	assert.Contains(t, result.stderr.String(), "ran out of time")
	result.requireTruth(0)
}

func TestDeadlineBetweenRetriesDefers(t *testing.T) {
	staleFleet(t)
	busy := newProxy(t, on(isStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		w.Header().Set("Retry-After", "600")
		answer(http.StatusTooManyRequests)(w, r, server)
	}))
	result := run(t, 1, pushFlags(t, busy.flag, "--timeout=3s")...)
	assert.Equal(t, fleetSize, result.Summary["deferred"])
	assert.Contains(t, result.Results[0].Reason, "too many requests")
	result.requireTruth(0)
}

func TestFailedListIsNeverReadAsEmpty(t *testing.T) {
	for name, inject := range map[string]fault{
		"500": answer(500), "dropped": drop, "hanging": hang,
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
			halfway := newProxy(t, on(func(r *http.Request) bool {
				smallPages(r)
				return isServiceList(r) && r.URL.Query().Has("continue")
			}, inject))
			result := run(t, 1, pushFlags(t, halfway.flag, "-n", ns.name, "--timeout=2s")...)
			assert.Contains(t, result.oneLine(), "list services in namespace")
			assert.Empty(t, result.writes())
			scope := `{scope="namespace=` + ns.name + `"}`
			assert.Subset(t, pushed(t), map[string]float64{"last_run_success" + scope: 0})
			assert.NotContains(t, pushed(t), "dangling_backends"+scope)
		})
	}
}

func TestExpiredPageTokenStartsOver(t *testing.T) {
	ns := staleFleet(t)
	first := firstTry()
	expiring := newProxy(t, on(func(r *http.Request) bool {
		smallPages(r)
		return r.URL.Query().Has("continue") && first(r)
	}, status(http.StatusGone, metav1.StatusReasonExpired)))
	result := run(t, 0, pushFlags(t, expiring.flag, "-n", ns.name)...)
	assert.Len(t, result.Results, fleetSize)
	assert.Equal(t, fleetSize, result.Summary["repaired"])
	scope := `{scope="namespace=` + ns.name + `"}`
	assert.Subset(t, pushed(t), map[string]float64{"last_run_success" + scope: 1, "errors_total" + scope: 0})
}

func TestKyvernoKilledMidRun(t *testing.T) {
	staleFleet(t)
	t.Cleanup(func() { restartKyverno(t, selector.CEL) })
	killer := newProxy(t, on(fromStamp(7), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		cluster.Kyverno.Kill()
		server.ServeHTTP(w, r)
	}))
	result := run(t, 1, pushFlags(t, killer.flag, "--concurrency=1")...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": 6, "failed": 2})
	result.requireTruth(0)
}

func TestMissingPolicyCausesFewWrites(t *testing.T) {
	usePolicies(t)
	ns := newNamespace(t)
	ns.addService("web-new", "app=web")
	require.NoError(t, inParallel(1000, func(i int) error {
		_, err := ns.tryCreate(stack.Ingress(fmt.Sprint("web", i), "app=web"))
		return err
	}))
	result := run(t, 1, pushFlags(t, "--concurrency=50")...)
	assert.Equal(t, 1000, result.Summary["not-mutated"])
	assert.LessOrEqual(t, len(result.writes()), 20)
	result.requireTruth(0)

	usePolicies(t, stack.Policies(selector.CEL))
	assert.Equal(t, 1000, run(t, 0, "--strict").Summary["repaired"])
}

// freeze has another admission policy deny updates of an Ingress, until the
// returned function is called.
func (n namespace) freeze(name string) (thaw func()) {
	frozen := fmt.Sprintf(`
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: freeze}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [UPDATE]}]
  matchConditions: [{name: one, expression: "object.metadata.name == '%s'"}]
  validations: [{expression: "false", message: change freeze}]`, name)
	ctx := cleanupContext(n.t)
	await := func(denied bool) {
		require.NoError(n.t, stack.Await(ctx, func(ctx context.Context) error {
			_, err := cluster.Client.NetworkingV1().Ingresses(n.name).Patch(ctx, name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: dryCreate.DryRun})
			if (err != nil) != denied {
				return errors.Join(errors.New("the freeze has not changed yet"), err)
			}
			return nil
		}))
	}
	require.NoError(n.t, cluster.Apply(ctx, []byte(frozen)))
	thaw = func() {
		require.NoError(n.t, cluster.Delete(ctx, []byte(frozen)))
		await(false)
	}
	n.t.Cleanup(thaw)
	await(true)
	return thaw
}

func TestAnotherPolicyDeniesSomeStamps(t *testing.T) {
	staleFleet(t).freeze("web0")
	result := run(t, 0, pushFlags(t, fmt.Sprint("--max-patches=", fleetSize-1))...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": fleetSize - 1, "refused": 1})
	assert.Contains(t, result.Results[0].Reason, "change freeze")
	assert.Equal(t, fleetSize, result.stamps(), "a refusal is not retried")
	result.requireTruth(1)
}

func TestObjectsChangeMidRun(t *testing.T) {
	ns := staleFleet(t)
	deleteIngress := func(name string) {
		assert.NoError(t, cluster.Client.NetworkingV1().Ingresses(ns.name).Delete(t.Context(), name, metav1.DeleteOptions{}))
	}
	relabel := func(name, app string) {
		assert.NoError(t, patchService(t.Context(), ns.name, name, `{"metadata":{"labels":{"app":"`+app+`"}}}`))
	}
	before := map[string]func(){
		"web0": func() { deleteIngress("web0") },
		"web1": func() { ns.replaceService("web1-new", "web1-newer", "app=web1") },
		"web2": func() { ns.deleteService("web2-new") },
		"web3": func() {
			deleteIngress("web3")
			ns.create(stack.Ingress("web3", "app=web3"))
		},
		"web4": func() { ns.patch("web4", `{"metadata":{"annotations":null}}`) },
		"web5": func() { ns.deleteService("web5-new") },
		"web6": func() { relabel("web6-new", "other") },
	}
	after := map[string]func(){
		"web5": func() { ns.addService("web5-newer", "app=web5") },
		"web6": func() { relabel("web6-new", "web6") },
	}
	first := firstTry()
	meddler := newProxy(t, on(func(r *http.Request) bool { return isStamp(r) && first(r) }, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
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
	result := run(t, 0, pushFlags(t, meddler.flag)...)
	assert.Equal(t, map[string]string{
		"web0": "skipped", "web1": "repaired", "web2": "unresolved", "web3": "current",
		"web4": "skipped", "web5": "repaired", "web6": "repaired", "web7": "repaired",
	}, result.outcomes())
	assert.Equal(t, "path-0: web1-old -> web1-newer", result.Results[1].Reason)
	assert.Equal(t, "web5-newer", ns.backend("web5"))
	result.requireTruth(1)

	ns.addService("web2-new", "app=web2")
	deleteIngress("web4")
}

// An Ingress that is created between the two lists names a Service that the
// first list lacks.
func TestStaleListGivesNoWrongVerdict(t *testing.T) {
	ns := setUp(t)
	// A list may have several pages, and the first fixes what all of them hold.
	listed := make(chan struct{})
	afterServices := sync.OnceFunc(func() { close(listed) })
	beforeIngresses := sync.OnceFunc(func() {
		<-listed
		ns.addService("web", "app=web")
		ns.create(stack.Ingress("web", "app=web"))
	})
	racer := newProxy(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		switch r.URL.Path {
		case "/api/v1/services":
			defer afterServices()
		case "/apis/networking.k8s.io/v1/ingresses":
			beforeIngresses()
		}
		server.ServeHTTP(w, r)
	})
	result := run(t, 0, racer.flag, "--strict")
	assert.Equal(t, map[string]string{"web": "current"}, result.outcomes())
	assert.Empty(t, result.writes())
}

func TestSignalsMidRun(t *testing.T) {
	// interrupt sends the signal once two repairs are made and a third hangs.
	interrupt := func(t *testing.T, signal syscall.Signal) *execution {
		staleFleet(t)
		hanging := make(chan struct{}, fleetSize)
		stuck := newProxy(t, on(fromStamp(3), func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			hanging <- struct{}{}
			hang(w, r, server)
		}))
		running := begin(t, pushFlags(t, stuck.flag, "--concurrency=1")...)
		<-hanging
		require.NoError(t, running.cmd.Process.Signal(signal))
		return running
	}
	t.Run("SIGTERM", func(t *testing.T) {
		result := interrupt(t, syscall.SIGTERM).wait(1)
		assert.Subset(t, result.Summary, map[string]int{"repaired": 2, "deferred": fleetSize - 2})
		result.requireTruth(0)
	})
	t.Run("SIGKILL", func(t *testing.T) {
		interrupt(t, syscall.SIGKILL).wait(-1)
		assert.Empty(t, pushed(t))
		assert.Subset(t, run(t, 0).Summary, map[string]int{"current": 2, "repaired": fleetSize - 2})
	})
}

func TestTwoRunsAtOnce(t *testing.T) {
	ns := staleFleet(t)
	// Neither run may stamp until both have listed.
	var listed sync.WaitGroup
	listed.Add(2)
	var runs []*execution
	for range 2 {
		arrive := sync.OnceFunc(listed.Done)
		held := newProxy(t, on(isStamp, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			arrive()
			listed.Wait()
			server.ServeHTTP(w, r)
		}))
		runs = append(runs, begin(t, pushFlags(t, held.flag)...))
	}
	repaired := 0
	for _, running := range runs {
		summary := running.wait(0).Summary
		assert.Equal(t, fleetSize, summary["repaired"]+summary["current"])
		repaired += summary["repaired"]
	}
	assert.Equal(t, fleetSize, repaired, "each repair is made by one of them")
	assert.Len(t, ns.events("BackendUpdated"), fleetSize)
}
