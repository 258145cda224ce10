//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector"
)

var (
	dryCreate = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	dryUpdate = metav1.UpdateOptions{DryRun: dryCreate.DryRun}
)

// installed describes the policies in force. A test that changes them by other
// means than usePolicies empties it.
var installed string

// usePolicies puts exactly these policies in force, which may be none.
func usePolicies(t *testing.T, options ...policy.Options) {
	t.Helper()
	if want := fmt.Sprintf("%+v", options); installed != want {
		installed = ""
		require.NoError(t, cluster.UsePolicies(t.Context(), options...))
		installed = want
	}
}

// namespace is a namespace that is emptied when its test ends.
type namespace struct {
	t    *testing.T
	name string
}

// setUp returns a new namespace, with the default policies in force.
func setUp(t *testing.T) namespace {
	t.Helper()
	usePolicies(t, stack.Policies(selector.CEL))
	return newNamespace(t)
}

func newNamespace(t *testing.T) namespace {
	t.Helper()
	return useNamespace(t, "test-"+strings.ToLower(rand.Text()[:8]))
}

func useNamespace(t *testing.T, name string) namespace {
	t.Helper()
	require.NoError(t, cluster.EnsureNamespace(t.Context(), name))
	// No controller finishes a namespace's deletion here, and runs see every namespace.
	t.Cleanup(func() {
		ctx := cleanupContext(t)
		for _, kind := range selector.AllKinds() {
			if err := cluster.Dynamic.Resource(kind.Resource()).Namespace(name).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}); !apierrors.IsNotFound(err) {
				require.NoError(t, err)
			}
		}
	})
	return namespace{t, name}
}

func (n namespace) addService(name, labels string) {
	n.t.Helper()
	_, err := cluster.Client.CoreV1().Services(n.name).Create(n.t.Context(), stack.Service(name, labels), metav1.CreateOptions{})
	require.NoError(n.t, err)
}

func (n namespace) deleteService(name string) {
	n.t.Helper()
	require.NoError(n.t, cluster.Client.CoreV1().Services(n.name).Delete(n.t.Context(), name, metav1.DeleteOptions{}))
}

func (n namespace) replaceService(from, to, labels string) {
	n.t.Helper()
	n.deleteService(from)
	n.addService(to, labels)
}

func patchService(ctx context.Context, namespace, name, patch string) error {
	_, err := cluster.Client.CoreV1().Services(namespace).Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// plainIngress names a Service, and has no annotation.
func plainIngress(name, service string) *networkingv1.Ingress {
	ingress := stack.Ingress(name, "")
	ingress.Spec.Rules[0].HTTP.Paths[0] = stack.Path("/", service)
	return ingress
}

// setEndpoints takes a letter for each, as stack.EndpointSlice does.
func (n namespace) setEndpoints(service, endpoints string) {
	n.t.Helper()
	require.NoError(n.t, cluster.SetEndpoints(n.t.Context(), n.name, stack.EndpointSlice(service, endpoints)))
}

func (n namespace) tryCreate(ingress *networkingv1.Ingress) (*networkingv1.Ingress, error) {
	return cluster.Client.NetworkingV1().Ingresses(n.name).Create(n.t.Context(), ingress, metav1.CreateOptions{})
}

func (n namespace) create(ingress *networkingv1.Ingress) *networkingv1.Ingress {
	n.t.Helper()
	created, err := n.tryCreate(ingress)
	require.NoError(n.t, err)
	return created
}

// addStale leaves an Ingress that names NAME-old, while NAME-new matches it.
func (n namespace) addStale(name string) {
	n.t.Helper()
	n.addService(name+"-old", "app="+name)
	n.create(stack.Ingress(name, "app="+name))
	n.replaceService(name+"-old", name+"-new", "app="+name)
}

func (n namespace) tryPatch(name, patch string) (*networkingv1.Ingress, error) {
	return cluster.Client.NetworkingV1().Ingresses(n.name).Patch(n.t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
}

func (n namespace) patch(name, patch string) *networkingv1.Ingress {
	n.t.Helper()
	patched, err := n.tryPatch(name, patch)
	require.NoError(n.t, err)
	return patched
}

func (n namespace) get(name string) *networkingv1.Ingress {
	n.t.Helper()
	ingress, err := cluster.Client.NetworkingV1().Ingresses(n.name).Get(n.t.Context(), name, metav1.GetOptions{})
	require.NoError(n.t, err)
	return ingress
}

func (n namespace) backend(name string) string {
	n.t.Helper()
	return stack.Backend(n.get(name))
}

// apply applies YAML documents, and deletes them when the test ends.
func apply(t *testing.T, documents string) {
	t.Helper()
	t.Cleanup(func() { require.NoError(t, cluster.Delete(cleanupContext(t), []byte(documents))) })
	require.NoError(t, cluster.Apply(t.Context(), []byte(documents)))
}

// eventually waits until the condition holds.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	require.NoError(t, stack.Await(t.Context(), func(context.Context) error {
		if !condition() {
			return fmt.Errorf("never saw %s", what)
		}
		return nil
	}))
}

type recording = func() ([]stack.Request, error)

// lookups returns the URIs of the Service lists that Kyverno made.
func lookups(t *testing.T, recorded recording) []string {
	t.Helper()
	requests, err := recorded()
	require.NoError(t, err)
	var uris []string
	for _, request := range requests {
		if request.User.Username == stack.KyvernoUser && request.ObjectRef.Resource == "services" {
			uris = append(uris, request.RequestURI)
		}
	}
	return uris
}

// cleanupContext outlives the test's own context, which ends before clean-up.
func cleanupContext(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }
