//go:build e2e && ship

package install

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestShipKustomizeInstalls(t *testing.T) {
	covered := map[string]bool{}
	for _, components := range [][]string{
		{},
		{"pushgateway", "monitoring", "network-policy"},
		{"deployment", "classic"},
		{"bridges", "httproutes", "generated-routes"},
		{"gateway-routes", "namespaces", "exclude-namespaces", "ANNOTATION_PREFIX=acme.com", "NAMESPACE=team-a, team-b", "EXCLUDE_NAMESPACE=legacy"},
		{"deployment", "bridges", "httproutes", "namespaced"},
		{"classic", "deployment", "pushgateway", "namespaced"},
		{"schedule", "classic", "namespaces", "NAMESPACE=team-a"},
	} {
		t.Run(strings.Join(append([]string{"base"}, components...), "+"), func(t *testing.T) {
			suite.CleanSlate(t)
			ns := suite.UseNamespace(t, "team-a")
			rendered := suite.ApplyOverlay(t, stack.Root(), components...)

			options := stack.Policies(route.CEL)
			options.Bridges = slices.Contains(components, "bridges")
			if slices.Contains(components, "httproutes") {
				options.GatewayRoutes = []route.Kind{route.HTTPRoute}
			}
			if slices.Contains(components, "classic") {
				options.Flavor = route.Classic
				assert.NotContains(t, rendered, "kind: MutatingPolicy")
			}
			if slices.Contains(components, "namespaced") {
				assert.NotContains(t, rendered, "kind: ClusterRoleBinding")
			}
			if slices.Contains(components, "ANNOTATION_PREFIX=acme.com") {
				options.Prefix, options.GatewayRoutes = "acme.com", route.AllKinds()[1:]
				assert.NotContains(t, rendered, route.DefaultPrefix)
				assert.Equal(t, 8, strings.Count(rendered, "name: not-in-excluded-namespace"), "six policies and two guards")
			}
			requireWorkloadRepairs(t, rendered, options, ns)
			assert.Contains(t, suite.Diagnose(t, "workload options", "ok: ").Detail, "agree")
			suite.Diagnose(t, "guard", "ok: ")
			probes := suite.Diagnose(t, "probes", "ok: they get through")
			assert.Equal(t, slices.Contains(components, "network-policy"), strings.Contains(probes.Detail, "NetworkPolicy ingress-reconciler lets"))
			assert.Equal(t, slices.Contains(components, "schedule"), !strings.Contains(rendered, "--watch"))
			if slices.Contains(components, "namespaces") {
				outside := stack.Ingress("web", "")
				outside.Annotations[options.Prefix+"/backend-match-labels"] = "not a selector"
				suite.NewNamespace(t).Create(outside)
			}
		})
		for _, component := range components {
			if !strings.Contains(component, "=") {
				covered[component] = true
			}
		}
	}
	all, err := os.ReadDir(suite.InRoot("manifests", "components"))
	require.NoError(t, err)
	assert.Len(t, covered, len(all), "every component must be tested")
}

func TestShipComponentsThatDoNotComposeFailTheBuild(t *testing.T) {
	path, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	const classic, last = "classic does not go with", "after the other components"
	for components, want := range map[string]string{
		"classic bridges": classic, "bridges classic": classic, "classic httproutes": classic, "gateway-routes classic": classic,
		"namespaces bridges NAMESPACE=a": last, "generated-routes httproutes": last, "namespaced httproutes": last,
		"bridges schedule": "schedule does not go with", "schedule bridges": "schedule does not go with",
	} {
		build := exec.CommandContext(t.Context(), path, "kustomize", suite.OverlayOf(t, stack.Root(), strings.Fields(components)...))
		assert.Contains(t, suite.Start(t, build).Wait(1).Stderr.String(), want, components)
	}
}

func TestShipThePoliciesFollowThePrefixInTheConfigMap(t *testing.T) {
	path, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	everything := stack.Policies(route.CEL)
	everything.Bridges, everything.GatewayRoutes = true, []route.Kind{route.HTTPRoute}
	for components, options := range map[string]policy.Options{
		"": stack.Policies(route.CEL), "classic": stack.Policies(route.Classic), "bridges httproutes": everything,
	} {
		overlay := suite.OverlayOf(t, stack.Root(), strings.Fields(components+" ANNOTATION_PREFIX=acme.com")...)
		rendered := suite.Output(t, exec.CommandContext(t.Context(), path, "kustomize", overlay))
		assert.NotRegexp(t, `myorg\.io|\$\(INGRESS`, rendered, components)
		options.Prefix = "acme.com"
		printed, err := policy.Render(options)
		require.NoError(t, err)
		built := comparableTexts(t, rendered)
		for name, want := range comparableTexts(t, string(printed)) {
			assert.True(t, want == built[name], "with %q, %s is not the binary's", components, name)
		}
	}
}

var lineBreaks = regexp.MustCompile(`(\\n)+`)

// comparableTexts returns each object as JSON, by kind and name. It leaves out the empty lines
// that Kustomize adds to a folded expression when it writes that again.
func comparableTexts(t *testing.T, manifests string) map[string]string {
	texts := map[string]string{}
	for _, object := range suite.Decode(t, manifests) {
		text, err := object.MarshalJSON()
		require.NoError(t, err)
		texts[object.GetKind()+"/"+object.GetName()] = lineBreaks.ReplaceAllString(string(text), `\n`)
	}
	return texts
}
