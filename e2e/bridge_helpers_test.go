//go:build e2e

package e2e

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

// withBridges returns a new namespace, in a cluster that has every feature on
// and no bridge left over from another test.
func withBridges(t *testing.T) namespace {
	t.Helper()
	usePolicies(t, stack.AllPolicies())
	allow(t, "bridges")
	run(t, 0, "--bridges")
	return newNamespace(t)
}

// annotate sets options, given as pairs of name and text.
func annotate[R stack.Object](route R, options ...string) R {
	for pair := range slices.Chunk(options, 2) {
		route.GetAnnotations()[stack.Key(pair[0])] = pair[1]
	}
	return route
}

func roundRobin(name string) *networkingv1.Ingress {
	return annotate(stack.Ingress(name, "app="+name), "strategy", "round-robin")
}

func bridgeOf(name string) string { return conformance.BridgeName(name, name+".example.com", "/") }

func (n namespace) consentTo(others string) {
	kubectl(n.t, "annotate", "--overwrite", "namespace", n.name, "myorg.io/allow-backends-from="+others)
}

func (n namespace) service(name string) *corev1.Service {
	n.t.Helper()
	service, err := cluster.Client.CoreV1().Services(n.name).Get(n.t.Context(), name, metav1.GetOptions{})
	require.NoError(n.t, err)
	return service
}

func (n namespace) putService(service *corev1.Service) {
	n.t.Helper()
	_, err := cluster.Client.CoreV1().Services(n.name).Create(n.t.Context(), service, metav1.CreateOptions{})
	require.NoError(n.t, err)
}

func (n namespace) addExternal(name, labels, externalName string) {
	service := stack.Service(name, labels)
	service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: externalName}
	n.putService(service)
}

// addresses returns each Service's cluster IP with port 80.
func (n namespace) addresses(names ...string) (addresses []string) {
	for _, name := range names {
		addresses = append(addresses, n.service(name).Spec.ClusterIP+":80")
	}
	slices.Sort(addresses)
	return addresses
}

// endpoints returns where the bridge of an Ingress leads.
func (n namespace) endpoints(name string) (addresses []string) {
	n.t.Helper()
	list, err := cluster.Client.DiscoveryV1().EndpointSlices(n.name).List(n.t.Context(), metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + bridgeOf(name)})
	require.NoError(n.t, err)
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			addresses = append(addresses, fmt.Sprint(endpoint.Addresses[0], ":", *slice.Ports[0].Port))
		}
	}
	slices.Sort(addresses)
	return addresses
}

func (n namespace) awaitEndpoints(name string, want []string) {
	n.t.Helper()
	eventually(n.t, fmt.Sprint(name, " leading to ", want), func() bool { return slices.Equal(want, n.endpoints(name)) })
}

// bridgeParts counts the Services and EndpointSlices with the bridge label.
func (n namespace) bridgeParts() int {
	return len(strings.Fields(kubectl(n.t, "get", "services,endpointslices", "-n", n.name, "-l", "myorg.io/bridge", "-o", "name")))
}
