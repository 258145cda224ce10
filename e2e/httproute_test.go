//go:build e2e

package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

func withHTTPRoutes(t *testing.T) namespace {
	t.Helper()
	usePolicies(t, stack.AllPolicies())
	allow(t, "httproutes")
	return newNamespace(t)
}

func (n namespace) createRoute(route *gatewayv1.HTTPRoute) {
	n.t.Helper()
	route.Namespace = n.name
	_, _, err := cluster.Send(n.t.Context(), http.MethodPost, route, false)
	require.NoError(n.t, err)
}

// refs returns the references of an HTTPRoute's first rule.
func (n namespace) refs(name string) string {
	n.t.Helper()
	route := stack.HTTPRoute(name, "")
	route.Namespace = n.name
	stored, _, err := cluster.Send(n.t.Context(), http.MethodGet, route, false)
	require.NoError(n.t, err)
	return conformance.Backends(stored)[0]
}

func TestWriteThroughV1beta1IsResolved(t *testing.T) {
	ns := withHTTPRoutes(t)
	ns.addService("web-1", "app=web")
	kubectl(t, "apply", "-n", ns.name, "-f", writeFile(t, "route.yaml", `
apiVersion: gateway.networking.k8s.io/v1beta1
kind: HTTPRoute
metadata: {name: web, annotations: {myorg.io/backend-match-labels: app=web}}
spec: {rules: [{backendRefs: [{name: placeholder, port: 80}]}]}`))
	assert.Equal(t, "web-1", ns.refs("web"))
}

