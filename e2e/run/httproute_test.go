//go:build e2e

package run

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestWriteThroughV1beta1IsResolved(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("web-1", "app=web")
	suite.Kubectl(t, "apply", "-n", ns.Name, "-f", suite.WriteFile(t, "route.yaml", `
apiVersion: gateway.networking.k8s.io/v1beta1
kind: HTTPRoute
metadata: {name: web, annotations: {myorg.io/backend-match-labels: app=web}}
spec: {rules: [{backendRefs: [{name: placeholder, port: 80}]}]}`))
	assert.Equal(t, "web-1", ns.Refs("web"))
}

func TestHTTPRouteSharesTheRunWithIngresses(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("canary", "app=web,track=canary")
	ns.AddService("stable-1", "app=web,track=stable")
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("web", "app=web"), "strategy", "weighted", "weights", "track=stable:90, track=canary:10"))
	ns.Create(suite.Annotate(stack.Ingress("web", "track=stable"), "strategy", "first"))
	ns.CreateRoute(stack.HTTPRoute("dead", "track=canary"))
	ns.ReplaceService("stable-1", "stable-2", "app=web,track=stable")
	ns.ReplaceService("canary", "stable-3", "app=web,track=stable")

	assert.Len(t, suite.Run(t, 0, "--dry-run", "--gateway-routes=none").Results, 1, "HTTPRoutes can be left out")
	assert.Equal(t, 2, suite.Run(t, 0, "--dry-run").Summary["stale"], "a dry run in a pod follows the install")
	assert.Equal(t, 2, suite.Run(t, 0, "--httproutes", "--dry-run").Summary["stale"])
	result := suite.Run(t, 0, suite.PushFlags(t, "--httproutes")...)
	assert.Subset(t, result.Summary, map[string]int{"repaired": 2, "unresolved": 1})
	assert.EqualValues(t, "HTTPRoute", result.Results[1].Kind)
	assert.Equal(t, "rule-0: canary:10,stable-1:90 -> stable-2:45,stable-3:45", result.Results[1].Reason)
	assert.Equal(t, "stable-2:45,stable-3:45", ns.Refs("web"))
	assert.Len(t, suite.Lookups(t, result.Requests), 2, "one for each stamp")
	assert.Subset(t, suite.Pushed(t), map[string]float64{"dangling_backends": 1})
	assert.Contains(t, strings.Join(slices.Collect(maps.Keys(suite.Pushed(t))), " "), `kind="HTTPRoute"`)
	assert.Equal(t, "gateway.networking.k8s.io/v1", ns.Events("BackendUnresolved")[0].InvolvedObject.APIVersion)
	assert.Equal(t, []string{"patch events"}, suite.Run(t, 0, "--httproutes").Writes())
	assert.Len(t, suite.Run(t, 0).Results, 1, "a Job covers no HTTPRoutes by default")

	explained := suite.Subcommand(t, 0, "explain", ns.Name+"/web", "--kind=httproute", "--kubeconfig", suite.Cluster().Kubeconfig)
	assert.Contains(t, explained, "stable-3 gets weight 45 by track=stable")

	ns.DeleteService("stable-2")
	suite.UsePolicies(t, stack.Policies("cel"))
	assert.Subset(t, suite.Run(t, 1, "--httproutes").Summary, map[string]int{"repaired": 1, "not-mutated": 1})
}

func TestHTTPRoutesNeedOnlyRolesUntilTheyLookElsewhere(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	ns.AddService("a", "app=web")
	ns.CreateRoute(stack.HTTPRoute("web", "app=web"))
	ns.ReplaceService("a", "b", "app=web")
	requests, err := suite.Run(t, 0, "--httproutes", "--strict", "-n", ns.Name).Requests()
	require.NoError(t, err)
	for _, request := range requests {
		if strings.HasSuffix(request.User.Username, ":ingress-reconciler") {
			assert.Equal(t, ns.Name, request.ObjectRef.Namespace, request.RequestURI)
		}
	}
	assert.Equal(t, "b", ns.Refs("web"))
}

func TestWatchFollowsAnHTTPRouteIntoAnotherNamespace(t *testing.T) {
	ns, other := suite.WithHTTPRoutes(t), suite.NewNamespace(t)
	other.ConsentTo(ns.Name)
	other.AddService("a", "app=web")
	ns.CreateRoute(suite.Annotate(stack.HTTPRoute("web", "app=web"), "namespace", other.Name))
	w := suite.Watch(t, suite.Reconciler(), "--httproutes")
	other.ReplaceService("a", "b", "app=web")
	suite.Eventually(t, "the repair", func() bool { return ns.Refs("web") == other.Name+"/b" })

	// Without consent, a Service that exists counts as missing like any other.
	other.ConsentTo("")
	w.AwaitOutcome("unresolved", 1)
	assert.EqualValues(t, 1, suite.Scrape(t, http.DefaultClient, w.URL, "")["dangling_backends"])
	other.ReplaceService("b", "secret", "app=web")
	assert.NotContains(t, w.Stop().Stdout.String(), "secret")
}

func TestClusterWithoutTheCRDsGetsAClearMessage(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	suite.Allow(t, "httproutes")
	require.NoError(t, suite.Cluster().RemoveCRD(t.Context(), "HTTPRoute"))
	const message = "install the Gateway API CRDs"
	result := suite.Run(t, 1, "--httproutes", "-n", ns.Name, "-n", "default")
	assert.Equal(t, 1, strings.Count(result.Stderr.String(), message))
	assert.Equal(t, map[string]string{"web": "repaired"}, result.Outcomes())
	assert.Contains(t, suite.Examine(t, 1, "--httproutes")["HTTPRoute admission"], message)
	assert.Contains(t, suite.Subcommand(t, 1, "explain", "default/web", "--kind=httproute", "--kubeconfig", suite.Cluster().Kubeconfig), message)
}

func TestDoctorCoversTheFeatures(t *testing.T) {
	suite.UsePolicies(t, stack.AllPolicies())
	all := []string{"--bridges", "--httproutes"}
	suite.Eventually(t, "a healthy installation", func() bool {
		return suite.Reconciler().Command(t.Context(), append([]string{"doctor", "--kubeconfig", suite.Cluster().Kubeconfig}, all...)...).Run() == nil
	})
	checks := suite.Examine(t, 0, all...)
	assert.Contains(t, checks["HTTPRoute admission"], "ok: ")
	assert.Contains(t, suite.Examine(t, 1, "--bridges=false")["policies"], "has --bridges=true, and this binary --bridges=false")

	own := append([]string{"--kubeconfig", suite.Reconciler().Kubeconfig}, all...)
	for _, missing := range []string{"patch httproutes", "delete services", "create endpointslices", "list namespaces"} {
		assert.Contains(t, suite.Examine(t, 1, own...)["permissions"], missing)
	}
	suite.Allow(t, "bridges")
	suite.Allow(t, "httproutes")
	ns := suite.NewNamespace(t)
	ns.AddService("a", "app=web")
	ns.CreateRoute(stack.HTTPRoute("web", "app=web"))
	checks = suite.Examine(t, 0, append(own, "--watch")...)
	assert.Contains(t, checks["permissions"], "ok: ")
	assert.Contains(t, checks["HTTPRoute admission"], "ok: in namespace "+ns.Name)

	suite.ForgetPolicies()
	suite.Kubectl(t, "delete", "mutatingpolicy/ingress-reconciler-httproute-resolve")
	checks = suite.Examine(t, 1, all...)
	assert.Contains(t, checks["policies"], "ingress-reconciler-httproute-resolve is not installed")
}
