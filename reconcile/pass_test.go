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
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/selector"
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
		outcome       reconcile.Outcome
		reason        string
		dangling      int
		first, second []string
	}{
		"current": {setUp: func(c *cluster) { c.current("a", 1) }, outcome: reconcile.Current},
		"repaired": {
			setUp:   func(c *cluster) { c.stale("a", 1) },
			outcome: reconcile.Repaired, reason: "path-0: old -> new", first: []string{stamp, newEvent},
		},
		"waiting": {
			setUp:   func(c *cluster) { c.ingress("a/web0", "placeholder", "app=web", "on-no-match", "wait") },
			outcome: reconcile.Waiting, reason: "matches no Service yet",
		},
		"unresolved": {
			setUp:   func(c *cluster) { c.ingress("a/web0", "old", "app=web") },
			outcome: reconcile.Unresolved, reason: "matches no Service", dangling: 1, first: []string{newEvent}, second: []string{sameEvent},
		},
		"invalid": {
			setUp:   func(c *cluster) { c.ingress("a/web0", "old", "app: web") },
			outcome: reconcile.Invalid, reason: "not a label selector", first: []string{newEvent}, second: []string{sameEvent},
		},
		"skipped by Kyverno": {setUp: func(c *cluster) { c.stale("kube-system", 1) }, outcome: reconcile.Skipped, reason: "Kyverno skips"},
		"being deleted": {
			setUp: func(c *cluster) {
				c.stale("a", 1)
				ingress := c.get("ingresses", "a/web0")
				ingress.SetDeletionTimestamp(new(metav1.Now()))
				c.put("ingresses", "a/web0", ingress)
			},
			outcome: reconcile.Skipped, reason: "being deleted",
		},
		"deleted under the stamp": {
			setUp: func(c *cluster) {
				c.stale("a", 1)
				c.injectOn(stamp, func(request) error { c.delete("ingresses", "a/web0"); return nil })
			},
			outcome: reconcile.Skipped, reason: "deleted", first: []string{stamp},
		},
		"stale on the server": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.options.DryRun = reconcile.DryRunServer },
			outcome: reconcile.Stale, reason: "path-0: old -> new", dangling: 1,
		},
		"stale on the client": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.usePolicy(false); c.options.DryRun = reconcile.DryRunClient },
			outcome: reconcile.Stale, reason: "path-0: old -> new", dangling: 1,
		},
		"not-mutated": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.usePolicy(false) },
			outcome: reconcile.NotMutated, reason: "policy is missing", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"refused": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.injectOn(stamp, fail(denial("change\n  freeze"))) },
			outcome: reconcile.Refused, reason: "change freeze", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"failed for good": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.injectOn(stamp, fail(errForbidden)) },
			outcome: reconcile.Failed, reason: "forbidden", dangling: 1, first: []string{stamp, newEvent}, second: []string{stamp, sameEvent},
		},
		"failed after five retries": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.injectOn(stamp, fail(errInternal)) },
			outcome: reconcile.Failed, reason: "injected", dangling: 1,
			first: []string{stamp, stamp, stamp, stamp, stamp, stamp, newEvent}, second: []string{stamp, stamp, stamp, stamp, stamp, stamp, sameEvent},
		},
		"failed after two timeouts": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.injectOn(stamp, hang) },
			outcome: reconcile.Failed, reason: "timed out after 30s", dangling: 1, first: []string{stamp, stamp, newEvent}, second: []string{stamp, stamp, sameEvent},
		},
		"failed to confirm": {
			setUp: func(c *cluster) {
				c.ingress("a/web0", "old", "app=web")
				c.injectOn("list services a", fail(errForbidden))
			},
			outcome: reconcile.Failed, reason: "list services", dangling: 1, first: []string{newEvent}, second: []string{sameEvent},
		},
		"deferred by the deadline": {
			setUp:   func(c *cluster) { c.stale("a", 1); c.injectOn(stamp, hang); c.options.Timeout = time.Second },
			outcome: reconcile.Deferred, reason: "ran out of time", dangling: 1, first: []string{stamp}, second: []string{stamp},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				tc.setUp(c)
				report := c.pass()
				require.Len(c, report.Results, 1)
				assert.Equal(c, tc.outcome, report.Results[0].Outcome)
				assert.Contains(c, report.Results[0].Reason, tc.reason)
				assert.Equal(c, tc.dangling, dangling(report))
				assert.Equal(c, tc.outcome.Fault() || tc.outcome == reconcile.Deferred, report.Errors() > 0, report.Err)
				assert.Equal(c, tc.first, c.writes())
				c.pass()
				assert.Equal(c, tc.second, c.writes())
			})
		})
	}
}

