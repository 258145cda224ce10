//go:build e2e

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector"
)

func sliceRequests(t *testing.T, recorded recording) (users []string) {
	requests, err := recorded()
	require.NoError(t, err)
	for _, request := range requests {
		if request.ObjectRef.Resource == "endpointslices" {
			users = append(users, request.User.Username)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(users)))
}

func TestOnlyReadyCostsEndpointSliceRequests(t *testing.T) {
	ns, recorded := setUp(t), cluster.Requests()
	ns.addService("web-b", "app=web")
	ns.create(annotate(stack.Ingress("web", "app=web"), "strategy", "first"))
	ns.addService("web-a", "app=web")
	assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0).outcomes())
	assert.Empty(t, sliceRequests(t, recorded))

	ns.patch("web", `{"metadata":{"annotations":{"myorg.io/backend-match-endpoints":"ready"}}}`)
	assert.Equal(t, map[string]string{"web": "unready"}, run(t, 0).outcomes())
	assert.Len(t, ns.events("BackendUnready"), 1)
	assert.Len(t, sliceRequests(t, recorded), 2)

	w := watch(t, reconciler)
	ns.setEndpoints("web-b", "r")
	ns.awaitBackend("web", "web-b")
	for _, endpoints := range []string{"rr", "nr", "u", "rn"} {
		ns.setEndpoints("web-b", endpoints)
	}
	// Changes arrive in order, so this repair shows that those were seen.
	ns.setEndpoints("web-a", "r")
	ns.awaitBackend("web", "web-a")
	assert.Equal(t, 2, w.stop().stamps())
}

// applyFromGit applies a route on the server, as a GitOps controller does.
func (n namespace) applyFromGit(route stack.Object) {
	n.t.Helper()
	text, err := yaml.Marshal(route)
	require.NoError(n.t, err)
	kubectl(n.t, "apply", "--server-side", "--force-conflicts", "--field-manager=git", "-n", n.name, "-f", writeFile(n.t, "route.yaml", string(text)))
}

func TestPinSurvivesAnApplyUntilUnpinned(t *testing.T) {
	ns := setUp(t)
	ns.addService("web-1", "app=web")
	ns.addService("spare", "app=spare")
	ns.setEndpoints("spare", "r")
	ns.applyFromGit(stack.Ingress("web", "app=web"))
	route := ns.name + "/web"
	assert.Contains(t, asAdmin(t, 1, "pin", route, "--to", "typo"), "Service typo does not exist")
	assert.Equal(t, "Ingress "+route+": path-0 is pinned, and goes from web-1 to spare (dry run)\n", asAdmin(t, 0, "pin", route, "--to", "spare", "--dry-run"))
	assert.Equal(t, "web-1", ns.backend("web"))

	asAdmin(t, 0, "pin", route, "--to", "spare")
	ns.replaceService("web-1", "web-2", "app=web")
	ns.applyFromGit(stack.Ingress("web", "app=web"))
	assert.Equal(t, "spare", ns.backend("web"))
	assert.Equal(t, map[string]string{"web": "pinned"}, run(t, 0, pushFlags(t, "--strict")...).outcomes())
	assert.Contains(t, pushed(t), `ingress_pinned{ingress="web",ingress_namespace="`+ns.name+`",kind="Ingress"}`)
	assert.Contains(t, asAdmin(t, 0, "explain", route), "  pin      spare\n")

	assert.Contains(t, asAdmin(t, 0, "unpin", "-n", ns.name, "web"), "path-0 is unpinned, and goes from spare to web-2\n")
	assert.Equal(t, map[string]string{"web": "current"}, run(t, 0).outcomes())
}

func TestPlaceholderThatGitStoresIsReported(t *testing.T) {
	ns := setUp(t)
	ns.addService("web-1", "app=web")
	ns.applyFromGit(stack.Ingress("web", "app=web"))
	ns.applyFromGit(annotate(stack.Ingress("web", "app=web"), "match-labels-path-0", "-"))
	ns.applyFromGit(annotate(stack.Ingress("typo", ""), "labels", "app=web"))
	result := run(t, 3, pushFlags(t, "--strict")...)
	assert.Equal(t, map[string]string{"web": "unresolved", "typo": "unresolved"}, result.outcomes())
	assert.Contains(t, result.Results[0].Reason, "myorg.io/backend-labels looks like a misspelling")
	assert.Equal(t, 2.0, pushed(t)["dangling_backends"])
}

func TestRestoredBridgeIsTakenBack(t *testing.T) {
	ns := withBridges(t)
	ns.addService("a", "app=web")
	ns.create(roundRobin("web"))
	run(t, 0, "--bridges")
	kubectl(t, "delete", "-n", ns.name, "ingress/web")
	for _, part := range strings.Fields(kubectl(t, "get", "-n", ns.name, "services,endpointslices", "-l", "myorg.io/bridge", "-o", "name")) {
		kubectl(t, "patch", "-n", ns.name, part, "--type=merge", `--patch={"metadata":{"ownerReferences":null}}`)
	}
	restored := ns.create(roundRobin("web"))
	assert.Equal(t, bridgeOf("web"), stack.Backend(restored))
	assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0, "--bridges").outcomes())
	assert.Equal(t, restored.UID, ns.service(bridgeOf("web")).OwnerReferences[0].UID)
	assert.Equal(t, ns.addresses("a"), ns.endpoints("web"))
	assert.Empty(t, run(t, 0, "--bridges").writes())
}

func TestAnnotationFromALaterPolicyIsNamedAndCanWait(t *testing.T) {
	usePolicies(t, stack.Policies(selector.CEL))
	ns := newNamespace(t)
	ns.addService("web-1", "app=web")
	// Webhooks run in the order of their names.
	apply(t, `
apiVersion: policies.kyverno.io/v1
kind: MutatingPolicy
metadata: {name: zz-adds-selector}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE]}]}
  matchConditions: [{name: here, expression: "request.namespace == '`+ns.name+`'"}]
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration: {expression: "Object{metadata: Object.metadata{annotations: {'myorg.io/backend-match-labels': 'app=web'}}}"}`)
	var refusal error
	eventually(t, "a refusal", func() bool {
		_, refusal = cluster.Client.NetworkingV1().Ingresses(ns.name).Create(t.Context(), stack.Ingress("web", ""), dryCreate)
		return refusal != nil
	})
	assert.Regexp(t, "a later policy adds the annotation, or a generate rule .* set myorg.io/backend-on-no-match: wait", unfold(refusal.Error()))
	ns.create(annotate(stack.Ingress("web", ""), "on-no-match", "wait"))
	assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0).outcomes())
}
