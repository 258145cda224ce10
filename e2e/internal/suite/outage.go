//go:build e2e

package suite

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// RemoveWebhooks does for a killed Kyverno what that does itself when it is scaled to zero. A restart brings them back.
func RemoveWebhooks(t *testing.T) {
	api := Cluster().Client.AdmissionregistrationV1()
	ofKyverno := metav1.ListOptions{LabelSelector: "webhook.kyverno.io/managed-by=kyverno"}
	require.NoError(t, api.MutatingWebhookConfigurations().DeleteCollection(t.Context(), metav1.DeleteOptions{}, ofKyverno))
	require.NoError(t, api.ValidatingWebhookConfigurations().DeleteCollection(t.Context(), metav1.DeleteOptions{}, ofKyverno))
	Eventually(t, "a route pass without Kyverno", func() bool {
		_, err := Cluster().Client.NetworkingV1().Ingresses(stack.ProbeNamespace).Create(t.Context(), stack.Ingress("probe", "probe=true"), DryCreate)
		return err == nil
	})
}

// IsDirectWrite matches a write that does not go to Kyverno.
func IsDirectWrite(r *http.Request) bool {
	return r.URL.Query().Get("fieldManager") == route.DirectManager
}

// RoutePatches counts the binary's patches of routes since it started, dry runs included, by whether they go to Kyverno.
func (e *Execution) RoutePatches() (toKyverno, direct int) {
	e.T.Helper()
	requests, err := e.Requests()
	require.NoError(e.T, err)
	for _, request := range requests {
		isRoute := slices.ContainsFunc(route.AllKinds(), func(kind route.Kind) bool { return kind.Resource().Resource == request.ObjectRef.Resource })
		switch {
		case request.Verb != "patch", !isRoute:
		case strings.Contains(request.RequestURI, "fieldManager="+route.DirectManager):
			direct++
		default:
			toKyverno++
		}
	}
	return toKyverno, direct
}

// Freeze has another admission policy deny updates of an Ingress, until the
// returned function is called.
func Freeze(n Namespace, name string) (thaw func()) {
	frozen := fmt.Sprintf(`
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata: {name: freeze}
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [UPDATE]}]
  matchConditions: [{name: one, expression: "object.metadata.name == '%s'"}]
  validations: [{expression: "false", message: change freeze}]`, name)
	ctx := CleanupContext(n.T)
	await := func(denied bool) {
		require.NoError(n.T, stack.Await(ctx, func(ctx context.Context) error {
			_, err := Cluster().Client.NetworkingV1().Ingresses(n.Name).Patch(ctx, name, types.MergePatchType, []byte("{}"), metav1.PatchOptions{DryRun: DryCreate.DryRun})
			if (err != nil) != denied {
				return errors.Join(errors.New("the freeze has not changed yet"), err)
			}
			return nil
		}))
	}
	require.NoError(n.T, Cluster().Apply(ctx, []byte(frozen)))
	thaw = func() {
		require.NoError(n.T, Cluster().Delete(ctx, []byte(frozen)))
		await(false)
	}
	n.T.Cleanup(thaw)
	await(true)
	return thaw
}
