package source

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var httpRoutes = []route.Kind{route.HTTPRoute}

func TestScopeListsOnlyWhatItCallsFor(t *testing.T) {
	bridging := route.Config{Prefix: route.DefaultPrefix, Bridges: true}
	for name, tc := range map[string]struct {
		settings config.Settings
		want     []string
	}{
		"default":         {config.Default(), []string{"list services ", "list endpointslices ", "list ingresses "}},
		"bridges":         {config.Settings{Config: bridging}, []string{"list services ", "list endpointslices ", "list ingresses ", "list endpointslices ", "list namespaces "}},
		"Gateway routes":  {config.Settings{GatewayRoutes: httpRoutes}, []string{"list services ", "list endpointslices ", "list ingresses ", "list httproutes ", "list namespaces "}},
		"with only Roles": {config.Settings{Config: bridging, Namespaces: []string{"a"}}, []string{"list services a", "list endpointslices a", "list ingresses a", "list endpointslices a"}},
	} {
		inCluster(t, func(c *cluster) {
			c.scope.Settings = tc.settings
			c.feeds().List(c.Context(), c.scope.Lists()[0])
			assert.ElementsMatch(c, tc.want, c.Requests(""), name)
		})
	}
}

func TestFailedListIsNeverReadAsAnEmptyOne(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn("list services", forbidden)
		feeds := c.list()
		_, listed := feeds.cache.Snapshot("a")
		assert.False(c, listed)
		errs, partial := feeds.Down.Errors()
		require.Len(c, errs, 1)
		assert.ErrorContains(c, errs[0], "list services in all namespaces: ")
		assert.True(c, partial)

		c.InjectOn("list ingresses", forbidden)
		assert.False(c, c.list().cache.HasIngresses("a"))
	})
}

func TestKindThatTheClusterLacksLeavesOutNoRoute(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.scope.GatewayRoutes = httpRoutes
		c.scope.Namespaces = []string{"a", "b"}
		c.InjectOn("list httproutes", reconciletest.Fail(apierrors.NewNotFound(schema.GroupResource{}, "")))
		feeds := c.feeds()
		feeds.List(c.Context(), "a")
		feeds.List(c.Context(), "b")
		errs, partial := feeds.Down.Errors()
		require.Len(c, errs, 1)
		assert.ErrorIs(c, errs[0], kube.ErrNoGatewayAPI)
		assert.False(c, partial)
	})
}

func TestEndOfTheRunFailsOnlyFeedsThatWereNeverListed(t *testing.T) {
	inCluster(t, func(c *cluster) {
		listed := c.list()
		listed.List(c.stopped(), "")
		assert.False(c, listed.Down.TakeChanged())
		unlisted := c.feeds()
		unlisted.List(c.stopped(), "")
		assert.True(c, unlisted.Down.TakeChanged())
	})
}

func TestWatchIsOfUseUnlessARequiredFeedIsHopeless(t *testing.T) {
	for name, tc := range map[string]struct {
		request string
		err     error
		usable  bool
	}{
		"Services may not be listed":    {"list services", reconciletest.ErrForbidden, false},
		"Ingresses may not be watched":  {"watch ingresses", reconciletest.ErrForbidden, false},
		"HTTPRoutes may not be watched": {"watch httproutes", reconciletest.ErrForbidden, true},
		"a fault that may pass":         {"list services", reconciletest.ErrInternal, true},
	} {
		inCluster(t, func(c *cluster) {
			c.scope.GatewayRoutes = httpRoutes
			c.InjectOn(tc.request, reconciletest.Fail(tc.err))
			_, usable := c.follow()
			assert.Equal(c, tc.usable, usable, name)
		})
	}
}

func TestWatchThatEndsCleanlyGoesOnWithNoList(t *testing.T) {
	inCluster(t, func(c *cluster) {
		feeds, _ := c.follow()
		c.Requests()
		advance(31 * time.Second)
		assert.ElementsMatch(c, []string{"watch services ", "watch endpointslices ", "watch ingresses "}, c.Requests(""))
		assert.False(c, feeds.Down.TakeChanged())
	})
}

func TestExpiredWatchIsDownUntilItHasListedAgain(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/old", "app=web")
		feeds, _ := c.follow()
		c.FailWatches(http.StatusGone)
		c.ReplaceService("a/old", "b/new")
		assert.Empty(c, takeChanged(feeds))
		assert.True(c, feeds.Down.TakeChanged())
		assert.False(c, feeds.Down.TakeChanged())

		advance(time.Second)
		assert.Equal(c, []string{"a", "b"}, takeChanged(feeds))
		assert.Nil(c, c.snapshotOfA(feeds).Catalog.Service("a", "old"))
		errs, _ := feeds.Down.Errors()
		assert.Empty(c, errs)
		assert.True(c, feeds.Down.TakeChanged())
	})
}

func TestEndpointsCauseAPlanOnlyWhenTheirCountsChange(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		feeds, _ := c.follow()
		for _, step := range []struct {
			ready int
			want  []string
		}{{1, nil}, {2, []string{"a"}}, {2, nil}, {0, []string{"a"}}} {
			c.Endpoints("a/v0", step.ready)
			assert.ElementsMatch(c, step.want, takeChanged(feeds), step.ready)
		}
	})
}

func TestNothingIsPlannedWithoutEndpointSlices(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.InjectOn("list endpointslices", forbidden)
		_, listed := c.list().cache.Snapshot("a")
		assert.False(c, listed)
	})
}
