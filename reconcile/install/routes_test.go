package install

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func putIngress(cluster *reconciletest.Cluster, id, prefix string) {
	annotations := map[string]string{prefix + "/backend-match-labels": "app=web"}
	cluster.Put("ingresses", id, &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
}

func TestTheCommonestPrefixWins(t *testing.T) {
	for want, prefixes := range map[string][]string{
		"z.com":             {route.DefaultPrefix, "z.com", "z.com"},
		route.DefaultPrefix: {"a.com", route.DefaultPrefix, "z.com"},
		"a.com":             {"z.com", "a.com"},
	} {
		cluster, reader := newCluster(t)
		for i, prefix := range prefixes {
			putIngress(cluster, fmt.Sprint("a/web", i), prefix)
		}
		settings, err := reader.FromRoutes(t.Context(), nil)
		require.NoError(t, err)
		assert.Equal(t, route.Config{Prefix: want}, settings.Config)
	}
}

func TestKindsComeOnlyFromRoutesWithTheWinningPrefix(t *testing.T) {
	cluster, reader := newCluster(t)
	cluster.HTTPRoute("a/web", "web", "app=web")
	settings, err := reader.FromRoutes(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, []route.Kind{route.HTTPRoute}, settings.GatewayRoutes)

	putIngress(cluster, "a/one", "acme.com")
	putIngress(cluster, "a/two", "acme.com")
	settings, err = reader.FromRoutes(t.Context(), nil)
	require.NoError(t, err)
	assert.Empty(t, settings.GatewayRoutes)
}

func TestOneRouteOnItsBridgeMeansBridges(t *testing.T) {
	cluster, reader := newCluster(t)
	cluster.Ingress("a/web", "web", "app=web")
	route := route.Config{Prefix: route.DefaultPrefix}.FromObject(cluster.Get("ingresses", "a/web"))
	cluster.Ingress("a/web", route.BridgeNames()[0], "app=web")
	cluster.Ingress("b/web", "web", "app=web")

	settings, err := reader.FromRoutes(t.Context(), []string{"a", "b"})
	require.NoError(t, err)
	assert.True(t, settings.Bridges)

	settings, err = reader.FromRoutes(t.Context(), []string{"b"})
	require.NoError(t, err)
	assert.False(t, settings.Bridges)
}

func TestNothingIsInferredWithoutAnAnnotatedRouteInSight(t *testing.T) {
	cluster, reader := newCluster(t)
	cluster.Put("ingresses", "a/plain", &networkingv1.Ingress{})
	cluster.Ingress("b/web", "web", "app=web")
	cluster.InjectOn("list ingresses b", forbidden)

	_, err := reader.FromRoutes(t.Context(), []string{"a", "b"})

	assert.ErrorIs(t, err, ErrNotFound)
}

func TestOnlyARefusalMeansThatTheUserMayNotList(t *testing.T) {
	reconciletest.Run(t, func(c *reconciletest.Cluster) {
		reader, err := NewReader(c.Config())
		require.NoError(c, err)
		c.InjectOn("list ingresses b", forbidden)
		assert.True(c, reader.MayList(c.Context(), "a"))
		assert.False(c, reader.MayList(c.Context(), "b"))

		c.Inject(reconciletest.Fail(reconciletest.ErrInternal))
		assert.True(c, reader.MayList(c.Context(), "b"))
	})
}
