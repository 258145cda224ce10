//go:build e2e && ship

package install

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// generateRoute has a rule of Kyverno make the Ingress web. It returns a function that changes the route's path in the rule.
func generateRoute(ns suite.Namespace, onNoMatch string, synchronize bool) (setPath func(string)) {
	t := ns.T
	controller, err := suite.Cluster().StartBackgroundController(t.Context())
	require.NoError(t, err)
	t.Cleanup(controller.Kill)
	suite.Apply(t, `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: generates, labels: {rbac.kyverno.io/aggregate-to-background-controller: "true", rbac.kyverno.io/aggregate-to-admission-controller: "true"}}
rules: [{apiGroups: [networking.k8s.io], resources: [ingresses], verbs: ["*"]}]`)
	rule := func(path string) []byte {
		return fmt.Appendf(nil, `
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: generates-%s}
spec:
  rules:
    - name: ingress
      match: {any: [{resources: {kinds: [ConfigMap], namespaces: [%[1]s], names: [trigger]}}]}
      generate:
        {apiVersion: networking.k8s.io/v1, kind: Ingress, name: web, namespace: %[1]s, generateExisting: true, synchronize: %t, data: {
          metadata: {annotations: {myorg.io/backend-match-labels: app=web, myorg.io/backend-on-no-match: %s}},
          spec: {rules: [{http: {paths: [{path: %s, pathType: Prefix, backend: {service: {name: placeholder, port: {number: 80}}}}]}}]}}}`,
			ns.Name, synchronize, onNoMatch, path)
	}
	// Kyverno refuses the rule until its background controller has the rights.
	setPath = func(path string) {
		require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error { return suite.Cluster().Apply(ctx, rule(path)) }))
		suite.Eventually(t, "the generated path "+path, func() bool {
			return suite.Kubectl(t, "get", "ingresses", "-n", ns.Name, "-o", "jsonpath={.items[*].spec.rules[0].http.paths[0].path}") == path
		})
	}
	suite.Kubectl(t, "create", "configmap", "-n", ns.Name, "trigger")
	t.Cleanup(func() { require.NoError(t, suite.Cluster().Delete(suite.CleanupContext(t), rule("/"))) })
	setPath("/")
	return setPath
}

func TestShipARouteThatIsGeneratedOnceNeedsWait(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("web-1", "app=web")
	generateRoute(ns, "wait", false)
	assert.Equal(t, "placeholder", ns.Backend("web"), "Kyverno does not mutate what it generates")
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0).Outcomes())
}

func TestShipARouteThatIsKeptInSyncIsRepairedWithTheOption(t *testing.T) {
	options := stack.Policies(route.CEL)
	options.PlaceholderGuard = true
	options.GeneratedRoutes = true
	suite.UsePolicies(t, options)
	ns := suite.NewNamespace(t)
	ns.AddService("web-1", "app=web")
	setPath := generateRoute(ns, "reject", true)
	assert.Equal(t, "web-1", ns.Backend("web"))

	ns.ReplaceService("web-1", "web-2", "app=web")
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0).Outcomes())
	// The new path shows that Kyverno has written the route since the repair.
	setPath("/new")
	assert.Equal(t, "web-2", ns.Backend("web"))
	assert.Equal(t, map[string]string{"web": "current"}, suite.Run(t, 0).Outcomes())
}
