package reconcile_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func withDirectWrites(t *testing.T, test func(*cluster)) {
	inCluster(t, func(c *cluster) {
		c.options.DirectWrites = true
		test(c)
	})
}

// inWebhook applies a fault to the writes of routes that go to Kyverno, and counts those that do not.
func (c *cluster) inWebhook(fault reconciletest.Fault) (directWrites *atomic.Int32) {
	directWrites = new(atomic.Int32)
	c.Inject(func(r request) error {
		switch {
		case r.Method != http.MethodPatch, r.Resource == "events":
			return nil
		case r.URL.Query().Get("fieldManager") == route.DirectManager:
			directWrites.Add(1)
			return nil
		default:
			return fault(r)
		}
	})
	return directWrites
}

var killedKyverno = fail(kyvernoError("no endpoints available"))

func hangingKyverno(r request) error {
	select {
	case <-time.After(10 * time.Second):
		return kyvernoError("context deadline exceeded")
	case <-r.Context().Done():
		return r.Context().Err()
	}
}

// outages are the ways in which Kyverno can be down.
var outages = map[string]func(*cluster){
	"killed":           func(c *cluster) { c.inWebhook(killedKyverno) },
	"hanging":          func(c *cluster) { c.inWebhook(hangingKyverno) },
	"without webhooks": func(c *cluster) { c.UsePolicy(false) },
}

func inEachOutage(t *testing.T, test func(*cluster)) {
	for name, begin := range outages {
		t.Run(name, func(t *testing.T) {
			withDirectWrites(t, func(c *cluster) {
				begin(c)
				test(c)
			})
		})
	}
}

func metricsPage(got report.Report) string {
	live := metrics.NewLive()
	live.Observe(got)
	page := httptest.NewRecorder()
	live.ServeHTTP(page, &http.Request{Header: http.Header{}})
	return page.Body.String()
}

func TestRouteIsRepairedWhileKyvernoIsDownAndTheRunFails(t *testing.T) {
	inEachOutage(t, func(c *cluster) {
		c.Current("a", 1)
		c.ReplaceService("a/v0", "a/v1")
		got := c.pass()
		require.Equal(c, counts{report.Repaired: 1}, outcomes(got))
		assert.Equal(c, "path-0: v0 -> v1, written directly as Kyverno is down", got.Results[0].Reason)
		assert.ErrorContains(c, got.Err, "Kyverno is down")
		assert.Contains(c, metricsPage(got), "\nreconciliation_kyverno_down 1\n")
		assert.Equal(c, "v1", c.Backend("a/web0"))
		assert.Regexp(c, `^\S+ gone path-0: v0 -> v1$`, c.Annotation("a/web0", "reconcile-history"))
		assert.Equal(c, map[string]int{"BackendUpdated": 1}, c.Events())

		c.Writes()
		got = c.pass()
		assert.Equal(c, counts{report.Current: 1}, outcomes(got))
		assert.Empty(c, c.Writes())
	})
}

func TestManyRoutesWaitForNoMoreThanTwoTimeouts(t *testing.T) {
	inEachOutage(t, func(c *cluster) {
		c.Stale("a", 25)
		c.Stale("b", 25)
		got := c.pass()
		assert.Equal(c, counts{report.Repaired: 50}, outcomes(got))
		assert.Less(c, got.Duration, 30*time.Second)
	})
}

func TestRecordIsWrittenWhileKyvernoIsDown(t *testing.T) {
	inEachOutage(t, func(c *cluster) {
		c.Current("a", 1)
		c.DropRecord("a/web0")
		assert.Equal(c, counts{report.Current: 1}, outcomes(c.pass()))
		assert.Contains(c, c.Annotation("a/web0", "reconcile-home"), " v0 ")
	})
}

func TestDryRunWritesNothingWhileKyvernoIsDown(t *testing.T) {
	inEachOutage(t, func(c *cluster) {
		c.options.DryRun = config.DryRunServer
		c.Stale("a", 1)
		assert.Equal(c, 1, c.pass().Errors())
		assert.Empty(c, c.Writes())
	})
}

func TestCapHoldsWhileKyvernoIsDown(t *testing.T) {
	inEachOutage(t, func(c *cluster) {
		c.options.MaxPatches = 3
		c.Stale("a", 10)
		assert.Equal(c, counts{report.Repaired: 3, report.Deferred: 7}, outcomes(c.pass()))
	})
}

