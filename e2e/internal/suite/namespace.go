//go:build e2e

package suite

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Namespace is a namespace that is emptied when its test ends.
type Namespace struct {
	T    *testing.T
	Name string
}

// SetUp returns a new namespace, with the default policies in force.
func SetUp(t *testing.T) Namespace {
	t.Helper()
	UsePolicies(t, stack.Policies(route.CEL))
	return NewNamespace(t)
}

// NewNamespace returns a namespace with a random name, and leaves the policies as they are.
func NewNamespace(t *testing.T) Namespace {
	t.Helper()
	return UseNamespace(t, "test-"+strings.ToLower(rand.Text()[:8]))
}

// UseNamespace returns the namespace of that name, and creates it if it is missing.
func UseNamespace(t *testing.T, name string) Namespace {
	t.Helper()
	require.NoError(t, Cluster().EnsureNamespace(t.Context(), name))
	// No controller finishes a namespace's deletion here, and runs see every namespace.
	t.Cleanup(func() {
		ctx := CleanupContext(t)
		for _, kind := range route.AllKinds() {
			routes := Cluster().Dynamic.Resource(kind.Resource()).Namespace(name)
			err := routes.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
			if !apierrors.IsNotFound(err) {
				require.NoError(t, err)
			}
		}
	})
	return Namespace{T: t, Name: name}
}

// AddService creates a ready Service with labels such as "app=web,track=stable".
func (n Namespace) AddService(name, labels string) {
	n.T.Helper()
	n.PutService(stack.Service(name, labels))
}

// PutService creates the Service, with an EndpointSlice of the same name that makes it ready.
func (n Namespace) PutService(service *corev1.Service) {
	n.T.Helper()
	require.NoError(n.T, Cluster().CreateService(n.T.Context(), n.Name, service))
}

// AddUnready is AddService without the EndpointSlice.
func (n Namespace) AddUnready(name, labels string) {
	n.T.Helper()
	n.PutUnready(stack.Service(name, labels))
}

// PutUnready is PutService without the EndpointSlice.
func (n Namespace) PutUnready(service *corev1.Service) {
	n.T.Helper()
	_, err := Cluster().Client.CoreV1().Services(n.Name).Create(n.T.Context(), service, metav1.CreateOptions{})
	require.NoError(n.T, err)
}

// DeleteService deletes a Service that must exist, and its EndpointSlice.
func (n Namespace) DeleteService(name string) {
	n.T.Helper()
	require.NoError(n.T, Cluster().DeleteService(n.T.Context(), n.Name, name))
}

// ReplaceService deletes one Service, and then creates another.
func (n Namespace) ReplaceService(from, to, labels string) {
	n.T.Helper()
	n.DeleteService(from)
	n.AddService(to, labels)
}

// PatchService sends a merge patch.
func PatchService(ctx context.Context, namespace, name, patch string) error {
	_, err := Cluster().Client.CoreV1().Services(namespace).Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// PlainIngress names a Service, and has no annotation.
func PlainIngress(name, service string) *networkingv1.Ingress {
	ingress := stack.Ingress(name, "")
	ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", service)
	return ingress
}

// SetEndpoints writes a Service's EndpointSlice. It takes a letter for each endpoint, as stack.EndpointSlice does.
func (n Namespace) SetEndpoints(service, endpoints string) {
	n.T.Helper()
	require.NoError(n.T, Cluster().SetEndpoints(n.T.Context(), n.Name, stack.EndpointSlice(service, endpoints)))
}

// TryCreate creates an Ingress, or returns the refusal.
func (n Namespace) TryCreate(ingress *networkingv1.Ingress) (*networkingv1.Ingress, error) {
	return Cluster().Client.NetworkingV1().Ingresses(n.Name).Create(n.T.Context(), ingress, metav1.CreateOptions{})
}

// Create requires that the Ingress is admitted, and returns it as stored.
func (n Namespace) Create(ingress *networkingv1.Ingress) *networkingv1.Ingress {
	n.T.Helper()
	created, err := n.TryCreate(ingress)
	require.NoError(n.T, err)
	return created
}

// AddStale leaves an Ingress that names NAME-old, while NAME-new matches it.
func (n Namespace) AddStale(name string) {
	n.T.Helper()
	n.AddService(name+"-old", "app="+name)
	n.Create(stack.Ingress(name, "app="+name))
	n.ReplaceService(name+"-old", name+"-new", "app="+name)
}

// TryPatch sends a merge patch for an Ingress, and returns the result or the refusal.
func (n Namespace) TryPatch(name, patch string) (*networkingv1.Ingress, error) {
	return Cluster().Client.NetworkingV1().Ingresses(n.Name).Patch(n.T.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
}

// Patch requires that TryPatch succeeds.
func (n Namespace) Patch(name, patch string) *networkingv1.Ingress {
	n.T.Helper()
	patched, err := n.TryPatch(name, patch)
	require.NoError(n.T, err)
	return patched
}

// Get returns a stored Ingress.
func (n Namespace) Get(name string) *networkingv1.Ingress {
	n.T.Helper()
	ingress, err := Cluster().Client.NetworkingV1().Ingresses(n.Name).Get(n.T.Context(), name, metav1.GetOptions{})
	require.NoError(n.T, err)
	return ingress
}

// Backend returns the Service that a stored Ingress names.
func (n Namespace) Backend(name string) string {
	n.T.Helper()
	return stack.Backend(n.Get(name))
}
