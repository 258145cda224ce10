//go:build e2e && ship

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

// overlayOf writes a user's overlay of a checkout. An item with = in it is a setting
// for the ConfigMap, and any other a component.
func overlayOf(t *testing.T, checkout string, items ...string) (dir string) {
	dir = t.TempDir()
	manifests, err := filepath.Rel(dir, filepath.Join(checkout, "manifests"))
	require.NoError(t, err)
	var components, settings string
	for _, item := range items {
		if strings.Contains(item, "=") {
			settings += strconv.Quote("INGRESS_RECONCILER_"+item) + ","
		} else {
			components += filepath.Join(manifests, "components", item) + ","
		}
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `resources: [%s]
components: [%s]
configMapGenerator: [{name: ingress-reconciler, namespace: ingress-reconciler, behavior: merge, literals: [%s]}]`, manifests, components, settings), 0o600))
	return dir
}

// applyOverlay installs one until the test ends, and returns what it rendered.
func applyOverlay(t *testing.T, checkout string, items ...string) string {
	rendered := kubectl(t, "kustomize", overlayOf(t, checkout, items...))
	// No controller here would finish deleting the namespace.
	_, withoutNamespace, _ := strings.Cut(rendered, "\n---\n")
	t.Cleanup(func() { require.NoError(t, cluster.Delete(cleanupContext(t), []byte(withoutNamespace))) })
	kubectl(t, "apply", "-f", writeFile(t, "install.yaml", rendered))
	return rendered
}

func TestShipKustomizeInstalls(t *testing.T) {
	covered := map[string]bool{}
	for _, components := range [][]string{
		{},
		{"watch", "pushgateway", "monitoring", "network-policy", "placeholder-guard"},
		{"deployment", "classic"},
		{"watch", "bridges", "httproutes"},
		{"gateway-routes", "prefix", "namespaces", "exclude-namespaces", "ANNOTATION_PREFIX=acme.com", "NAMESPACE=team-a, team-b", "EXCLUDE_NAMESPACE=legacy"},
		{"deployment", "bridges", "httproutes", "placeholder-guard", "namespaced"},
		{"classic", "deployment", "pushgateway", "namespaced"},
		{"schedule", "classic", "namespaces", "NAMESPACE=team-a"},
	} {
		t.Run(strings.Join(append([]string{"base"}, components...), "+"), func(t *testing.T) {
			cleanSlate(t)
			ns := useNamespace(t, "team-a")
			rendered := applyOverlay(t, stack.Root(), components...)

			options := stack.Policies(selector.CEL)
			options.Bridges = slices.Contains(components, "bridges")
			if slices.Contains(components, "httproutes") {
				options.GatewayRoutes = []selector.Kind{selector.HTTPRoute}
			}
			if slices.Contains(components, "classic") {
				options.Flavor = selector.Classic
				assert.NotContains(t, rendered, "kind: MutatingPolicy")
			}
			if slices.Contains(components, "namespaced") {
				assert.NotContains(t, rendered, "kind: ClusterRoleBinding")
			}
			if slices.Contains(components, "prefix") {
				options.Prefix, options.GatewayRoutes = "acme.com", selector.AllKinds()[1:]
				assert.NotContains(t, rendered, selector.DefaultPrefix)
				assert.Equal(t, 8, strings.Count(rendered, "name: not-in-excluded-namespace"), "six policies and two guards")
			}
			requireWorkloadRepairs(t, rendered, options, ns)
			assert.Contains(t, diagnose(t, "workload options", "ok: ").Detail, "agree")
			diagnose(t, "guard", "ok: ")
			assert.Equal(t, slices.Contains(components, "schedule"), !strings.Contains(rendered, "--watch"))
			if slices.Contains(components, "namespaces") {
				outside := stack.Ingress("web", "")
				outside.Annotations[options.Prefix+"/backend-match-labels"] = "not a selector"
				newNamespace(t).create(outside)
			}
		})
		for _, component := range components {
			if !strings.Contains(component, "=") {
				covered[component] = true
			}
		}
	}
	all, err := os.ReadDir(inRoot("manifests", "components"))
	require.NoError(t, err)
	assert.Len(t, covered, len(all), "every component must be tested")
}

func TestShipComponentsThatDoNotComposeFailTheBuild(t *testing.T) {
	path, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	const classic, last = "classic does not go with", "after the other components"
	for components, want := range map[string]string{
		"classic bridges": classic, "bridges classic": classic, "classic httproutes": classic, "gateway-routes classic": classic,
		"classic prefix ANNOTATION_PREFIX=a.io": classic, "prefix httproutes ANNOTATION_PREFIX=a.io": last, "namespaces bridges NAMESPACE=a": last,
		"namespaced httproutes": last, "prefix": "INGRESS_RECONCILER_ANNOTATION_PREFIX",
		"bridges schedule": "schedule does not go with", "schedule bridges": "schedule does not go with",
	} {
		build := exec.CommandContext(t.Context(), path, "kustomize", overlayOf(t, stack.Root(), strings.Fields(components)...))
		assert.Contains(t, start(t, build).wait(1).stderr.String(), want, components)
	}
}
