//go:build e2e && ship

package traffic

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestShipTraffic(t *testing.T) {
	suite.WithBridges(t)
	suite.Allow(t, "httproutes")
	ns := suite.UseNamespace(t, "team-a")
	startTraefikForEveryKind(t, ns)
	repair := func(t *testing.T) { suite.Run(t, 0, "--bridges", "--httproutes") }
	example := func(t *testing.T, name string, services ...string) {
		suite.Apply(t, strings.ReplaceAll(suite.ReadFile(t, suite.InRoot("manifests", "examples", name)), "\nmetadata:\n", "\nmetadata:\n  namespace: team-a\n"))
		for _, service := range services {
			serve(ns, t, service)
		}
		repair(t)
	}

	t.Run("a replaced Service is reached after a run", func(t *testing.T) {
		ns.AddService("web-1", "app=web")
		stop := serve(ns, t, "web-1")
		ns.Create(stack.Ingress("web", "app=web"))
		suite.AwaitAnswer(t, "web", "web-1")
		stop()
		ns.ReplaceService("web-1", "web-2", "app=web")
		serve(ns, t, "web-2")
		suite.AwaitAnswer(t, "web", "404")
		repair(t)
		suite.AwaitAnswer(t, "web", "web-2")
	})
	t.Run("round-robin", func(t *testing.T) {
		example(t, "bridges/round-robin.yaml", "api-a", "api-b", "api-c")
		requireShares(t, "api", map[string]float64{"api-a": 33.3, "api-b": 33.3, "api-c": 33.3})
	})
	t.Run("weighted", func(t *testing.T) {
		example(t, "httproutes/weighted.yaml", "store-5d8f", "store-91c3")
		requireShares(t, "store", map[string]float64{"store-5d8f": 90, "store-91c3": 10})
		ns.AddService("store-new", "app=store,track=stable")
		serve(ns, t, "store-new")
		repair(t)
		requireShares(t, "store", map[string]float64{"store-5d8f": 45, "store-new": 45, "store-91c3": 10})
	})
	t.Run("a controller's own canary annotations", func(t *testing.T) {
		example(t, "canary.yaml", "cart-5d8f", "cart-91c3")
		requireShares(t, "cart", map[string]float64{"cart-5d8f": 90, "cart-91c3": 10})
	})
	t.Run("another namespace, until consent is withdrawn", func(t *testing.T) {
		suite.Kubectl(t, "apply", "-f", suite.InRoot("manifests", "examples", "bridges", "other-namespace.yaml"))
		platform := suite.Namespace{T: t, Name: "platform"}
		serve(platform, t, "login-7be4")
		repair(t)
		suite.AwaitAnswer(t, "login", "login-7be4")
		platform.ConsentTo("team-b")
		repair(t)
		suite.AwaitAnswer(t, "login", "404")
	})
	t.Run("an HTTPRoute into another namespace needs a ReferenceGrant too", func(t *testing.T) {
		other := suite.NewNamespace(t)
		other.ConsentTo(ns.Name)
		other.AddService("far", "app=far")
		serve(other, t, "far")
		route := suite.Annotate(stack.HTTPRoute("far", "app=far"), "namespace", other.Name)
		route.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "traefik"}}
		ns.CreateRoute(route)
		suite.AwaitAnswer(t, "far", "500")
		suite.Apply(t, `
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: team-a, namespace: `+other.Name+`}
spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: team-a}], to: [{group: "", kind: Service}]}`)
		suite.AwaitAnswer(t, "far", "far")
	})
	t.Run("Consul's Services get their port from a bridge", func(t *testing.T) {
		for _, name := range []string{"billing-v2", "search"} {
			ns.AddExternal(name, "consul=true", "localhost")
		}
		answerOn(t, "127.0.0.1:80", "billing")
		ns.Create(suite.Annotate(stack.Ingress("billing", "consul=true"), "match-name", "billing-*", "strategy", "round-robin"))
		repair(t)
		suite.AwaitAnswer(t, "billing", "billing")
	})
	t.Run("rollouts", func(t *testing.T) { testRollouts(t, ns) })
	t.Run("Gateway kinds", func(t *testing.T) { testGatewayKinds(t, ns) })
}

