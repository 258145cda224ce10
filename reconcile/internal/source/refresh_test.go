package source

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func (c *cluster) refresher() *Refresher {
	return NewRefresher(&c.scope, c.client)
}

func TestReadIsSharedOnlyIfItStartedLateEnough(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		refresher := c.refresher()
		reads := func(after Moment) int {
			got, err := refresher.Refresh(c.Context(), c.ingress("a/web0"), after)
			require.NoError(c, err)
			assert.NotNil(c, got.Catalog.Service("a", "new"))
			return len(c.Requests("list services"))
		}
		early := refresher.Now()
		assert.Equal(c, 1, reads(early))
		assert.Equal(c, 0, reads(early))
		assert.Equal(c, 1, reads(refresher.Now()))
		advance(2 * time.Second)
		assert.Equal(c, 1, reads(early), "the read has been freed")
	})
}

func TestFailedReadIsSharedUnlessTheRoutesDeadlineEndedIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		refresher := c.refresher()
		after := refresher.Now()
		c.Inject(reconciletest.Hang)
		brief, cancel := context.WithTimeout(c.Context(), time.Second)
		defer cancel()
		_, err := refresher.Refresh(brief, c.ingress("a/web0"), after)
		assert.True(c, IsReadError(err))

		c.Inject(forbidden)
		for range 2 {
			_, err = refresher.Refresh(c.Context(), c.ingress("a/web0"), after)
			assert.True(c, IsReadError(err))
			assert.EqualError(c, err, "list services in namespace a: "+reconciletest.ErrForbidden.Error())
		}
		assert.Len(c, c.Requests(""), 2)
	})
}

func TestAnotherNamespaceIsListedOnlyWithItsConsent(t *testing.T) {
	own := []string{"list endpointslices a", "list services a", "list endpointslices a", "get namespaces /b"}
	for consent, want := range map[string][]string{"c": own, "a": append(own, "list services b", "list endpointslices b")} {
		inCluster(t, func(c *cluster) {
			c.scope.Bridges = true
			c.Ingress("a/web", "old", "app=web", "namespace", "b")
			c.Service("b/x", "app=web")
			c.Consent("b", consent)
			got, err := c.refresher().Refresh(c.Context(), c.ingress("a/web"), 0)
			require.NoError(c, err)
			assert.Equal(c, want, c.Requests(""))
			assert.Equal(c, consent == "a", got.Catalog.Service("b", "x") != nil)
		})
	}
}

func TestForbiddenNamespaceIsAnErrorOnlyWithClusterWideRights(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.scope.Bridges = true
		c.Ingress("a/web", "old", "app=web", "namespace", "b")
		c.InjectOn("get namespaces", forbidden)
		_, err := c.refresher().Refresh(c.Context(), c.ingress("a/web"), 0)
		assert.True(c, IsReadError(err))

		c.scope.Namespaces = []string{"a"}
		got, err := c.refresher().Refresh(c.Context(), c.ingress("a/web"), 0)
		require.NoError(c, err)
		assert.ErrorContains(c, got.Forbidden, "get namespaces b: ")
	})
}

func TestIngressIsReadBeforeItsServicesAndThoseBeforeTheirEndpoints(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		cached := c.ingress("a/web0")
		c.Ingress("a/web0", "old", "app=web", "strategy", "newest")
		latest, got, err := c.refresher().RefreshWithIngress(c.Context(), cached, 0)
		require.NoError(c, err)
		assert.Equal(c, c.ingress("a/web0"), latest)
		assert.Len(c, got.Catalog.EndpointsOf("a", "new"), 1)
		assert.Equal(c, []string{"list ingresses a", "list services a", "list endpointslices a"}, c.Requests(""))
	})
}

func TestIngressThatAFilterMayHideGetsAnEmptySnapshot(t *testing.T) {
	for labels, empty := range map[string]bool{"": false, "team=a": true} {
		inCluster(t, func(c *cluster) {
			c.scope.Labels = labels
			c.Stale("a", 1)
			cached := c.ingress("a/web0")
			c.Delete("ingresses", "a/web0")
			latest, got, err := c.refresher().RefreshWithIngress(c.Context(), cached, 0)
			require.NoError(c, err)
			assert.Equal(c, snapshot.FormerIngress("a", "web0"), latest)
			assert.Equal(c, empty, got.Catalog == nil)
		})
	}
}

func TestNamespaceThatMayNotBeReadIsNotMissing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Consent("a", "")
		c.InjectOn("get namespaces /hidden", forbidden)
		assert.Equal(c, []string{"typo"}, MissingNamespaces(c.Context(), c.client, []string{"a", "hidden", "typo"}))
	})
}
