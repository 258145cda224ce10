package source

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
)

func TestSnapshotHoldsOneNamespace(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("b", 1)
		c.Current("a", 2)
		feeds := c.list()
		assert.Equal(c, []string{"a", "b"}, feeds.cache.Namespaces(""))
		assert.True(c, feeds.cache.HasIngresses("a"))
		got := c.snapshotOfA(feeds)
		assert.Equal(c, []*snapshot.Route{c.ingress("a/web0"), c.ingress("a/web1")}, got.Routes)
		assert.NotNil(c, got.Catalog.Service("a", "v0"))
		assert.Nil(c, got.Catalog.Service("b", "v0"))
	})
}

func TestChangeReachesTheNamespacesThatLookIntoIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.scope.Bridges = true
		c.Ingress("a/web", "old", "app=web", "namespace", "b")
		c.Service("b/x", "app=web")
		feeds, _ := c.follow()
		assert.NotNil(c, c.snapshotOfA(feeds).Catalog.Service("b", "x"))

		c.Service("b/y", "app=web")
		assert.Equal(c, []string{"a", "b"}, takeChanged(feeds))
		assert.NotNil(c, c.snapshotOfA(feeds).Catalog.Service("b", "y"))
		c.Consent("b", "a")
		assert.Equal(c, []string{"a", "b"}, takeChanged(feeds))
	})
}

func TestRouteOfNoInterestCausesNoPlan(t *testing.T) {
	inCluster(t, func(c *cluster) {
		feeds, _ := c.follow()
		c.Route("ingresses", "a/plain", conformance.Route{Paths: []conformance.Path{{To: "x"}}})
		assert.Empty(c, takeChanged(feeds))
	})
}

func TestReleaseKeepsTheServicesThatOthersMayLookInto(t *testing.T) {
	for _, bridges := range []bool{false, true} {
		inCluster(t, func(c *cluster) {
			c.scope.Bridges = bridges
			c.Current("a", 1)
			feeds := c.list()
			feeds.cache.Release("a")
			got := c.snapshotOfA(feeds)
			assert.Empty(c, got.Routes)
			assert.Equal(c, bridges, got.Catalog.Service("a", "v0") != nil)
		})
	}
}
