//go:build e2e

package suite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// WithBridges returns a new namespace, in a cluster that has every feature on
// and no bridge left over from another test.
func WithBridges(t *testing.T) Namespace {
	t.Helper()
	UsePolicies(t, stack.AllPolicies())
	Allow(t, "bridges")
	Run(t, 0, "--bridges")
	return NewNamespace(t)
}

// Annotate sets options, given as pairs of name and text.
func Annotate[R stack.Object](route R, options ...string) R {
	for pair := range slices.Chunk(options, 2) {
		route.GetAnnotations()[stack.Key(pair[0])] = pair[1]
	}
	return route
}

// RoundRobin returns an Ingress that is spread over the Services labelled app=NAME.
func RoundRobin(name string) *networkingv1.Ingress {
	return Annotate(stack.Ingress(name, "app="+name), "strategy", "round-robin")
}

// BridgeOf returns the name of the bridge of an Ingress that stack.Ingress made.
func BridgeOf(name string) string { return conformance.BridgeName(name, name+".example.com", "/") }

// ConsentTo lets routes in the other namespaces use the Services here.
func (n Namespace) ConsentTo(others string) {
	Kubectl(n.T, "annotate", "--overwrite", "namespace", n.Name, "myorg.io/allow-backends-from="+others)
}

// Service returns a stored Service.
func (n Namespace) Service(name string) *corev1.Service {
	n.T.Helper()
	service, err := Cluster().Client.CoreV1().Services(n.Name).Get(n.T.Context(), name, metav1.GetOptions{})
	require.NoError(n.T, err)
	return service
}

// AddExternal creates an ExternalName Service.
func (n Namespace) AddExternal(name, labels, externalName string) {
	service := stack.Service(name, labels)
	service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: externalName}
	n.PutService(service)
}

// Addresses returns each Service's cluster IP with port 80.
func (n Namespace) Addresses(names ...string) (addresses []string) {
	for _, name := range names {
		addresses = append(addresses, n.Service(name).Spec.ClusterIP+":80")
	}
	slices.Sort(addresses)
	return addresses
}

// Endpoints returns where the bridge of an Ingress leads.
func (n Namespace) Endpoints(name string) (addresses []string) {
	n.T.Helper()
	list, err := Cluster().Client.DiscoveryV1().EndpointSlices(n.Name).List(n.T.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + BridgeOf(name)})
	require.NoError(n.T, err)
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			addresses = append(addresses, fmt.Sprint(endpoint.Addresses[0], ":", *slice.Ports[0].Port))
		}
	}
	slices.Sort(addresses)
	return addresses
}

// AwaitEndpoints waits until the bridge of an Ingress leads to these addresses.
func (n Namespace) AwaitEndpoints(name string, want []string) {
	n.T.Helper()
	Eventually(n.T, fmt.Sprint(name, " leading to ", want), func() bool { return slices.Equal(want, n.Endpoints(name)) })
}

// BridgeParts counts the Services and EndpointSlices with the bridge label.
func (n Namespace) BridgeParts() int {
	names := Kubectl(n.T, "get", "services,endpointslices", "-n", n.Name, "-l", "myorg.io/bridge", "-o", "name")
	return len(strings.Fields(names))
}
