package doctor

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

const theWorkload = "deployment/watch in namespace ops"

func (c *cluster) putNetworkPolicy(id, spec string) {
	var policy networkingv1.NetworkPolicy
	require.NoError(c, yaml.UnmarshalStrict([]byte(spec), &policy.Spec))
	c.Put("networkpolicies", id, &policy)
}

func TestOnlyAPolicyOnTheWorkloadsEgressCanBlockProbes(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Probes = true
		c.putNetworkPolicy("other/elsewhere", "{policyTypes: [Egress]}")
		c.putNetworkPolicy("ops/ingress-only", "{policyTypes: [Ingress]}")
		c.putNetworkPolicy("ops/other-pods", "{policyTypes: [Egress], podSelector: {matchLabels: {app: other}}}")
		c.expect("probes", passed("they get through: no NetworkPolicy limits the egress of "+theWorkload))
	})
}

func TestTheRulesOfSeveralPoliciesAddUp(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Probes = true
		c.putNetworkPolicy("ops/a", "{policyTypes: [Egress], podSelector: {matchLabels: {app.kubernetes.io/name: ingress-reconciler}}}")
		c.expect("probes", blockedProbes("they change nothing: NetworkPolicy a blocks those of "+theWorkload+", so readiness alone decides"))

		c.putNetworkPolicy("ops/b", "{policyTypes: [Egress], egress: [{ports: [{port: 443}]}]}")
		c.expect("probes", blockedProbes("NetworkPolicy a, b lets only some of those of "+theWorkload+" through. "+
			"They change nothing where all are blocked, but a move from a Service that they reach to one that they do not is held"))

		c.putNetworkPolicy("ops/c", "{policyTypes: [Egress], egress: [{}]}")
		c.expect("probes", passed("they get through: NetworkPolicy a, b, c lets "+theWorkload+" connect to every pod in its scope"))
	})
}

func TestProbesAreNotJudgedWithoutTheNetworkPolicies(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Probes = true
		c.InjectOn("list networkpolicies", forbidden)
		c.expectNotAllowed("probes")
	})
}

func TestTheShippedNetworkPolicyLetsProbesThrough(t *testing.T) {
	text, err := os.ReadFile("../../manifests/components/network-policy/networkpolicy.yaml")
	require.NoError(t, err)
	var policy networkingv1.NetworkPolicy
	require.NoError(t, yaml.UnmarshalStrict(text, &policy))
	assert.Equal(t, everyPod, reachOf(policy.Spec.Egress, nil))
}

func TestARuleReachesThePodsThatBothItsPortsAndItsPeersAllow(t *testing.T) {
	const onlyA = "to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}}]"
	for _, c := range []struct {
		rule       string
		namespaces []string
		want       reach
	}{
		{"ports: [{protocol: TCP}]", nil, everyPod},
		{"ports: [{port: 1, endPort: 65535}]", nil, everyPod},
		{"ports: [{port: 53, endPort: 8080}]", nil, somePods},
		{"ports: [{port: http}]", nil, somePods},
		{"ports: [{protocol: UDP}, {port: 53}]", nil, noPod},
		{"to: [{namespaceSelector: {}, podSelector: {}}]", nil, everyPod},
		{"to: [{namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}]", nil, somePods},
		{"to: [{podSelector: {}}]", nil, somePods},
		{"to: [{namespaceSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}}]", []string{"a"}, somePods},
		{"to: [{ipBlock: {cidr: 0.0.0.0/0}}]", nil, somePods},
		{"{ports: [{port: 6443}], to: [{ipBlock: {cidr: 192.0.2.1/32}}]}", nil, noPod},
		{onlyA, nil, somePods},
		{onlyA, []string{"a"}, everyPod},
		{onlyA, []string{"a", "b"}, somePods},
		{onlyA, []string{"b"}, noPod},
	} {
		var rule networkingv1.NetworkPolicyEgressRule
		require.NoError(t, yaml.UnmarshalStrict([]byte(c.rule), &rule))
		assert.Equal(t, c.want, reachOf([]networkingv1.NetworkPolicyEgressRule{rule}, c.namespaces), c)
	}
}
