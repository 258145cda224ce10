package direct_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestTrialTellsWhetherOurPolicyAnswers(t *testing.T) {
	failing := func(err error) func(*cluster) {
		return func(c *cluster) { c.Inject(reconciletest.Fail(err)) }
	}
	beingDeleted := func(c *cluster) {
		c.UsePolicy(false)
		c.Tamper("ingresses", id, func(o reconciletest.Object) { o.SetDeletionTimestamp(new(metav1.Now())) })
	}
	for name, tc := range map[string]struct {
		arrange  func(*cluster)
		up, down bool
	}{
		"it answers":                  {arrange: func(*cluster) {}, up: true},
		"the route is invalid":        {arrange: func(c *cluster) { c.Annotate(id, "backend-match-labels", "app: web") }, up: true},
		"its webhook is unreachable":  {arrange: failing(errUnreachable), down: true},
		"its webhook times out":       {arrange: failing(reconciletest.KyvernoError("context deadline exceeded")), down: true},
		"its webhook is gone":         {arrange: func(c *cluster) { c.UsePolicy(false) }, down: true},
		"another webhook times out":   {arrange: func(c *cluster) { c.Inject(reconciletest.HangInWebhook) }},
		"another webhook denies":      {arrange: failing(reconciletest.Denial("no"))},
		"a denial poses as an outage": {arrange: failing(reconciletest.Denial(errUnreachable.Error()))},
		"the API server fails":        {arrange: failing(reconciletest.ErrInternal)},
		"the route is gone":           {arrange: func(c *cluster) { c.Delete("ingresses", id) }},
		"the route is being deleted":  {arrange: beingDeleted},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				target := c.stale("a")
				tc.arrange(c)
				got := direct.Try(c.Context(), c.client, target)
				assert.Equal(t, tc.up, got == nil, got)
				assert.Equal(t, tc.down, direct.ShowsDown(got), got)
				assert.Equal(t, []string{"dry-run ingresses " + id}, c.Requests(""))
			})
		})
	}
}
