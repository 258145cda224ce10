package inspect_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// inspectAll describes each route but those named "unwanted".
func (c *cluster) inspectAll() ([]string, []error) {
	all, errs := c.inspector().InspectAll(c.Context(), func(route *route.Route, _ metav1.Object) bool { return route.Name != "unwanted" })
	var lines []string
	for _, found := range all {
		lines = append(lines, fmt.Sprintf("%s %s/%s %s", found.Route.Kind, found.Route.Namespace, found.Route.Name, found.Result.Outcome))
	}
	return lines, errs
}

func TestInspectAllSortsItsRoutesAndReadsEachNamespaceOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.scope.GatewayRoutes = []route.Kind{route.HTTPRoute}
		c.scope.Excluded = []string{"excluded"}
		c.Current("excluded", 1)
		c.Stale("b", 1)
		c.Current("a", 2)
		c.HTTPRoute("a/web1", "v0", "app=web")
		c.Route("ingresses", "a/plain", conformance.Route{Paths: []conformance.Path{{To: "v0"}}})
		c.Ingress("c/unwanted", "v0", "app=web")
		got, errs := c.inspectAll()
		assert.Empty(c, errs)
		assert.Equal(c, []string{
			"Ingress a/plain skipped", "Ingress a/web0 current", "HTTPRoute a/web1 current", "Ingress a/web1 current", "Ingress b/web0 stale",
		}, got)
		assert.Equal(c, []string{
			"list ingresses ", "list httproutes ", "list services a", "list endpointslices a", "list services b", "list endpointslices b",
		}, c.Requests(""))
	})
}

func TestInspectAllReturnsWhatItCouldReadBesideItsErrors(t *testing.T) {
	for _, broken := range []string{"list ingresses a", "list services a", "list endpointslices a"} {
		inCluster(t, func(c *cluster) {
			c.scope.Namespaces = []string{"a", "b"}
			c.Current("a", 2)
			c.Current("b", 1)
			c.InjectOn(broken, reconciletest.Fail(reconciletest.ErrInternal))
			got, errs := c.inspectAll()
			assert.Equal(c, []string{"Ingress b/web0 current"}, got, broken)
			assert.Len(c, errs, 1, broken)
		})
	}
}

func TestMissingKindIsToldFromAMissingRoute(t *testing.T) {
	inCluster(t, func(c *cluster) {
		_, err := c.inspector().Inspect(c.Context(), "Pod", "a", "web")
		assert.EqualError(c, err, `"Pod" is not a kind of route`)
		_, err = c.inspector().Inspect(c.Context(), route.HTTPRoute, "a", "web")
		assert.True(c, apierrors.IsNotFound(err))
		assert.False(c, inspect.MissingKind(err))

		c.Inject(reconciletest.Fail(apierrors.NewGenericServerResponse(404, "get", schema.GroupResource{}, "", "", 0, true)))
		_, err = c.inspector().Inspect(c.Context(), route.HTTPRoute, "a", "web")
		assert.True(c, inspect.MissingKind(err))
	})
}

func TestMissingNamespacesAreThoseOfTheScope(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Consent("a", "")
		c.scope.Namespaces = []string{"a", "typo"}
		assert.Equal(c, []string{"typo"}, c.inspector().MissingNamespaces(c.Context()))
	})
}

func TestAnotherNamespaceIsReadOnlyWithItsConsent(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.HTTPRoute("a/web", "b/x", "app=web", "namespace", "b")
		c.Service("b/x", "app=web")
		c.Endpoints("b/x", 2)
		inspectRoute := func() inspect.Inspection {
			found, err := c.inspector().Inspect(c.Context(), route.HTTPRoute, "a", "web")
			require.NoError(c, err)
			return found
		}
		assert.Nil(c, inspectRoute().Catalog.Service("b", "x"))
		assert.Empty(c, c.Requests("list services b", "list endpointslices b"))

		c.Consent("b", "a")
		slot := inspectRoute().Slots[0]
		assert.Equal(c, inspect.SlotState("current"), slot.State)
		assert.Equal(c, new(2), slot.ReadyEndpoints)

		c.InjectOn("get namespaces", reconciletest.Fail(reconciletest.ErrForbidden))
		found := inspectRoute()
		assert.ErrorContains(c, found.Unknown, "get namespaces b: ")
		assert.Empty(c, found.Result.Outcome)
	})
}

func TestBridgeIsJudgedOnlyIfItsSlicesMayBeRead(t *testing.T) {
	inCluster(t, func(c *cluster) {
		name := conformance.BridgeName("web", "", "/")
		c.scope.Bridges = true
		c.Service("a/x", "app=web")
		c.Ingress("a/web", name, "app=web", "strategy", "round-robin")
		assert.Contains(c, c.inspect("web").Slots[0].Reason, "the next run changes the route's bridges: "+name+": leads to x")
		c.InjectOn("list endpointslices", reconciletest.Fail(reconciletest.ErrForbidden))
		assert.NotContains(c, c.inspect("web").Slots[0].Reason, "the next run")
	})
}

func TestBridgeIsJudgedThoughTheSlicesOfItsTargetsMayNotBeRead(t *testing.T) {
	inCluster(t, func(c *cluster) {
		name := conformance.BridgeName("web", "", "/")
		c.scope.Bridges = true
		c.Service("b/x", "app=web")
		c.Consent("b", "a")
		c.Ingress("a/web", name, "app=web", "namespace", "b", "strategy", "round-robin")
		c.InjectOn("list endpointslices b", reconciletest.Fail(reconciletest.ErrForbidden))

		found := c.inspect("web")
		assert.Contains(c, found.Slots[0].Reason, "the next run changes the route's bridges: "+name+": leads to b/x")
		_, _, err := c.inspector().Wait(c.Context(), found, inspect.Goal{}, 0)
		assert.ErrorContains(c, err, "cannot tell what is ready")
	})
}