func TestWatchWritesDirectlyOnlyUntilKyvernoIsBack(t *testing.T) {
	withDirectWrites(t, func(c *cluster) {
		c.Current("a", 1)
		w := c.watch(0)
		c.inWebhook(killedKyverno)
		c.ReplaceService("a/v0", "a/v1")
		advance(time.Second)
		assert.Equal(t, "v1", c.Backend("a/web0"))
		advance(time.Second)
		assert.True(t, w.latest().KyvernoDown)

		directWrites := c.inWebhook(fail(nil))
		advance(3 * time.Second)
		c.ReplaceService("a/v1", "a/v2")
		advance(time.Second)
		assert.Equal(t, "v2", c.Backend("a/web0"))
		assert.Zero(t, directWrites.Load())

		advance(6 * time.Minute)
		assert.NoError(t, w.latest().Err)
		assert.Contains(t, metricsPage(w.latest()), "\nreconciliation_kyverno_down 0\n")
	})
}

func TestLeftoverManagerIsRemovedOnce(t *testing.T) {
	withDirectWrites(t, func(c *cluster) {
		c.Current("a", 1)
		git := metav1.ManagedFieldsEntry{Manager: "git"}
		c.Tamper("ingresses", "a/web0", func(o reconciletest.Object) {
			o.SetManagedFields([]metav1.ManagedFieldsEntry{git, {Manager: route.DirectManager}})
		})
		got := c.pass()
		assert.Equal(t, counts{report.Current: 1}, outcomes(got))
		assert.NoError(t, got.Err)
		assert.Equal(t, []string{"patch ingresses a/web0"}, c.Writes())
		assert.Equal(t, []metav1.ManagedFieldsEntry{git}, c.Get("ingresses", "a/web0").GetManagedFields())

		c.pass()
		assert.Empty(t, c.Writes())
	})
}

func TestRefusalIsNeverBypassed(t *testing.T) {
	for name, refusal := range map[string]error{
		"a denial":                     denial("change freeze"),
		"a denial posing as an outage": denial(kyvernoError("no endpoints available").Error()),
	} {
		t.Run(name, func(t *testing.T) {
			withDirectWrites(t, func(c *cluster) {
				c.Stale("a", 1)
				directWrites := c.inWebhook(fail(refusal))
				got := c.pass()
				assert.Equal(t, counts{report.Refused: 1}, outcomes(got))
				assert.Zero(t, got.Errors())
				assert.Zero(t, directWrites.Load())
			})
		})
	}
}

func TestDirectWriteThatAnotherWebhookDeniesIsRefused(t *testing.T) {
	withDirectWrites(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn("", func(r request) error {
			if r.URL.Query().Get("fieldManager") == route.DirectManager {
				return denial("change freeze")
			}
			if r.Method == http.MethodPatch {
				return killedKyverno(r)
			}
			return nil
		})
		assert.Equal(t, counts{report.Refused: 1}, outcomes(c.pass()))
		assert.Equal(t, "old", c.Backend("a/web0"))
	})
}

// makesLookups reports whether a write leaves the route a selector, as a trial does not.
func makesLookups(r request) bool {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return !strings.Contains(string(body), `match-labels":"-"`)
}

func TestOneSlowRouteRaisesNoAlarm(t *testing.T) {
	withDirectWrites(t, func(c *cluster) {
		c.Stale("a", 3)
		directWrites := c.inWebhook(func(r request) error {
			if r.Name == "web0" && makesLookups(r) {
				return hangingKyverno(r)
			}
			return nil
		})
		got := c.pass()
		assert.Equal(t, counts{report.Repaired: 2, report.Failed: 1}, outcomes(got))
		assert.NoError(t, got.Err)
		assert.False(t, got.KyvernoDown)
		assert.Zero(t, directWrites.Load())
	})
}

func TestNamespaceThatThePolicyLeavesOutRaisesNoAlarm(t *testing.T) {
	withDirectWrites(t, func(c *cluster) {
		c.Current("covered", 1)
		c.Stale("left-out", 1)
		directWrites := c.inWebhook(func(r request) error {
			if r.Namespace == "left-out" {
				// The fake policy lets this manager pass untouched.
				query := r.URL.Query()
				query.Set("fieldManager", route.DirectManager)
				r.URL.RawQuery = query.Encode()
			}
			return takes(10 * time.Millisecond)(r)
		})
		got := c.pass()
		assert.Equal(t, counts{report.Current: 1, report.NotMutated: 1}, outcomes(got))
		assert.False(t, got.KyvernoDown)
		assert.Zero(t, directWrites.Load())
	})
}
