//go:build e2e

package run

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func withCache(t *testing.T) suite.Namespace {
	ns := suite.NewNamespace(t)
	options := stack.AllPolicies()
	options.Cached = []string{ns.Name}
	suite.UsePolicies(t, options)
	return ns
}

// awaitHit returns once a dry run finds the stale routes without a live lookup.
func awaitHit(t *testing.T, stale int, args ...string) {
	t.Helper()
	suite.Eventually(t, "stamps served from the cache", func() bool {
		dryRun := suite.Run(t, 0, append(args, "--dry-run")...)
		require.Equal(t, stale, dryRun.Summary["stale"])
		return len(liveLookups(t, dryRun)) == 0
	})
}

// liveLookups leaves out the requests that fill the cache.
func liveLookups(t *testing.T, e *suite.Execution) []string {
	return slices.DeleteFunc(suite.Lookups(t, e.Requests), func(uri string) bool { return !strings.Contains(uri, "labelSelector") })
}

func TestCacheServesStampsOfItsNamespace(t *testing.T) {
	ns, elsewhere := withCache(t), suite.NewNamespace(t)
	suite.Allow(t, "httproutes")
	ns.AddStale("web")
	ns.AddService("a", "app=route")
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("route", "app=route"), "strategy", "round-robin"))
	ns.AddExternal("b", "app=route", "b.example.com")
	awaitHit(t, 2, "--httproutes")

	elsewhere.AddStale("web")
	result := suite.Run(t, 0, "--httproutes", "--strict")
	assert.Equal(t, 3, result.Summary["repaired"])
	assert.Equal(t, []string{"web-new", "a,b"}, []string{ns.Backend("web"), ns.Refs("route")})
	require.Len(t, liveLookups(t, result), 1)
	assert.Contains(t, liveLookups(t, result)[0], elsewhere.Name)
}

// freezeCache has the cache hold one Service for ever, with the given creation time.
func freezeCache(n suite.Namespace, name, created string) {
	suite.ForgetPolicies()
	suite.Kubectl(n.T, "patch", "globalcontextentry/ingress-reconciler-"+n.Name, "--type=merge", fmt.Sprintf(
		`--patch={"spec":{"projections":[{"name":"services","jmesPath":"[{metadata: {name: '%s', creationTimestamp: '%s', labels: {app: 'web'}}, spec: {ports: [{port: %s}]}}]"}]}}`,
		name, created, "'80'"))
}

// stampResult returns the backend that a stamp under a field manager would leave.
func stampResult(n suite.Namespace, name, manager string) string {
	reply, err := suite.Cluster().Client.NetworkingV1().Ingresses(n.Name).Patch(n.T.Context(), name, types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"myorg.io/reconcile-timestamp":"2999-01-01T00:00:00Z"}}}`),
		metav1.PatchOptions{DryRun: suite.DryCreate.DryRun, FieldManager: manager})
	require.NoError(n.T, err)
	return stack.Backend(reply)
}

func TestStaleCacheNeverCountsAsARepair(t *testing.T) {
	ns := withCache(t)
	ns.AddStale("web")
	freezeCache(ns, "ghost", "2998-01-01T00:00:00Z")
	suite.Eventually(t, "the frozen cache in use", func() bool { return stampResult(ns, "web", "ingress-reconciler") == "ghost" })
	assert.Equal(t, "web-new", stampResult(ns, "web", "kubectl"), "nobody would check this stamp")
	assert.Equal(t, 1, suite.Run(t, 0, "--dry-run").Summary["stale"])
	assert.Equal(t, "web-new", stack.Backend(ns.Create(stack.Ingress("fresh", "app=web"))), "an apply never reads the cache")

	result := suite.Run(t, 0, "--strict")
	assert.Equal(t, "path-0: web-old -> web-new", result.Results[1].Reason)
	assert.Equal(t, "web-new", ns.Backend("web"))
	assert.Equal(t, 2, result.Stamps(), "the second stamp finds no news in the cache, and looks for itself")

	// A cache that knows nothing since the last stamp, or is gone, costs not even that.
	for i, spoil := range []func(){
		func() { freezeCache(ns, "ghost", "2001-01-01T00:00:00Z") },
		func() { suite.Kubectl(t, "delete", "globalcontextentry/ingress-reconciler-"+ns.Name) },
	} {
		spoil()
		next := fmt.Sprint("web-", 1-i)
		ns.AddService(next, "app=web")
		suite.Eventually(t, "a live answer", func() bool { return stampResult(ns, "web", "ingress-reconciler") == next })
		assert.Equal(t, 2, suite.Run(t, 0, "--strict").Stamps())
	}
}
