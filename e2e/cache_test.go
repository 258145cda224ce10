//go:build e2e

package e2e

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
)

func withCache(t *testing.T) namespace {
	ns := newNamespace(t)
	options := stack.AllPolicies()
	options.Cached = []string{ns.name}
	usePolicies(t, options)
	return ns
}

// awaitHit returns once a dry run finds the stale routes without a live lookup.
func awaitHit(t *testing.T, stale int, args ...string) {
	t.Helper()
	eventually(t, "stamps served from the cache", func() bool {
		dryRun := run(t, 0, append(args, "--dry-run")...)
		require.Equal(t, stale, dryRun.Summary["stale"])
		return len(liveLookups(t, dryRun)) == 0
	})
}

// liveLookups leaves out the requests that fill the cache.
func liveLookups(t *testing.T, e *execution) []string {
	return slices.DeleteFunc(lookups(t, e.requests), func(uri string) bool { return !strings.Contains(uri, "labelSelector") })
}

func TestCacheServesStampsOfItsNamespace(t *testing.T) {
	ns, elsewhere := withCache(t), newNamespace(t)
	allow(t, "httproutes")
	ns.addStale("web")
	ns.addService("a", "app=route")
	ns.createRoute(annotate(stack.HTTPRoute("route", "app=route"), "strategy", "round-robin"))
	ns.addExternal("b", "app=route", "b.example.com")
	awaitHit(t, 2, "--httproutes")

	elsewhere.addStale("web")
	result := run(t, 0, "--httproutes", "--strict")
	assert.Equal(t, 3, result.Summary["repaired"])
	assert.Equal(t, []string{"web-new", "a,b"}, []string{ns.backend("web"), ns.refs("route")})
	require.Len(t, liveLookups(t, result), 1)
	assert.Contains(t, liveLookups(t, result)[0], elsewhere.name)
}

// freezeCache has the cache hold one Service for ever, with the given creation time.
func (n namespace) freezeCache(name, created string) {
	installed = ""
	kubectl(n.t, "patch", "globalcontextentry/ingress-reconciler-"+n.name, "--type=merge", fmt.Sprintf(
		`--patch={"spec":{"projections":[{"name":"services","jmesPath":"[{metadata: {name: '%s', creationTimestamp: '%s', labels: {app: 'web'}}, spec: {ports: [{port: %s}]}}]"}]}}`,
		name, created, "'80'"))
}

// stampResult returns the backend that a stamp under a field manager would leave.
func (n namespace) stampResult(name, manager string) string {
	reply, err := cluster.Client.NetworkingV1().Ingresses(n.name).Patch(n.t.Context(), name, types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"myorg.io/reconcile-timestamp":"2999-01-01T00:00:00Z"}}}`),
		metav1.PatchOptions{DryRun: dryCreate.DryRun, FieldManager: manager})
	require.NoError(n.t, err)
	return stack.Backend(reply)
}

func TestStaleCacheNeverCountsAsARepair(t *testing.T) {
	ns := withCache(t)
	ns.addStale("web")
	ns.freezeCache("ghost", "2998-01-01T00:00:00Z")
	eventually(t, "the frozen cache in use", func() bool { return ns.stampResult("web", "ingress-reconciler") == "ghost" })
	assert.Equal(t, "web-new", ns.stampResult("web", "kubectl"), "nobody would check this stamp")
	assert.Equal(t, 1, run(t, 0, "--dry-run").Summary["stale"])
	assert.Equal(t, "web-new", stack.Backend(ns.create(stack.Ingress("fresh", "app=web"))), "an apply never reads the cache")

	result := run(t, 0, "--strict")
	assert.Equal(t, "path-0: web-old -> web-new", result.Results[1].Reason)
	assert.Equal(t, "web-new", ns.backend("web"))
	assert.Equal(t, 2, result.stamps(), "the second stamp finds no news in the cache, and looks for itself")

	// A cache that knows nothing since the last stamp, or is gone, costs not even that.
	for i, spoil := range []func(){
		func() { ns.freezeCache("ghost", "2001-01-01T00:00:00Z") },
		func() { kubectl(t, "delete", "globalcontextentry/ingress-reconciler-"+ns.name) },
	} {
		spoil()
		next := fmt.Sprint("web-", 1-i)
		ns.addService(next, "app=web")
		eventually(t, "a live answer", func() bool { return ns.stampResult("web", "ingress-reconciler") == next })
		assert.Equal(t, 2, run(t, 0, "--strict").stamps())
	}
}
