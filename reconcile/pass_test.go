package reconcile_test

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	stamp    = "patch ingresses a/web0"
	newEvent = "post events a"
	// A problem that lasts adds to its Event's count.
	sameEvent = "patch events a"
)

func TestEachOutcomeMakesExactlyItsWrites(t *testing.T) {
	for name, tc := range map[string]struct {
		setUp         func(*cluster)
		outcome       report.Outcome
		reason        string
		dangling      int
		first, second []string
	}{
		"current": {setUp: func(c *cluster) { c.Current("a", 1) }, outcome: report.Current},
		"repaired": {
			setUp:   func(c *cluster) { c.Stale("a", 1) },
			outcome: report.Repaired, reason: "path-0: old -> new", first: []string{stamp, newEvent},
		},
		"waiting": {
			setUp:   func(c *cluster) { c.Ingress("a/web0", "placeholder", "app=web", "on-no-match", "wait") },
			outcome: report.Waiting, reason: "matches no Service yet",
		},
		"unresolved": {
			setUp:   func(c *cluster) { c.Ingress("a/web0", "old", "app=web") },
			outcome: report.Unresolved, reason: "matches no Service", dangling: 1, first: []string{newEvent}, second: []string{sameEvent},
		},
		"invalid": {
			setUp:   func(c *cluster) { c.Ingress("a/web0", "old", "app: web") },
			outcome: report.Invalid, reason: "not a label selector", first: []string{newEvent}, second: []string{sameEvent},
		},
		"skipped by Kyverno": {setUp: func(c *cluster) { c.Stale("kube-system", 1) }, outcome: report.Skipped, reason: "Kyverno skips"},
		"being deleted": {
			setUp: func(c *cluster) {
				c.Stale("a", 1)
				ingress := c.Get("ingresses", "a/web0")
				ingress.SetDeletionTimestamp(new(metav1.Now()))
				c.Put("ingresses", "a/web0", ingress)
			},
			outcome: report.Skipped, reason: "being deleted",
		},
		"deleted under the stamp": {
			setUp: func(c *cluster) {
				c.Stale("a", 1)
				c.InjectOn(stamp, func(request) error { c.Delete("ingresses", "a/web0"); return nil })
			},
			outcome: report.Skipped, reason: "deleted", first: []string{stamp},
		},
		"stale on the server": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.options.DryRun = config.DryRunServer },
			outcome: report.Stale, reason: "path-0: old -> new", dangling: 1,
		},
		"stale on the client": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.UsePolicy(false); c.options.DryRun = config.DryRunClient },
			outcome: report.Stale, reason: "path-0: old -> new", dangling: 1,
		},
		"not-mutated": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.UsePolicy(false) },
			outcome: report.NotMutated, reason: "policy is missing", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"refused": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.InjectOn(stamp, fail(denial("change\n  freeze"))) },
			outcome: report.Refused, reason: "change freeze", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"failed for good": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.InjectOn(stamp, fail(errForbidden)) },
			outcome: report.Failed, reason: "forbidden", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"failed after five retries": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.InjectOn(stamp, fail(errInternal)) },
			outcome: report.Failed, reason: "injected", dangling: 1,
			first: []string{stamp, stamp, stamp, stamp, stamp, stamp, newEvent}, second: []string{stamp, stamp, stamp, stamp, stamp, stamp, sameEvent},
		},
		"failed after two timeouts": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.InjectOn(stamp, hang) },
			outcome: report.Failed, reason: "timed out after 30s", dangling: 1, first: []string{stamp, stamp, newEvent}, second: []string{stamp, stamp, sameEvent},
		},
		"failed to confirm": {
			setUp: func(c *cluster) {
				c.Ingress("a/web0", "old", "app=web")
				c.InjectOn("list services a", fail(errForbidden))
			},
			outcome: report.Failed, reason: "list services", dangling: 1, first: []string{newEvent}, second: []string{sameEvent},
		},
		"deferred by the deadline": {
			setUp:   func(c *cluster) { c.Stale("a", 1); c.InjectOn(stamp, hang); c.options.Timeout = time.Second },
			outcome: report.Deferred, reason: "ran out of time", dangling: 1, first: []string{stamp}, second: []string{stamp},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				tc.setUp(c)
				got := c.pass()
				require.Len(c, got.Results, 1)
				assert.Equal(c, tc.outcome, got.Results[0].Outcome)
				assert.Contains(c, got.Results[0].Reason, tc.reason)
				assert.Equal(c, tc.dangling, dangling(got))
				assert.Equal(c, tc.outcome.Fault() || tc.outcome == report.Deferred, got.Errors() > 0, got.Err)
				assert.Equal(c, tc.first, c.Writes())
				c.pass()
				assert.Equal(c, tc.second, c.Writes())
			})
		})
	}
}