func TestHTTPRouteSharesTheRunWithIngresses(t *testing.T) {
	ns := withHTTPRoutes(t)
	ns.addService("canary", "app=web,track=canary")
	ns.addService("stable-1", "app=web,track=stable")
	ns.createRoute(annotate(stack.HTTPRoute("web", "app=web"), "strategy", "weighted", "weights", "track=stable:90, track=canary:10"))
	ns.create(stack.Ingress("web", "track=stable"))
	ns.createRoute(stack.HTTPRoute("dead", "track=canary"))
	ns.replaceService("stable-1", "stable-2", "app=web,track=stable")
	ns.replaceService("canary", "stable-3", "app=web,track=stable")

	assert.Len(t, run(t, 0, "--dry-run").Results, 1, "HTTPRoutes are off by default")
	assert.Equal(t, 2, run(t, 0, "--httproutes", "--dry-run").Summary["stale"])
	result := run(t, 0, pushFlags(t, "--httproutes")...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": 2, "unresolved": 1})
	assert.EqualValues(t, "HTTPRoute", result.Results[1].Kind)
	assert.Equal(t, "rule-0: canary:10,stable-1:90 -> stable-2:45,stable-3:45", result.Results[1].Reason)
	assert.Equal(t, "stable-2:45,stable-3:45", ns.refs("web"))
	assert.Len(t, lookups(t, result.requests), 2, "one for each stamp")
	assert.Subset(t, pushed(t), map[string]float64{"dangling_backends": 1})
	assert.Contains(t, strings.Join(slices.Collect(maps.Keys(pushed(t))), " "), `kind="HTTPRoute"`)
	assert.Equal(t, "gateway.networking.k8s.io/v1", ns.events("BackendUnresolved")[0].InvolvedObject.APIVersion)
	assert.Equal(t, []string{"patch events"}, run(t, 0, "--httproutes").writes())

	explained := subcommand(t, 0, "explain", ns.name+"/web", "--kind=httproute", "--kubeconfig", cluster.Kubeconfig)
	assert.Contains(t, explained, "stable-3 gets weight 45 by track=stable")

	ns.deleteService("stable-2")
	usePolicies(t, stack.Policies("cel"))
	assert.Subset(t, run(t, 1, "--httproutes").Summary, map[string]int{"repaired": 1, "not-mutated": 1})
}

func TestHTTPRoutesNeedOnlyRolesUntilTheyLookElsewhere(t *testing.T) {
	ns := withHTTPRoutes(t)
	ns.addService("a", "app=web")
	ns.createRoute(stack.HTTPRoute("web", "app=web"))
	ns.replaceService("a", "b", "app=web")
	requests, err := run(t, 0, "--httproutes", "--strict", "-n", ns.name).requests()
	require.NoError(t, err)
	for _, request := range requests {
		if strings.HasSuffix(request.User.Username, ":ingress-reconciler") {
			assert.Equal(t, ns.name, request.ObjectRef.Namespace, request.RequestURI)
		}
	}
	assert.Equal(t, "b", ns.refs("web"))
}

func TestWatchFollowsAnHTTPRouteIntoAnotherNamespace(t *testing.T) {
	ns, other := withHTTPRoutes(t), newNamespace(t)
	other.consentTo(ns.name)
	other.addService("a", "app=web")
	ns.createRoute(annotate(stack.HTTPRoute("web", "app=web"), "namespace", other.name))
	w := watch(t, reconciler, "--httproutes")
	other.replaceService("a", "b", "app=web")
	eventually(t, "the repair", func() bool { return ns.refs("web") == other.name+"/b" })

	// Without consent, a Service that exists counts as missing like any other.
	other.consentTo("")
	w.awaitOutcome("unresolved", 1)
	assert.EqualValues(t, 1, scrape(t, http.DefaultClient, w.url, "")["dangling_backends"])
	other.replaceService("b", "secret", "app=web")
	assert.NotContains(t, w.stop().stdout.String(), "secret")
}

func TestClusterWithoutTheCRDsGetsAClearMessage(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	allow(t, "httproutes")
	require.NoError(t, cluster.RemoveCRD(t.Context(), "HTTPRoute"))
	const message = "install the Gateway API CRDs"
	result := run(t, 1, "--httproutes", "-n", ns.name, "-n", "default")
	assert.Equal(t, 1, strings.Count(result.stderr.String(), message))
	assert.Equal(t, map[string]string{"web": "repaired"}, result.outcomes())
	assert.Contains(t, examine(t, 1, "--httproutes")["HTTPRoute admission"], message)
	assert.Contains(t, subcommand(t, 1, "explain", "default/web", "--kind=httproute", "--kubeconfig", cluster.Kubeconfig), message)
}

func TestDoctorCoversTheFeatures(t *testing.T) {
	options := stack.AllPolicies()
	options.Cached = []string{"default"}
	usePolicies(t, options)
	all := []string{"--bridges", "--httproutes"}
	eventually(t, "a healthy installation", func() bool {
		return reconciler.Command(t.Context(), append([]string{"doctor", "--kubeconfig", cluster.Kubeconfig}, all...)...).Run() == nil
	})
	checks := examine(t, 0, all...)
	assert.Contains(t, checks["HTTPRoute admission"], "ok: ")
	assert.Contains(t, checks["cached lookups"], "ok: ")
	assert.Contains(t, examine(t, 1)["policies"], "has --bridges=true, and this binary --bridges=false")

	own := append([]string{"--kubeconfig", reconciler.Kubeconfig}, all...)
	for _, missing := range []string{"patch httproutes", "delete services", "create endpointslices", "list namespaces"} {
		assert.Contains(t, examine(t, 1, own...)["permissions"], missing)
	}
	allow(t, "bridges")
	allow(t, "httproutes")
	ns := newNamespace(t)
	ns.addService("a", "app=web")
	ns.createRoute(stack.HTTPRoute("web", "app=web"))
	checks = examine(t, 0, append(own, "--watch")...)
	assert.Contains(t, checks["permissions"], "ok: ")
	assert.Contains(t, checks["HTTPRoute admission"], "ok: in namespace "+ns.name)

	installed = ""
	kubectl(t, "delete", "globalcontextentry/ingress-reconciler-default", "mutatingpolicy/ingress-reconciler-httproute-resolve")
	checks = examine(t, 1, all...)
	assert.Contains(t, checks["policies"], "ingress-reconciler-httproute-resolve is not installed")
	assert.Contains(t, checks["cached lookups"], "warning: namespace default has no GlobalContextEntry")
}
