//go:build e2e

package run

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// serveOlderVersion does what the experimental CRDs do, until the test ends.
func serveOlderVersion(t *testing.T, kind route.Kind) {
	serve := func(ctx context.Context, on bool) {
		require.NoError(t, suite.Cluster().ServeAlphaVersion(ctx, kind, on))
	}
	serve(t.Context(), true)
	t.Cleanup(func() { serve(suite.CleanupContext(t), false) })
}

func TestGatewayRoutesAsPeopleHaveThem(t *testing.T) {
	ns := suite.WithHTTPRoutes(t)
	serveOlderVersion(t, route.TLSRoute)
	serveOlderVersion(t, route.TCPRoute)
	const rule = "{backendRefs: [{name: placeholder, port: 80}]}"
	route := func(version, kind, name, rules string) string {
		return fmt.Sprintf("---\n{apiVersion: gateway.networking.k8s.io/%s, kind: %s, metadata: {name: %s, annotations: {%s: app=web}}, spec: {rules: [%s]}}\n",
			version, kind, name, stack.Key("match-labels"), rules)
	}
	ns.AddService("web-1", "app=web")
	suite.Kubectl(t, "apply", "-n", ns.Name, "-f", suite.WriteFile(t, "routes.yaml",
		route("v1alpha2", "TLSRoute", "no-hostnames", rule)+
			route("v1alpha2", "TCPRoute", "two-rules", rule+", "+rule)+
			route("v1", "HTTPRoute", "core", "{backendRefs: [{group: core, name: placeholder, port: 80}]}")+
			route("v1", "HTTPRoute", "spelt-out", "{backendRefs: [{namespace: "+ns.Name+", name: placeholder, port: 80}]}")+
			route("v1", "HTTPRoute", "mirror",
				"{backendRefs: [{name: placeholder, port: 80}], filters: [{type: RequestMirror, requestMirror: {backendRef: {name: placeholder, port: 80}}}]}")))
	specs := func() string {
		return suite.Kubectl(t, "get", "-n", ns.Name, "httproutes,tlsroutes,tcproutes", "-o", "jsonpath=specs: {.items[*].spec}")
	}
	before := specs()
	require.Equal(t, 6, strings.Count(before, "web-1"), before)
	require.Contains(t, before, `"namespace":"`+ns.Name)

	ns.ReplaceService("web-1", "web-2", "app=web")
	run := suite.Run(t, 0, "-n", ns.Name, "--gateway-routes=httproute,tlsroute,tcproute", "--kubeconfig", suite.Cluster().Kubeconfig)
	assert.Equal(t, map[string]string{
		"no-hostnames": "repaired", "two-rules": "repaired", "core": "repaired", "spelt-out": "repaired", "mirror": "unresolved",
	}, run.Outcomes(), run.Results)
	assert.Equal(t, strings.ReplaceAll(before, "web-1", "web-2"), specs(), "only the names change")
	assert.Regexp(t, `dead .* a filter names placeholder`, suite.AsAdmin(t, 3, "status", "--strict", ns.Name+"/httproute/mirror"))

	ns.AddService("spare", "app=spare")
	assert.Contains(t, suite.AsAdmin(t, 0, "pin", ns.Name+"/no-hostnames", "--to=spare"), "goes from web-2 to spare")
	suite.Paste(t, t.TempDir(), "ingress-reconciler adopt --reverse "+ns.Name+"/no-hostnames | kubectl apply --dry-run=server -f -")
}
