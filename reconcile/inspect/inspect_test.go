package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// cluster is a fake cluster and the settings of the commands against it.
type cluster struct {
	*reconciletest.Cluster
	scope  config.Scope
	dryRun config.DryRun
}

func inCluster(t *testing.T, test func(*cluster)) {
	reconciletest.Run(t, func(fake *reconciletest.Cluster) {
		test(&cluster{Cluster: fake, scope: config.Scope{Settings: config.Default()}})
	})
}

func (c *cluster) inspector() *inspect.Inspector {
	inspector, err := inspect.New(c.Config(), c.scope, c.dryRun)
	require.NoError(c, err)
	return inspector
}

func (c *cluster) inspect(name string) inspect.Inspection {
	found, err := c.inspector().Inspect(c.Context(), route.Ingress, "a", name)
	require.NoError(c, err)
	return found
}

func TestInspectReadsOneNamespaceAndWritesNothing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		found, err := c.inspector().Inspect(c.Context(), route.Ingress, "a", "web0")
		require.NoError(c, err)
		assert.Equal(c, report.Stale, found.Result.Outcome)
		assert.NotNil(c, found.Catalog.Service("a", "new"))
		assert.Equal(c, []string{"get ingresses a/web0", "list services a", "list endpointslices a"}, c.Requests(""))

		_, err = c.inspector().Inspect(c.Context(), route.Ingress, "a", "none")
		assert.True(c, apierrors.IsNotFound(err))
	})
}
