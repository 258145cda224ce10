//go:build e2e

package suite

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// WithHTTPRoutes returns a new namespace, in a cluster where the binary may repair HTTPRoutes.
func WithHTTPRoutes(t *testing.T) Namespace {
	t.Helper()
	UsePolicies(t, stack.AllPolicies())
	Allow(t, "httproutes")
	return NewNamespace(t)
}

// CreateRoute requires that the HTTPRoute is admitted.
func (n Namespace) CreateRoute(route *gatewayv1.HTTPRoute) {
	n.T.Helper()
	route.Namespace = n.Name
	_, _, err := Cluster().Send(n.T.Context(), http.MethodPost, route, false)
	require.NoError(n.T, err)
}

// Refs returns the references of an HTTPRoute's first rule.
func (n Namespace) Refs(name string) string {
	n.T.Helper()
	route := stack.HTTPRoute(name, "")
	route.Namespace = n.Name
	stored, _, err := Cluster().Send(n.T.Context(), http.MethodGet, route, false)
	require.NoError(n.T, err)
	return conformance.Backends(stored)[0]
}

// Events returns the Events here that have the reason.
func (n Namespace) Events(reason string) []corev1.Event {
	n.T.Helper()
	events, err := Cluster().Client.CoreV1().Events(n.Name).List(n.T.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
	require.NoError(n.T, err)
	return events.Items
}

// AddUnresolved leaves an Ingress whose Service is gone.
func (n Namespace) AddUnresolved(name string) {
	n.T.Helper()
	n.AddStale(name)
	n.DeleteService(name + "-new")
}
