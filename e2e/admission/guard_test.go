//go:build e2e

package admission

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// A write under the manager of direct writes passes Kyverno unchanged, as every write does while that starts.
func TestTheGuardCoversARenameAndHidesNoRefusal(t *testing.T) {
	for _, flavor := range suite.Flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			options := stack.Policies(flavor)
			options.PlaceholderGuard = true
			suite.UsePolicies(t, options)
			ns := suite.NewNamespace(t)
			ns.AddService("web-1", "app=web")
			inGit := func(name, host string, annotations ...string) *networkingv1.Ingress {
				ingress := suite.Annotate(stack.Ingress(name, "app=web"), annotations...)
				ingress.Namespace = ns.Name
				ingress.Spec.Rules[0].Host = host
				return ingress
			}
			put := func(manager string, ingress *networkingv1.Ingress) (stack.Object, error) {
				reply, _, err := suite.Cluster().SendAs(t.Context(), manager, http.MethodPut, ingress, true)
				return reply, err
			}
			ns.Create(inGit("web", "old.test"))
			ns.Create(inGit("patient", "old.test", "on-no-match", "wait"))

			require.NoError(t, stack.Await(t.Context(), func(context.Context) error {
				if _, err := put(route.DirectManager, inGit("web", "new.test")); err == nil {
					return assert.AnError
				}
				return nil
			}))
			_, err := put(route.DirectManager, inGit("web", "new.test"))
			assert.ErrorContains(t, err, "which nothing has rewritten")

			renamed, err := put("git", inGit("web", "new.test"))
			require.NoError(t, err)
			assert.Equal(t, []string{"web-1"}, conformance.Backends(renamed))

			_, err = put("git", inGit("web", "old.test", "strategy-path-3", "first"))
			assert.ErrorContains(t, err, "path-3 is not a slot")

			ns.DeleteService("web-1")
			_, err = put("git", inGit("web", "new.test"))
			assert.ErrorContains(t, err, "matches no Service")

			waiting, err := put("git", inGit("patient", "new.test", "on-no-match", "wait"))
			require.NoError(t, err)
			assert.Equal(t, []string{route.Placeholder}, conformance.Backends(waiting))
		})
	}
}
