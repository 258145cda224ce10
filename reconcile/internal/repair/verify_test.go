package repair

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestStaleRouteEndsAsTheReplyShows(t *testing.T) {
	repaired := queue.Ending{Repaired: true, Policy: queue.PolicyInForce}
	policyMissing := queue.Ending{Policy: queue.PolicyMissing, Retry: queue.Later, Outage: queue.Partial}
	withoutPolicy := func(c *cluster) { c.UsePolicy(false) }
	probeFails := func(err error) func(*cluster) {
		return func(c *cluster) {
			c.UsePolicy(false)
			c.InjectOn(dryRun, fail(err))
		}
	}
	for name, tc := range map[string]struct {
		dryRun      config.DryRun
		dryRunFirst bool
		// afterPlan changes the cluster between the plan and the turn.
		afterPlan func(*cluster)

		outcome  report.Outcome
		reason   string
		requests []string
		stamped  bool
		ending   queue.Ending
	}{
		"as planned": {outcome: report.Repaired, reason: "path-0: old -> new", requests: []string{getOld, stamp}, stamped: true, ending: repaired},
		"after a dry run": {
			dryRunFirst: true,
			outcome:     report.Repaired, reason: "path-0: old -> new", requests: []string{getOld, dryRun, getOld, stamp}, stamped: true, ending: repaired,
		},
		"a dry run on the server": {
			dryRun:  config.DryRunServer,
			outcome: report.Stale, reason: "path-0: old -> new", requests: []string{getOld, dryRun}, ending: repaired,
		},
		"a dry run on the client": {
			dryRun:  config.DryRunClient,
			outcome: report.Stale, reason: "path-0: old -> new", requests: []string{listServices, listSlices}, ending: queue.Ending{Repaired: true},
		},
		"the Service was replaced": {
			afterPlan: func(c *cluster) { c.ReplaceService("a/new", "a/newer") },
			outcome:   report.Repaired, reason: "path-0: old -> newer", requests: []string{getOld, stamp, listServices, listSlices, stamp}, stamped: true, ending: repaired,
		},
		"the route was deleted": {
			afterPlan: func(c *cluster) { c.Delete("ingresses", "a/web0") },
			outcome:   report.Skipped, reason: "it was deleted or lost its annotations during the run", requests: []string{getOld, stamp},
		},
		"another run repaired it": {
			afterPlan: func(c *cluster) { c.Ingress("a/web0", "new", "app=web") },
			outcome:   report.Current, requests: []string{getOld, stamp, listRoutes},
		},
		"another writer left it stale": {
			afterPlan: func(c *cluster) { c.Ingress("a/web0", "older", "app=web") },
			outcome:   report.Repaired, reason: "path-0: older -> new", requests: []string{getOld, stamp, listRoutes, listServices, listSlices, "get services a/older", stamp}, stamped: true, ending: repaired,
		},
		"it cannot be read after a conflict": {
			afterPlan: func(c *cluster) {
				c.Ingress("a/web0", "older", "app=web")
				c.InjectOn(listRoutes, fail(reconciletest.ErrForbidden))
			},
			outcome: report.Failed, reason: "list ingresses", requests: []string{getOld, stamp, listRoutes}, ending: queue.Ending{Retry: queue.Later},
		},
		"no policy": {
			afterPlan: withoutPolicy,
			outcome:   report.NotMutated, reason: "did not bring path-0: old -> new; most likely the Kyverno policy is missing",
			requests: []string{getOld, stamp, listServices, listSlices, dryRun}, stamped: true, ending: policyMissing,
		},
		"no policy, found by a dry run": {
			dryRunFirst: true, afterPlan: withoutPolicy,
			outcome: report.NotMutated, reason: "policy is missing", requests: []string{getOld, dryRun, listServices, listSlices, dryRun}, ending: policyMissing,
		},
		"no policy, and another denies the made-up name": {
			afterPlan: probeFails(reconciletest.Denial("no such Service")),
			outcome:   report.NotMutated, reason: "policy is missing", requests: []string{getOld, stamp, listServices, listSlices, dryRun}, stamped: true, ending: policyMissing,
		},
		"the slot is gone before the policy is tested": {
			afterPlan: probeFails(apierrors.NewInvalid(schema.GroupKind{}, "web0", nil)),
			outcome:   report.Deferred, reason: "kept changing", requests: []string{getOld, stamp, listServices, listSlices, dryRun}, stamped: true,
			ending: queue.Ending{Retry: queue.Later},
		},
		"the policy cannot be tested": {
			afterPlan: probeFails(reconciletest.ErrInternal),
			outcome:   report.Failed, reason: "injected", requests: []string{getOld, stamp, listServices, listSlices, dryRun}, stamped: true, ending: queue.Ending{Retry: queue.Soon},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Stale("a", 1)
				c.dryRun = tc.dryRun
				task, _ := c.newTask()
				if tc.afterPlan != nil {
					tc.afterPlan(c)
				}
				assert.Equal(c, tc.ending, c.finish(task, tc.dryRunFirst))
				assert.Equal(c, tc.outcome, c.result.Outcome)
				assert.Contains(c, c.result.Reason, tc.reason)
				assert.Equal(c, tc.requests, c.Requests(""))
				assert.Equal(c, Attempt{Stamped: tc.stamped}, c.attempt)
			})
		})
	}
}