func TestIdlePassMakesTwoRequests(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.current("a", 3)
		c.current("b", 3)
		assert.Equal(c, 6, c.pass().Summary()[reconcile.Current])
		assert.ElementsMatch(c, []string{"list services ", "list ingresses "}, c.requests(""))
	})
}

func TestScopeNarrowsThePass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.current("a", 2)
		c.current("b", 1)
		marked := c.get("ingresses", "a/web1")
		marked.SetLabels(map[string]string{"team": "x"})
		marked.GetAnnotations()["kubernetes.io/ingress.class"] = "traefik"
		c.put("ingresses", "a/web1", marked)
		for _, tc := range []struct {
			scope reconcile.Scope
			want  string
		}{
			{reconcile.Scope{Namespaces: []string{"b", "b"}}, "b/web0"},
			{reconcile.Scope{Excluded: []string{"a"}}, "b/web0"},
			{reconcile.Scope{Labels: "team=x"}, "a/web1"},
			{reconcile.Scope{IngressClass: "traefik"}, "a/web1"},
		} {
			c.options.Scope = tc.scope
			results := c.pass().Results
			require.Len(c, results, 1)
			assert.Equal(c, tc.want, results[0].Namespace+"/"+results[0].Name)
		}
	})
}

func TestFailedListLeavesOutOnlyWhatNeedsIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		c.stale("b", 1)
		c.options.Namespaces = []string{"a", "b"}
		c.injectOn("list services a", fail(errInternal))
		report := c.pass()
		assert.ErrorContains(c, report.Err, "list services in namespace a")
		assert.True(c, report.Partial)
		assert.Equal(c, []string{"patch ingresses b/web0", "post events b"}, c.writes())

		c.options.HTTPRoutes = true
		c.injectOn("list httproutes", fail(apierrors.NewNotFound(schema.GroupResource{}, "")))
		report = c.pass()
		assert.Equal(c, counts{reconcile.Repaired: 1, reconcile.Current: 1}, outcomes(report))
		assert.ErrorContains(c, report.Err, "install the Gateway API CRDs")
		assert.False(c, report.Partial, "a kind that does not exist has no routes")
	})
}

func TestLostReplyStillCountsAsARepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		c.injectOn(stamp, func(r request) error {
			c.inject(fail(nil))
			_, _ = c.server.serve(r)
			return io.ErrUnexpectedEOF
		})
		assert.Equal(c, "path-0: old -> new", c.pass().Results[0].Reason)
	})
}

func TestRetryWaitsForAsLongAsTheServerAsks(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		c.injectOn(stamp, fail(apierrors.NewTooManyRequests("busy", 600)))
		c.options.Timeout = 5 * time.Minute
		result := c.pass().Results[0]
		assert.Equal(c, reconcile.Deferred, result.Outcome)
		assert.Contains(c, result.Reason, "busy")
		assert.Equal(c, []string{stamp}, c.writes())
	})
}

func TestServiceThatAppearsAfterTheListIsFound(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.ingress("a/web0", "old", "app=web")
		c.injectOn("list services a", func(request) error { c.service("a/new", "app=web"); return nil })
		assert.Equal(c, counts{reconcile.Repaired: 1}, outcomes(c.pass()))
	})
}

func TestReplyIsBelievedOverThePlan(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		c.injectOn(stamp, func(request) error { c.replaceService("a/new", "a/newer"); return nil })
		assert.Equal(c, "path-0: old -> newer", c.pass().Results[0].Reason)
		assert.Equal(c, []string{stamp, newEvent}, c.writes())
	})
}

