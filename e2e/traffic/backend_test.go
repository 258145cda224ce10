//go:build e2e && ship

package traffic

import (
	"fmt"
	"net/netip"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// network is what becomes of a connection to a cluster IP.
type network int

const (
	// kubeProxy passes it to the pod.
	kubeProxy network = iota
	// sidecar accepts it, whatever the pod does.
	sidecar
	// rejecting refuses it, as a NetworkPolicy does on k3s.
	rejecting
	// dropping leaves it with neither an acceptance nor a refusal.
	dropping
)

var (
	starting = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(false)}
	ready    = discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)}
	draining = discoveryv1.EndpointConditions{Ready: new(false), Serving: new(true), Terminating: new(true)}
)

// pods counts the addresses that have been given out.
var pods atomic.Uint32

// backend is a Service with one pod. Traefik sends to the pod's address, and probes go to the cluster IP.
type backend struct {
	ns               suite.Namespace
	name             string
	network          network
	clusterIP, podIP string
	listeners        []func()
}

// newBackend creates the Service. Its pod does not listen yet, and is in no EndpointSlice.
func newBackend(ns suite.Namespace, service *corev1.Service, network network) *backend {
	ns.PutUnready(service)
	podIP := netip.MustParsePrefix(suite.PodIPs).Addr().As4()
	podIP[3] = byte(100 + pods.Add(1))
	b := &backend{ns: ns, name: service.Name, network: network, clusterIP: ns.Service(service.Name).Spec.ClusterIP, podIP: netip.AddrFrom4(podIP).String()}
	if network == sidecar {
		answerOn(ns.T, b.clusterIP+":80", "sidecar")
	}
	if network == dropping {
		dropPackets(ns.T, b.clusterIP)
	}
	return b
}

func dropPackets(t *testing.T, ip string) {
	suite.RequireIsolation(t)
	route := func(verb string) {
		output, err := exec.CommandContext(suite.CleanupContext(t), "ip", "route", verb, "blackhole", ip, "table", "local").CombinedOutput()
		require.NoError(t, err, string(output))
	}
	route("add")
	t.Cleanup(func() { route("delete") })
}

// declare writes the EndpointSlice, which need not tell the truth.
func (b *backend) declare(conditions discoveryv1.EndpointConditions) {
	slice := stack.EndpointSlice(b.name, "r")
	slice.Endpoints[0].Addresses[0] = b.podIP
	slice.Endpoints[0].Conditions = conditions
	require.NoError(b.ns.T, suite.Cluster().SetEndpoints(b.ns.T.Context(), b.ns.Name, slice))
}

// listen has the pod answer with the Service's name.
func (b *backend) listen() {
	b.listeners = append(b.listeners, answerOn(b.ns.T, b.podIP+":80", b.name))
	if b.network == kubeProxy {
		b.listeners = append(b.listeners, answerOn(b.ns.T, b.clusterIP+":80", b.name))
	}
}

// stop ends the pod.
func (b *backend) stop() {
	for _, stop := range b.listeners {
		stop()
	}
}

// tenantLabels are those that KubeVirt's provider gives the Service of an app.
func tenantLabels(app string) string {
	return fmt.Sprintf("%[1]s/cluster-name=prod,%[1]s/tenant-service-namespace=apps,%[1]s/tenant-service-name=%[2]s", "cluster.x-k8s.io", app)
}
