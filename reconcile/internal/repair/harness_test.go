package repair

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

const (
	stamp        = "patch ingresses a/web0"
	dryRun       = "dry-run ingresses a/web0"
	listServices = "list services a"
	listSlices   = "list endpointslices a"
	getOld       = "get services a/old"
	listRoutes   = "list ingresses a"
)

var fail = reconciletest.Fail

// cluster is a fake cluster, in which tasks work on the Ingress a/web0. It records their results.
type cluster struct {
	*reconciletest.Cluster
	scope  config.Scope
	dryRun config.DryRun

	result  report.Result
	attempt Attempt
}

func inCluster(t *testing.T, test func(*cluster)) {
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		test(&cluster{Cluster: fake, scope: config.Scope{Settings: config.Default()}})
	})
}

func (c *cluster) Finish(_ *snapshot.Route, result report.Result, attempt Attempt) {
	c.result = result
	c.attempt = attempt
}

func (c *cluster) observe(string) selector.Observation {
	return selector.Observation{Now: time.Now()}
}

// newTask plans from the cluster as it is now.
func (c *cluster) newTask() (queue.Task, queue.Need) {
	client, err := kube.New(c.Config(), c.dryRun != config.DryRunNone, slog.New(slog.DiscardHandler))
	require.NoError(c, err)
	refresher := source.NewRefresher(&c.scope, client)
	route := snapshot.NewRoute(c.scope.Config, c.Get("ingresses", "a/web0"))
	seen, err := refresher.Refresh(c.Context(), route, refresher.Now())
	require.NoError(c, err)
	c.Requests()
	repairer := &Repairer{Scope: &c.scope, DryRun: c.dryRun, Client: client, Refresher: refresher, Recorder: c, Observe: c.observe}
	seen.Seen = c.observe("a")
	return repairer.NewTask(plan.New(&c.scope, route, seen))
}

// finish gives a task turns until it asks for no further one, and has it report.
func (c *cluster) finish(task queue.Task, dryRunFirst bool) queue.Ending {
	for {
		ending := task.Turn(c.Context(), dryRunFirst)
		if ending.Next == nil {
			task.Report()
			return ending
		}
	}
}

func (c *cluster) repair() queue.Ending {
	task, _ := c.newTask()
	return c.finish(task, false)
}
