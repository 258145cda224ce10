package repair

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

const (
	postService = "post services a"
	postSlice   = "post endpointslices a"
)

var (
	bridgeName = conformance.BridgeName("web0", "", "/")
	sliceID    = "a/" + bridgeName + "-ipv4-80-0"
)

// needsBridge stores an Ingress that names x, and should reach x and y through a bridge.
func (c *cluster) needsBridge() {
	c.scope.Bridges = true
	c.Service("a/x", "app=web")
	c.Service("a/y", "app=web")
	c.Ingress("a/web0", "x", "app=web", "strategy", "round-robin")
}

func TestBridgeIsWrittenBeforeTheStampThatNamesIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsBridge()
		c.repair()
		assert.Equal(c, []string{postService, postSlice, stamp}, c.Writes())
		assert.Equal(c, report.Repaired, c.result.Outcome)
		assert.Equal(c, "path-0: x -> "+bridgeName+", "+bridgeName+": leads to x y", c.result.Reason)
	})
}

func TestBridgeThatCannotBeWrittenIsNeverNamed(t *testing.T) {
	for name, tc := range map[string]struct {
		err     error
		outcome report.Outcome
		writes  []string
	}{
		"denied":         {reconciletest.Denial("quota"), report.Refused, []string{postService}},
		"no permission":  {reconciletest.ErrForbidden, report.Failed, []string{postService}},
		"a name in use":  {apierrors.NewAlreadyExists(schema.GroupResource{}, ""), report.Refused, []string{postService, postService, postService}},
		"races are lost": {apierrors.NewConflict(schema.GroupResource{}, "", nil), report.Deferred, []string{postService, postService, postService}},
	} {
		inCluster(t, func(c *cluster) {
			c.needsBridge()
			c.InjectOn(postService, fail(tc.err))
			assert.Equal(c, queue.Ending{Retry: queue.Later}, c.repair(), name)
			assert.Equal(c, tc.outcome, c.result.Outcome, name)
			assert.Equal(c, tc.writes, c.Writes(), name)
		})
	}
}

func TestWithdrawalIsMadeInTheCheckUnlessItIsADryRun(t *testing.T) {
	for mode, want := range map[config.DryRun][]string{
		config.DryRunNone:   {"patch services a/" + bridgeName, "patch endpointslices " + sliceID},
		config.DryRunServer: nil,
	} {
		inCluster(t, func(c *cluster) {
			c.needsBridge()
			c.repair()
			c.Delete("services", "a/x")
			c.dryRun = mode
			task, need := c.newTask()
			assert.Equal(c, queue.Need{Lane: queue.Check}, need)
			task.Turn(c.Context(), false)
			assert.Equal(c, want, c.Requests("patch", "dry-run"))
		})
	}
}

func TestFailedRemovalStopsNeitherOtherWithdrawalsNorTheStamp(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsBridge()
		c.repair()
		c.Ingress("a/web0", bridgeName, "app=web")
		c.InjectOn("delete services", fail(reconciletest.ErrForbidden))
		c.repair()
		assert.Equal(c, report.Failed, c.result.Outcome)
		assert.Nil(c, c.Get("endpointslices", sliceID))
		assert.Equal(c, "x", c.Backend("a/web0"))
	})
}

func TestInvalidAnnotationsHideNoAddressThatStays(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsBridge()
		c.repair()
		c.Ingress("a/web0", bridgeName, "app: web")
		c.InjectOn("delete", fail(reconciletest.ErrForbidden))
		c.repair()
		assert.Equal(c, report.Failed, c.result.Outcome)
		failure, why, _ := strings.Cut(c.result.Reason, "; ")
		assert.Equal(c, "write the bridge's endpointslices: "+reconciletest.ErrForbidden.Error(), failure)
		assert.Contains(c, why, `"app: web" is not a label selector`)
	})
}
