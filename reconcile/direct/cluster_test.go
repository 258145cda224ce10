package direct_test

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var keys = route.Config{Prefix: route.DefaultPrefix, Flavor: route.CEL, Bridges: true}

var errUnreachable = reconciletest.KyvernoError("no endpoints available")

// cluster is a fake cluster and a client of it.
type cluster struct {
	*reconciletest.Cluster
	client *kube.Client
	scope  config.Scope
}

func inCluster(t *testing.T, test func(*cluster)) {
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		c := &cluster{Cluster: fake, scope: config.Scope{Settings: config.Default(), DirectWrites: true}}
		c.connect(false)
		test(c)
	})
}

func (c *cluster) connect(dryRun bool) {
	client, err := kube.New(c.Config(), dryRun, slog.New(slog.DiscardHandler))
	require.NoError(c, err)
	c.client = client
}

// stale stores a stale Ingress, web0, in a namespace, and returns it.
func (c *cluster) stale(namespace string) *route.Route {
	c.Stale(namespace, 1)
	return new(keys.FromObject(c.Get("ingresses", namespace+"/web0")))
}
