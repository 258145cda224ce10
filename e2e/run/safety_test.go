//go:build e2e

package run

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestWatchStampsOnlyWhenReadinessChangesTheChoice(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddUnready("web-b", "app=web")
	ns.AddUnready("web-a", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "strategy", "first"))
	w := suite.Watch(t, suite.Reconciler())
	w.AwaitOutcome("unready", 1)

	ns.SetEndpoints("web-b", "r")
	ns.AwaitBackend("web", "web-b")
	for _, endpoints := range []string{"rr", "nr", "u", "rn"} {
		ns.SetEndpoints("web-b", endpoints)
	}
	// Changes arrive in order, so this repair shows that those were seen.
	ns.AddService("web-0", "app=web")
	ns.AwaitBackend("web", "web-0")
	assert.Equal(t, 2, w.Stop().Stamps())
}

func TestAnyEndpointsCostKyvernoNoEndpointSlice(t *testing.T) {
	ns := suite.SetUp(t)
	recorded := suite.Cluster().Requests()
	ns.AddService("web-b", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "strategy", "first", "match-endpoints", "any"))
	ns.AddUnready("web-a", "app=web")
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0).Outcomes())
	assert.Equal(t, "web-a", stack.Backend(ns.Patch("web", `{"metadata":{"labels":{"a":"b"}}}`)))
	assert.Empty(t, suite.LookupsOf(t, recorded, "endpointslices"))
}

// applyFromGit applies a route on the server, as a GitOps controller does.
func applyFromGit(n suite.Namespace, route stack.Object) {
	n.T.Helper()
	text, err := yaml.Marshal(route)
	require.NoError(n.T, err)
	suite.Kubectl(n.T, "apply", "--server-side", "--force-conflicts", "--field-manager=git", "-n", n.Name, "-f", suite.WriteFile(n.T, "route.yaml", string(text)))
}

func TestPinSurvivesAnApplyUntilUnpinned(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("web-1", "app=web")
	ns.AddService("spare", "app=spare")
	applyFromGit(ns, stack.Ingress("web", "app=web"))
	route := ns.Name + "/web"
	assert.Contains(t, suite.AsAdmin(t, 1, "pin", route, "--to", "typo"), "Service typo does not exist")
	assert.Equal(t, "Ingress "+route+": path-0 is pinned, and goes from web-1 to spare (dry run)\n", suite.AsAdmin(t, 0, "pin", route, "--to", "spare", "--dry-run"))
	assert.Equal(t, "web-1", ns.Backend("web"))

	suite.AsAdmin(t, 0, "pin", route, "--to", "spare")
	ns.ReplaceService("web-1", "web-2", "app=web")
	applyFromGit(ns, stack.Ingress("web", "app=web"))
	assert.Equal(t, "spare", ns.Backend("web"))
	assert.Equal(t, map[string]string{"web": "pinned"}, suite.Run(t, 0, suite.PushFlags(t, "--strict")...).Outcomes())
	assert.Contains(t, suite.Pushed(t), `ingress_pinned{ingress="web",ingress_namespace="`+ns.Name+`",kind="Ingress"}`)
	assert.Contains(t, suite.AsAdmin(t, 0, "explain", route), "  pin      spare\n")

	assert.Contains(t, suite.AsAdmin(t, 0, "unpin", "-n", ns.Name, "web"), "path-0 is unpinned, and goes from spare to web-2\n")
	assert.Equal(t, map[string]string{"web": "current"}, suite.Run(t, 0).Outcomes())
}

func TestPlaceholderThatGitStoresIsReported(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddService("web-1", "app=web")
	applyFromGit(ns, stack.Ingress("web", "app=web"))
	applyFromGit(ns, suite.Annotate(stack.Ingress("web", "app=web"), "match-labels-path-0", "-"))
	applyFromGit(ns, suite.Annotate(stack.Ingress("typo", ""), "labels", "app=web"))
	result := suite.Run(t, 3, suite.PushFlags(t, "--strict")...)
	assert.Equal(t, map[string]string{"web": "unresolved", "typo": "unresolved"}, result.Outcomes())
	assert.Contains(t, result.Results[0].Reason, "myorg.io/backend-labels looks like a misspelling")
	assert.Equal(t, 2.0, suite.Pushed(t)["dangling_backends"])
}

func TestRestoredBridgeIsTakenBack(t *testing.T) {
	ns := suite.WithBridges(t)
	ns.AddService("a", "app=web")
	ns.Create(suite.RoundRobin("web"))
	suite.Run(t, 0, "--bridges")
	suite.Kubectl(t, "delete", "-n", ns.Name, "ingress/web")
	for _, part := range strings.Fields(suite.Kubectl(t, "get", "-n", ns.Name, "services,endpointslices", "-l", "myorg.io/bridge", "-o", "name")) {
		suite.Kubectl(t, "patch", "-n", ns.Name, part, "--type=merge", `--patch={"metadata":{"ownerReferences":null}}`)
	}
	restored := ns.Create(suite.RoundRobin("web"))
	assert.Equal(t, suite.BridgeOf("web"), stack.Backend(restored))
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0, "--bridges").Outcomes())
	assert.Equal(t, restored.UID, ns.Service(suite.BridgeOf("web")).OwnerReferences[0].UID)
	assert.Equal(t, ns.Addresses("a"), ns.Endpoints("web"))
	assert.Empty(t, suite.Run(t, 0, "--bridges").Writes())
}

func TestAnnotationFromALaterPolicyIsNamedAndCanWait(t *testing.T) {
	suite.UsePolicies(t, stack.Policies(route.CEL))
	ns := suite.NewNamespace(t)
	ns.AddService("web-1", "app=web")
	// Webhooks run in the order of their names.
	suite.Apply(t, `
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: zz-adds-selector}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE]}]}
  matchConditions: [{name: here, expression: "request.namespace == '`+ns.Name+`'"}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{metadata: Object.metadata{annotations: {'myorg.io/backend-match-labels': 'app=web'}}}"}`)
	var refusal error
	suite.Eventually(t, "a refusal", func() bool {
		_, refusal = suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Create(t.Context(), stack.Ingress("web", ""), suite.DryCreate)
		return refusal != nil
	})
	assert.Regexp(t, "a later policy adds the annotation, or a generate rule .* set myorg.io/backend-on-no-match: wait", suite.Unfold(refusal.Error()))
	ns.Create(suite.Annotate(stack.Ingress("web", ""), "on-no-match", "wait"))
	assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0).Outcomes())
}
