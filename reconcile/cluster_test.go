package reconcile_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// cluster is a fake cluster and the options of the runs against it.
type cluster struct {
	*reconciletest.Cluster
	options reconcile.Options
	network network
}

func inCluster(t *testing.T, test func(*cluster)) {
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		test(&cluster{Cluster: fake, options: reconcile.Options{Scope: config.Scope{Settings: config.Default()}}})
	})
}

type request = reconciletest.Request

var (
	advance       = reconciletest.Advance
	fail          = reconciletest.Fail
	takes         = reconciletest.Takes
	hang          = reconciletest.Hang
	hangInWebhook = reconciletest.HangInWebhook
	denial        = reconciletest.Denial
	kyvernoError  = reconciletest.KyvernoError
	errForbidden  = reconciletest.ErrForbidden
	errInternal   = reconciletest.ErrInternal
)

func (c *cluster) reconciler() *reconcile.Reconciler {
	reconciler, err := reconcile.New(c.Config(), c.options)
	require.NoError(c, err)
	reconciler.UseDialer(c.network.dial)
	return reconciler
}

func (c *cluster) pass() report.Report { return c.reconciler().Pass(c.Context()) }

// outcomes leaves out those that no route has.
func outcomes(got report.Report) map[report.Outcome]int {
	counts := map[report.Outcome]int{}
	for _, result := range got.Results {
		counts[result.Outcome]++
	}
	return counts
}

type counts = map[report.Outcome]int

func dangling(got report.Report) (count int) {
	for _, result := range got.Results {
		count += result.Dangling
	}
	return count
}

// watcher is a running Watch.
type watcher struct {
	published atomic.Pointer[report.Report]
	cancel    context.CancelFunc
	ended     chan report.Report
}

// watch returns once the watch has done all that it can without time passing.
func (c *cluster) watch(duration time.Duration) *watcher {
	ctx, cancel := context.WithCancel(c.Context())
	w := &watcher{cancel: cancel, ended: make(chan report.Report, 1)}
	reconciler := c.reconciler()
	go func() {
		w.ended <- reconciler.Watch(ctx, duration, func(_ context.Context, got report.Report) { w.published.Store(&got) })
		close(w.ended)
	}()
	c.Cleanup(func() { w.stop() })
	synctest.Wait()
	return w
}

func (w *watcher) latest() report.Report { return *w.published.Load() }

func (w *watcher) stop() report.Report {
	w.cancel()
	return <-w.ended
}
