package repair

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestFailureReplacesAnOutcomeUnlessThatHasPrecedence(t *testing.T) {
	inCluster(t, func(c *cluster) {
		planFor := func(matchLabels string) *plan.Plan {
			c.Ingress("a/web0", "old", matchLabels)
			return new(plan.New(&c.scope, snapshot.NewRoute(c.scope.Config, c.Get("ingresses", "a/web0")), snapshot.Snapshot{}))
		}
		invalid := planFor("app: web")
		for name, tc := range map[string]struct {
			plan    *plan.Plan
			outcome report.Outcome
			want    report.Result
		}{
			"stale":   {planFor("app=web"), report.Stale, report.Result{Outcome: report.Failed, Reason: "error"}},
			"skipped": {planFor("app=web"), report.Skipped, report.Result{Outcome: report.Skipped, Reason: "why"}},
			"retired": {&plan.Plan{Route: snapshot.FormerIngress("a", "web0")}, report.Skipped, report.Result{Outcome: report.Failed, Reason: "error"}},
			// An invalid route is stale for as long as it has a bridge to empty.
			"invalid": {invalid, report.Stale, report.Result{Outcome: report.Failed, Reason: "error; " + invalid.Decision.Invalid.Error()}},
		} {
			got := withFailure(c.Context(), tc.plan, report.Result{Outcome: tc.outcome, Reason: "why"}, errors.New("error"))
			assert.Equal(c, tc.want, got, name)
		}
	})
}
