//go:build e2e && ship

package install

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// restoresOwnersOf matches the second write of a direct repair of the named Ingresses.
func restoresOwnersOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool {
		if !suite.IsStamp(r) || !strings.HasSuffix(r.URL.Path, "/"+name) {
			return false
		}
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		return err == nil && bytes.Contains(body, []byte("/metadata/managedFields"))
	}
}

// Each tool has two routes. The repair of "half" lacks its second write, as when the binary is killed.
func TestShipHelmAndFluxMeetNoConflictOrDriftAfterADirectWrite(t *testing.T) {
	guarded := stack.Policies(route.CEL)
	guarded.PlaceholderGuard = true
	suite.UsePolicies(t, guarded)
	flux, err := suite.Cluster().StartFlux(t.Context())
	require.NoError(t, err)
	defer flux.Kill()
	byHelm, byFlux := suite.NewNamespace(t), suite.NewNamespace(t)
	namespaces := []suite.Namespace{byHelm, byFlux}
	git := newRepository(byFlux)
	defer git.suspend()

	names := []string{"whole", "half"}
	routes := func(path string) (objects []stack.Object) {
		for _, name := range names {
			ingress := stack.Ingress(name, "app=web")
			ingress.Spec.Rules[0].HTTP.Paths[0].Path = path
			objects = append(objects, ingress)
		}
		return objects
	}
	deploy := func(path string) {
		helmUpgrade(byHelm, documents(t, routes(path)...))
		require.Contains(t, git.push(routes(path)...), applied)
	}
	requireRoutes := func(path string, generation int64) {
		t.Helper()
		for _, ns := range namespaces {
			for _, name := range names {
				stored := ns.Get(name)
				require.Equal(t, stack.Path(path, "web-2"), stored.Spec.Rules[0].HTTP.Paths[0], name)
				require.Equal(t, generation, stored.Generation, name)
			}
		}
	}
	for _, ns := range namespaces {
		ns.AddService("web-1", "app=web")
	}
	deploy("/")

	require.True(t, t.Run("while Kyverno is down", func(t *testing.T) {
		suite.StopKyverno(t, route.CEL)
		for _, ns := range namespaces {
			ns.ReplaceService("web-1", "web-2", "app=web")
		}
		proxy := suite.NewProxy(t, suite.On(restoresOwnersOf("half"), suite.Answer(http.StatusForbidden)))
		require.Equal(t, 4, suite.Run(t, 1, suite.PushFlags(t, proxy.Flag)...).Summary["repaired"])
		assert.EqualValues(t, 1, suite.Pushed(t)["kyverno_down"], "the series that the alert reads")
		for _, ns := range namespaces {
			assert.False(t, slices.ContainsFunc(ns.Get("whole").ManagedFields, isDirectOwner))
			assert.True(t, slices.ContainsFunc(ns.Get("half").ManagedFields, isDirectOwner))
		}
	}))
	suite.Run(t, 0)
	requireRoutes("/", 2)

	t.Log("the same manifests change nothing")
	// Flux writes only a route that has drifted, so its versions must not change either.
	stored := func() []string {
		const content = `jsonpath={range .items[*]}{.metadata.generation} {.metadata.annotations} {.spec}{"\n"}{end}`
		return []string{
			suite.Kubectl(t, "get", "ingresses", "-n", byHelm.Name, "-o", content),
			suite.Kubectl(t, "get", "ingresses", "-n", byFlux.Name, "-o", "yaml"),
		}
	}
	before := stored()
	deploy("/")
	assert.Equal(t, before, stored())

	t.Log("an edit is applied")
	deploy("/new")
	requireRoutes("/new", 3)
}

func isDirectOwner(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == route.DirectManager }