func TestIdlePassMakesThreeRequests(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 3)
		c.Current("b", 3)
		assert.Equal(c, 6, c.pass().Summary()[report.Current])
		assert.ElementsMatch(c, []string{"list services ", "list endpointslices ", "list ingresses "}, c.Requests(""))
	})
}

func TestScopeNarrowsThePass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 2)
		c.Current("b", 1)
		marked := c.Get("ingresses", "a/web1")
		marked.SetLabels(map[string]string{"team": "x"})
		marked.GetAnnotations()["kubernetes.io/ingress.class"] = "traefik"
		c.Put("ingresses", "a/web1", marked)
		for _, tc := range []struct {
			scope config.Scope
			want  string
		}{
			{config.Scope{Settings: config.Settings{Namespaces: []string{"b", "b"}}}, "b/web0"},
			{config.Scope{Settings: config.Settings{Excluded: []string{"a"}}}, "b/web0"},
			{config.Scope{Labels: "team=x"}, "a/web1"},
			{config.Scope{IngressClass: "traefik"}, "a/web1"},
		} {
			tc.scope.Config = c.options.Config
			c.options.Scope = tc.scope
			results := c.pass().Results
			require.Len(c, results, 1)
			assert.Equal(c, tc.want, results[0].Namespace+"/"+results[0].Name)
		}
	})
}

func TestFailedListLeavesOutOnlyWhatNeedsIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.Stale("b", 1)
		c.options.Namespaces = []string{"a", "b"}
		c.InjectOn("list services a", fail(errInternal))
		got := c.pass()
		assert.ErrorContains(c, got.Err, "list services in namespace a")
		assert.True(c, got.Partial)
		assert.Equal(c, []string{"patch ingresses b/web0", "post events b"}, c.Writes())

		c.options.GatewayRoutes = []route.Kind{route.HTTPRoute}
		c.InjectOn("list httproutes", fail(apierrors.NewNotFound(schema.GroupResource{}, "")))
		got = c.pass()
		assert.Equal(c, counts{report.Repaired: 1, report.Current: 1}, outcomes(got))
		assert.ErrorContains(c, got.Err, "install the Gateway API CRDs")
		assert.False(c, got.Partial, "a kind that does not exist has no routes")
	})
}

func TestLostReplyStillCountsAsARepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn(stamp, func(r request) error {
			c.Heal()
			_, _ = c.Answer(r)
			return io.ErrUnexpectedEOF
		})
		assert.Equal(c, "path-0: old -> new", c.pass().Results[0].Reason)
	})
}

func TestRetryWaitsForAsLongAsTheServerAsks(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn(stamp, fail(apierrors.NewTooManyRequests("busy", 600)))
		c.options.Timeout = 5 * time.Minute
		result := c.pass().Results[0]
		assert.Equal(c, report.Deferred, result.Outcome)
		assert.Contains(c, result.Reason, "busy")
		assert.Equal(c, []string{stamp}, c.Writes())
	})
}

func TestServiceThatAppearsAfterTheListIsFound(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Ingress("a/web0", "old", "app=web")
		c.InjectOn("list services a", func(request) error { c.Service("a/new", "app=web"); return nil })
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
	})
}

func TestReplyIsBelievedOverThePlan(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn(stamp, func(request) error {
			c.Heal()
			c.ReplaceService("a/new", "a/newer")
			return nil
		})
		assert.Equal(c, "path-0: old -> newer", c.pass().Results[0].Reason)
		assert.Equal(c, []string{stamp, stamp, newEvent}, c.Writes(), "the second stamp writes the record")
	})
}