func TestStampIsTheTimeWithMilliseconds(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		reconciletest.Advance(1500 * time.Millisecond)
		c.repair()
		assert.Equal(c, "2000-01-01T00:00:01.500Z", c.Get("ingresses", "a/web0").GetAnnotations()[c.scope.TimestampKey()])
	})
}

func TestStampWhoseReplyWasLostIsStillThisRunsRepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		task, _ := c.newTask()
		c.InjectOn(stamp, func(r reconciletest.Request) error {
			_, err := c.Answer(r)
			assert.NoError(c, err)
			return io.ErrUnexpectedEOF
		})
		assert.Equal(c, queue.Ending{Retry: queue.Soon}, c.finish(task, false))
		c.Heal()
		c.finish(task, false)
		assert.Equal(c, report.Repaired, c.result.Outcome)
		assert.Len(c, c.History("ingresses"), 2)
	})
}

func TestRouteThatKeepsChangingIsDeferredAfterThreeStamps(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		edits := 0
		c.InjectOn(stamp, func(reconciletest.Request) error {
			edits++
			c.Ingress("a/web0", fmt.Sprint("old", edits), "app=web")
			return nil
		})
		c.repair()
		assert.Equal(c, report.Deferred, c.result.Outcome)
		assert.Equal(c, []string{stamp, stamp, stamp}, c.Writes())
	})
}

func TestPolicyThatKeepsAnotherServiceIsFromAnotherRelease(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/v0", "app=web")
		c.Service("a/preferred", "app=web")
		c.Ingress("a/web0", "v0", "app=web", "strategy", "first")
		// Admission sees other labels than each list does.
		c.Inject(func(r reconciletest.Request) error {
			labels := map[string]string{"app": "web"}
			if r.Verb != "list" {
				labels = nil
			}
			c.Tamper("services", "a/preferred", func(service reconciletest.Object) { service.SetLabels(labels) })
			return nil
		})
		c.repair()
		assert.Equal(c, report.NotMutated, c.result.Outcome)
		assert.Contains(c, c.result.Reason, "the Kyverno policy chooses otherwise")
	})
}

func TestRescueNamesTheServiceThatItLeft(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/x", "app=web")
		c.BareService("a/y", "app=web")
		c.Ingress("a/web0", "y", "app=web")
		c.repair()
		assert.Equal(c, []report.Backend{{Slot: "path-0", Selector: "app=web", From: "y", To: "x"}}, c.result.Backends)
	})
}