// The rival is there whenever admission looks, and never when the run does.
func TestRivalThatComesAndGoesIsNeverNotMutated(t *testing.T) {
	for _, dryRun := range []reconcile.DryRun{reconcile.DryRunNone, reconcile.DryRunServer} {
		inCluster(t, func(c *cluster) {
			c.service("a/old", "app=other")
			c.service("a/new", "app=web")
			c.ingress("a/web0", "old", "app=web", "strategy", "unique")
			c.inject(func(r request) error {
				if r.resource == "ingresses" && r.name != "" {
					c.service("a/rival", "app=web")
				} else if c.get("services", "a/rival") != nil {
					c.delete("services", "a/rival")
				}
				return nil
			})
			c.options.DryRun = dryRun
			report := c.pass()
			assert.Equal(c, counts{reconcile.Deferred: 1}, outcomes(report))
			assert.Zero(c, report.Errors())

			c.usePolicy(false)
			assert.Equal(c, counts{reconcile.NotMutated: 1}, outcomes(c.pass()), "nor may a busy namespace hide a missing policy")
		})
	}
}

func TestPolicyThatChoosesOtherwiseIsNotMutated(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.service("a/new", "app=web")
		c.service("a/old", "app=web")
		c.ingress("a/web0", "old", "app=web")
		// Admission never sees the Service that the run wants.
		c.inject(func(r request) error {
			c.locked(func(s *apiServer) {
				s.objects[keyOf("services", "a/new")].GetLabels()["app"] = map[bool]string{true: "web", false: "hidden"}[r.verb == "list"]
			})
			return nil
		})
		result := c.pass().Results[0]
		assert.Equal(c, reconcile.NotMutated, result.Outcome)
		assert.Contains(c, result.Reason, "chooses otherwise")
	})
}

func TestMissingPolicyCostsAtMostFiveStamps(t *testing.T) {
	for _, concurrency := range []int{0, 50} {
		inCluster(t, func(c *cluster) {
			c.stale("a", 50)
			c.stale("b", 50)
			c.usePolicy(false)
			c.injectOn("patch", takes(10*time.Millisecond))
			c.options.Concurrency = concurrency
			assert.Equal(c, counts{reconcile.NotMutated: 100}, outcomes(c.pass()))
			assert.LessOrEqual(c, len(c.requests("patch ingresses")), 5)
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
		for i := range selector.MaxFetched / 10 {
			c.service(fmt.Sprint("a/s", i), labels)
		}
		c.route("ingresses", "a/web0", route)
		report := c.pass()
		assert.Equal(c, reconcile.Refused, report.Results[0].Outcome)
		assert.Contains(c, report.Results[0].Reason, "the limit is 5000")
		assert.Zero(c, report.Errors())
		assert.Equal(c, []string{newEvent}, c.writes())

		c.delete("services", "a/s0")
		assert.Equal(c, counts{reconcile.Repaired: 1}, outcomes(c.pass()))
	})
}

func TestSignalDefersWhatIsLeft(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 8)
		ctx, interrupt := context.WithCancel(c.Context())
		var stamps atomic.Int32
		c.injectOn("patch ingresses", func(request) error {
			if stamps.Add(1) == 3 {
				interrupt()
			}
			return nil
		})
		var progress [2]int
		c.options.Concurrency, c.options.Progress = 1, func(done, total int) { progress = [2]int{done, total} }
		report := c.reconciler().Pass(ctx)
		assert.Equal(c, counts{reconcile.Repaired: 3, reconcile.Deferred: 5}, outcomes(report))
		assert.ErrorContains(c, report.Err, "stopped before every repair")
		assert.Equal(c, [2]int{8, 8}, progress)
	})
}

func TestInspectReadsOneNamespaceAndWritesNothing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		found, err := c.reconciler().Inspect(c.Context(), selector.Ingress, "a", "web0")
		require.NoError(c, err)
		assert.Equal(c, reconcile.Stale, found.Result.Outcome)
		assert.NotNil(c, found.Catalog.Service("a", "new"))
		assert.Equal(c, []string{"get ingresses a/web0", "list endpointslices a", "list services a"}, c.requests(""))

		_, err = c.reconciler().Inspect(c.Context(), selector.Ingress, "a", "none")
		assert.True(c, apierrors.IsNotFound(err))
	})
}

// A route that looks outside -n makes a watch plan its namespace again every few seconds.
func TestLongPassPlansEachRouteOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges, c.options.Namespaces = true, []string{"a"}
		c.stale("a", 100)
		c.ingress("a/far", "old", "app=web", "namespace", "b")
		c.injectOn("patch ingresses", takes(3*time.Second))
		assert.Equal(c, counts{reconcile.Repaired: 100, reconcile.Unresolved: 1}, outcomes(c.pass()))
		assert.Len(c, c.requests("patch ingresses"), 100)
	})
}
