package source

import (
	"context"
	"log/slog"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

var (
	advance   = reconciletest.Advance
	forbidden = reconciletest.Fail(reconciletest.ErrForbidden)
	discard   = slog.New(slog.DiscardHandler)
)

// cluster is a fake cluster and the scope in which it is read.
type cluster struct {
	*reconciletest.Cluster
	scope  config.Scope
	client *kube.Client
}

func inCluster(t *testing.T, test func(*cluster)) {
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		client, err := kube.New(fake.Config(), false, discard)
		require.NoError(fake, err)
		test(&cluster{Cluster: fake, scope: config.Scope{Settings: config.Default()}, client: client})
	})
}

func (c *cluster) feeds() *Feeds {
	changes := NewChanges()
	feeds := NewFeeds(c.client, NewCache(NewInputs(&c.scope), changes), discard)
	c.Cleanup(func() {
		feeds.Wait()
		changes.Pending.ShutDown()
	})
	return feeds
}

// list fills a cache from the whole cluster.
func (c *cluster) list() *Feeds {
	feeds := c.feeds()
	feeds.List(c.Context(), "")
	return feeds
}

// follow fills a cache from the whole cluster, and keeps it filled.
func (c *cluster) follow() (feeds *Feeds, usable bool) {
	feeds = c.feeds()
	listings := feeds.List(c.Context(), "")
	feeds.cache.changes.BeginFirstPass("", nil, true)
	usable = feeds.Follow(c.Context(), listings)
	advance(0)
	return feeds, usable
}

func (c *cluster) snapshotOfA(feeds *Feeds) snapshot.Snapshot {
	c.Helper()
	got, listed := feeds.cache.Snapshot("a")
	require.True(c, listed)
	return got
}

func (c *cluster) ingress(id string) *snapshot.Route {
	return snapshot.NewRoute(c.scope.Config, c.Get("ingresses", id))
}

func (c *cluster) stopped() context.Context {
	ctx, cancel := context.WithCancel(c.Context())
	cancel()
	return ctx
}

// takeChanged returns the namespaces that need a plan, and counts them as planned.
func takeChanged(feeds *Feeds) []string {
	advance(0)
	changed := feeds.cache.changes.Unplanned()
	for _, namespace := range changed {
		feeds.cache.changes.Take(namespace)
	}
	slices.Sort(changed)
	return changed
}
