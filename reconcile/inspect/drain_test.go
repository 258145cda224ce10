package inspect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var oldService = types.NamespacedName{Namespace: "a", Name: "old"}

// withOldAndNew has the Services a/old and a/new, which app=web matches.
func withOldAndNew(t *testing.T, test func(*cluster)) {
	inCluster(t, func(c *cluster) {
		c.Put("namespaces", "a", &corev1.Namespace{})
		c.Service("a/old", "app=web")
		c.Service("a/new", "app=web")
		test(c)
	})
}

// drain drains a/old, and describes the routes that stay on it.
func (c *cluster) drain(timeout time.Duration) (stays []string) {
	c.Helper()
	require.NoError(c, c.inspector().SetDrained(c.Context(), oldService, true))
	found, err := c.inspector().AwaitDrain(c.Context(), oldService, timeout)
	require.NoError(c, err)
	for _, stay := range found {
		stays = append(stays, fmt.Sprintf("%s %s/%s %s", stay.Kind, stay.Namespace, stay.Name, stay.Reason))
	}
	return stays
}

func (c *cluster) pass() {
	reconciler, err := reconcile.New(c.Config(), reconcile.Options{Scope: c.scope})
	if assert.NoError(c, err) {
		assert.NotEmpty(c, reconciler.Pass(c.Context()).Results)
	}
}

func TestADrainOutlastsAnOutageAndEndsWhenARunHasMovedTheRoutes(t *testing.T) {
	withOldAndNew(t, func(c *cluster) {
		c.Ingress("a/web", "old", "app=web")
		assert.Equal(c, []string{"Ingress a/web path-0: no run has moved it yet"}, c.drain(0))

		time.AfterFunc(time.Second/2, func() { c.Inject(reconciletest.Fail(reconciletest.ErrInternal)) })
		time.AfterFunc(40*time.Second, func() {
			c.Heal()
			c.pass()
		})
		assert.Empty(c, c.drain(time.Hour))
		assert.Equal(c, "new", c.Backend("a/web"))
	})
}

func TestADrainWaitsOnlyForRoutesThatCanLeaveByThemselves(t *testing.T) {
	withOldAndNew(t, func(c *cluster) {
		c.Ingress("a/elsewhere", "new", "app=web")
		c.Ingress("a/fixed", "old", "-")
		c.Ingress("a/invalid", "old", "app in (")
		c.Ingress("a/pinned", "old", "app=web", "match-pin", "old")
		c.Route("ingresses", "a/plain", conformance.Route{Paths: []conformance.Path{{To: "old"}}})
		c.Ingress("b/namesake", "old", "-")
		began := time.Now()
		stays := c.drain(time.Minute)
		require.Len(c, stays, 4)
		assert.Equal(c, "Ingress a/fixed path-0: no selector replaces that name", stays[0])
		assert.Contains(c, stays[1], "Ingress a/invalid path-0: myorg.io/backend-match-labels")
		assert.Equal(c, "Ingress a/pinned path-0: it is pinned to that Service", stays[2])
		assert.Equal(c, "Ingress a/plain path-0: it has no myorg.io/backend-match-labels annotation", stays[3])
		assert.Zero(c, time.Since(began))

		c.Endpoints("a/new", 0)
		c.Route("ingresses", "a/web", conformance.Route{
			Set:   map[string]string{"match-labels": "app=web", "match-pin-path-0": "old"},
			Paths: []conformance.Path{{To: "old"}, {Path: "/2", To: "old"}},
		})
		assert.Contains(c, c.drain(time.Minute), "Ingress a/web path-1: Service old is drained, and no other that the slot may use is ready")
		assert.Equal(c, time.Minute, time.Since(began))
	})
}

func TestADrainCountsTheReferencesOfARuleThatItsAuthorWrote(t *testing.T) {
	withOldAndNew(t, func(c *cluster) {
		c.scope.GatewayRoutes = []route.Kind{route.HTTPRoute}
		c.HTTPRoute("a/split", "new:9,old:1", "app=web")
		assert.Equal(c, []string{"HTTPRoute a/split rule-0: no selector replaces that name"}, c.drain(time.Minute))
	})
}

func TestADrainLooksIntoOtherNamespacesOnlyIfTheyMayUseTheService(t *testing.T) {
	withOldAndNew(t, func(c *cluster) {
		c.scope.GatewayRoutes = []route.Kind{route.HTTPRoute}
		assert.Empty(c, c.drain(0))
		assert.Equal(c, []string{"list ingresses a", "list httproutes a"}, c.Requests("list"))

		c.Consent("a", "b")
		c.HTTPRoute("b/web", "a/old", "app=web", "namespace", "a")
		c.HTTPRoute("b/namesake", "old", "-")
		assert.Equal(c, []string{"HTTPRoute b/web rule-0: no run has moved it yet"}, c.drain(0))
		c.pass()
		assert.Empty(c, c.drain(0))
	})
}

func TestADrainLooksBehindBridges(t *testing.T) {
	for id, options := range map[string][]string{"b/web": {"namespace", "a", "strategy", "first"}, "a/web": {"strategy", "round-robin"}} {
		withOldAndNew(t, func(c *cluster) {
			c.scope.Bridges = true
			c.Consent("a", "b")
			c.Endpoints("a/new", 0)
			c.Ingress(id, conformance.BridgeName("web", "", "/"), "app=web", options...)
			c.pass()
			assert.Equal(c, []string{"Ingress " + id + " path-0: Service old is drained, and no other that the slot may use is ready"}, c.drain(0))
			c.Endpoints("a/new", 1)
			assert.Equal(c, []string{"Ingress " + id + " path-0: no run has moved it yet"}, c.drain(0))
			c.pass()
			assert.Empty(c, c.drain(0))
		})
	}
}

func TestADrainCountsABridgeToAServiceThatNoLongerMatches(t *testing.T) {
	withOldAndNew(t, func(c *cluster) {
		c.scope.Bridges = true
		c.Consent("a", "b")
		c.Endpoints("a/new", 0)
		c.Ingress("b/web", conformance.BridgeName("web", "", "/"), "app=web", "namespace", "a")
		c.pass()
		c.BareService("a/old", "app=other")
		assert.Len(c, c.drain(0), 1)
	})
}

func TestADrainThatCannotReadEverythingIsNotDone(t *testing.T) {
	for _, request := range []string{"get namespaces", "list ingresses", "list services"} {
		withOldAndNew(t, func(c *cluster) {
			c.scope.Bridges = true
			c.Ingress("a/web", "new", "app=web")
			c.InjectOn(request, reconciletest.Fail(reconciletest.ErrForbidden))
			_, err := c.inspector().AwaitDrain(c.Context(), oldService, time.Minute)
			assert.ErrorContains(c, err, request)
		})
	}
}