// The rival is there whenever admission looks, and never when the run does.
func TestRivalThatComesAndGoesIsNeverNotMutated(t *testing.T) {
	for _, dryRun := range []config.DryRun{config.DryRunNone, config.DryRunServer} {
		inCluster(t, func(c *cluster) {
			c.Service("a/old", "app=other")
			c.Service("a/new", "app=web")
			c.Ingress("a/web0", "old", "app=web", "strategy", "unique")
			c.Inject(func(r request) error {
				if r.Resource == "ingresses" && r.Name != "" {
					c.Service("a/rival", "app=web")
				} else if c.Get("services", "a/rival") != nil {
					c.Delete("services", "a/rival")
				}
				return nil
			})
			c.options.DryRun = dryRun
			got := c.pass()
			assert.Equal(c, counts{report.Deferred: 1}, outcomes(got))
			assert.Zero(c, got.Errors())

			c.UsePolicy(false)
			assert.Equal(c, counts{report.NotMutated: 1}, outcomes(c.pass()), "nor may a busy namespace hide a missing policy")
		})
	}
}

func TestPolicyThatChoosesOtherwiseIsNotMutated(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/new", "app=web")
		c.Service("a/old", "app=web")
		c.Ingress("a/web0", "old", "app=web", "strategy", "first")
		// Admission never sees the Service that the run wants.
		c.Inject(func(r request) error {
			app := "hidden"
			if r.Verb == "list" {
				app = "web"
			}
			c.Tamper("services", "a/new", func(service reconciletest.Object) { service.GetLabels()["app"] = app })
			return nil
		})
		result := c.pass().Results[0]
		assert.Equal(c, report.NotMutated, result.Outcome)
		assert.Contains(c, result.Reason, "chooses otherwise")
	})
}

func TestMissingPolicyCostsAtMostFiveStamps(t *testing.T) {
	for _, concurrency := range []int{0, 50} {
		inCluster(t, func(c *cluster) {
			c.Stale("a", 50)
			c.Stale("b", 50)
			c.UsePolicy(false)
			c.InjectOn("patch", takes(10*time.Millisecond))
			c.options.Concurrency = concurrency
			assert.Equal(c, counts{report.NotMutated: 100}, outcomes(c.pass()))
			assert.LessOrEqual(c, len(c.Requests("patch ingresses")), 5)
		})
	}
}

func TestRouteOverTheLookupLimitGetsNoStamp(t *testing.T) {
	inCluster(t, func(c *cluster) {
		route, labels := conformance.Route{Set: map[string]string{}}, "app=web"
		for i := range 11 {
			labels += fmt.Sprintf(",k%d=v", i)
			route.Set[fmt.Sprint("match-labels-path-", i)] = fmt.Sprintf("k%d=v", i)
			route.Paths = append(route.Paths, conformance.Path{Path: fmt.Sprint("/", i), To: "old"})
		}
		for i := range catalog.MaxFetched / 10 {
			c.BareService(fmt.Sprint("a/s", i), labels)
		}
		c.Endpoints("a/s1", 1)
		c.Route("ingresses", "a/web0", route)
		got := c.pass()
		assert.Equal(c, report.Refused, got.Results[0].Outcome)
		assert.Contains(c, got.Results[0].Reason, "the limit is 5000")
		assert.Zero(c, got.Errors())
		assert.Equal(c, []string{newEvent}, c.Writes())

		c.Delete("services", "a/s0")
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
	})
}

func TestSignalDefersWhatIsLeft(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 8)
		ctx, interrupt := context.WithCancel(c.Context())
		var stamps atomic.Int32
		c.InjectOn("patch ingresses", func(request) error {
			if stamps.Add(1) == 3 {
				interrupt()
			}
			return nil
		})
		var progress [2]int
		c.options.Concurrency, c.options.Progress = 1, func(done, total int) { progress = [2]int{done, total} }
		got := c.reconciler().Pass(ctx)
		assert.Equal(c, counts{report.Repaired: 3, report.Deferred: 5}, outcomes(got))
		assert.ErrorContains(c, got.Err, "stopped before every repair")
		assert.Equal(c, [2]int{8, 8}, progress)
	})
}

// A route that looks outside -n makes a watch plan its namespace again every few seconds.
func TestLongPassPlansEachRouteOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges, c.options.Namespaces = true, []string{"a"}
		c.Stale("a", 100)
		c.Ingress("a/far", "old", "app=web", "namespace", "b")
		c.InjectOn("patch ingresses", takes(3*time.Second))
		assert.Equal(c, counts{report.Repaired: 100, report.Unresolved: 1}, outcomes(c.pass()))
		assert.Len(c, c.Requests("patch ingresses"), 100)
	})
}
