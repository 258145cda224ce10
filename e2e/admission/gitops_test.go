//go:build e2e

package admission

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestOnlyTheDryRunsOfGitOpsControllersPassOverNoMatch(t *testing.T) {
	for _, flavor := range suite.Flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			options := stack.Policies(flavor)
			options.PlaceholderGuard = true
			suite.UsePolicies(t, options)
			ns := suite.NewNamespace(t)
			ns.AddService("web-1", "app=web")
			before := ns.Create(stack.Ingress("web", "app=web"))
			apply := func(r stack.Object, manager string, dryRun ...string) error {
				body, err := json.Marshal(r)
				require.NoError(t, err)
				_, err = suite.Cluster().Dynamic.Resource(route.Ingress.Resource()).Namespace(ns.Name).Patch(t.Context(), r.GetName(),
					types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: manager, DryRun: dryRun, Force: new(true)})
				return err
			}
			withPath := suite.Annotate(stack.Ingress("web", "app=web"), "match-labels-path-1", "app=api")
			paths := &withPath.Spec.Rules[0].HTTP.Paths
			*paths = append(*paths, stack.Path("/api", "placeholder"))

			for name, route := range map[string]stack.Object{
				"a new route": stack.Ingress("api", "app=api"), "a new path": withPath, "a new selector": stack.Ingress("web", "app=api"),
			} {
				for _, manager := range []string{"kustomize-controller", "flux-operator", "argocd-controller"} {
					assert.NoError(t, apply(route, manager, metav1.DryRunAll), name)
					assert.Error(t, apply(route, manager), name)
				}
				assert.Error(t, apply(route, "kubectl", metav1.DryRunAll), name)
			}
			assert.ErrorContains(t, apply(stack.Ingress("web", "app: web"), "argocd-controller", metav1.DryRunAll), "backend-match-labels")
			assert.Equal(t, before, ns.Get("web"))
		})
	}
}