const traefikTLS, traefikTCP = "127.0.0.1:8443", "127.0.0.1:9000"

// startTraefikForEveryKind has it follow changes sooner than it does by default.
func startTraefikForEveryKind(t *testing.T, ns suite.Namespace) {
	suite.Apply(t, `
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: traefik}, spec: {controller: traefik.io/ingress-controller}}
---
{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}
---
{apiVersion: gateway.networking.k8s.io/v1, kind: GatewayClass, metadata: {name: traefik}, spec: {controllerName: traefik.io/gateway-controller}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: traefik, namespace: `+ns.Name+`}
spec: {gatewayClassName: traefik, listeners: [
  {name: web, protocol: HTTP, port: 8000}, {name: tls, protocol: TLS, port: 8443, tls: {mode: Passthrough}}, {name: tcp, protocol: TCP, port: 9000}]}`)
	// Traefik 3.7 reads TCPRoutes at that version.
	require.NoError(t, suite.Cluster().ServeAlphaVersion(t.Context(), route.TCPRoute, true))
	suite.StartTraefik(t, "--providers.providersthrottleduration=100ms",
		"--entrypoints.tls.address="+traefikTLS, "--entrypoints.tcp.address="+traefikTCP, "--providers.kubernetesgateway.experimentalchannel",
		"--providers.kubernetesingress.allowexternalnameservices", "--providers.kubernetesgateway", "--providers.kubernetesingressnginx")
}

// serve stands in for a Service's pod and for kube-proxy: it answers with the
// Service's name, on its cluster IP, which is also its one endpoint. It stops
// with t, because a deleted Service's IP is handed out again.
func serve(n suite.Namespace, t *testing.T, name string) (stop func()) {
	declarePod(n, t, name, true, true)
	return answerOn(t, n.Service(name).Spec.ClusterIP+":80", name)
}

// declarePod gives a Service its cluster IP as its one endpoint. One that serves and is not ready is draining.
func declarePod(n suite.Namespace, t *testing.T, name string, ready, serving bool) {
	slice := stack.EndpointSlice(name, "r")
	slice.Endpoints[0].Addresses[0] = n.Service(name).Spec.ClusterIP
	slice.Endpoints[0].Conditions = discoveryv1.EndpointConditions{Ready: &ready, Serving: &serving, Terminating: new(serving && !ready)}
	require.NoError(t, suite.Cluster().SetEndpoints(t.Context(), n.Name, slice))
	t.Cleanup(func() {
		_ = suite.Cluster().Client.DiscoveryV1().EndpointSlices(n.Name).Delete(suite.CleanupContext(t), name, metav1.DeleteOptions{})
	})
}

func answerOn(t *testing.T, address, text string) (stop func()) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	require.NoError(t, err)
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })}
	go func() { _ = server.Serve(listener) }()
	stop = func() { _ = server.Close() }
	t.Cleanup(stop)
	return stop
}

// requireShares sends 1,000 requests once every Service has answered, and wants
// each one's percentage within 5 points.
func requireShares(t *testing.T, host string, want map[string]float64) {
	t.Helper()
	for name := range want {
		suite.AwaitAnswer(t, host, name)
	}
	got := map[string]float64{}
	for range 1000 {
		got[suite.Ask(t.Context(), host)]++
	}
	for name := range got {
		got[name] /= 10
	}
	t.Logf("percent of 1,000 requests: %v", got)
	assert.InDeltaMapValues(t, want, got, 5)
}

func TestShipGarbageCollectorRemovesTheBridgeOfADeletedIngress(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("a", "app=web")
	ns.Create(suite.RoundRobin("web"))
	suite.Run(t, 0, "--bridges")
	collector, err := suite.Cluster().StartControllers(t.Context(), "garbage-collector-controller")
	require.NoError(t, err)
	defer collector.Kill()
	require.Equal(t, 2, ns.BridgeParts())
	suite.Kubectl(t, "delete", "-n", ns.Name, "ingress/web")
	suite.Eventually(t, "the bridge gone without a run", func() bool { return ns.BridgeParts() == 0 })
}
