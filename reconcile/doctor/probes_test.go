package doctor

import (
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/reconcile/config"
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
		assert.Equal(c, Warning, c.check("probes").Status)

		c.putNetworkPolicy("ops/b", "{policyTypes: [Egress], egress: [{ports: [{port: 443}]}]}")
		assert.Equal(c, Warning, c.check("probes").Status)
		assert.Contains(c, c.check("probes").Detail, "NetworkPolicy a, b may block those of "+theWorkload)

		c.putNetworkPolicy("ops/c", "{policyTypes: [Egress], egress: [{}]}")
		c.expect("probes", passed("they get through: NetworkPolicy c lets "+theWorkload+" connect to every pod in its scope"))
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
	assert.True(t, slices.ContainsFunc(policy.Spec.Egress, workload{}.mayProbeBy))
}

func TestOnlyARuleForEveryPortAndPodInScopeCountsAsLettingProbesThrough(t *testing.T) {
	const onlyA = "to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: a}}}]"
	for _, c := range []struct {
		rule       string
		namespaces []string
		want       bool
	}{
		{"ports: [{protocol: TCP}]", nil, true},
		{"ports: [{port: 53, endPort: 8080}]", nil, false},
		{"ports: [{port: http}]", nil, false},
		{"ports: [{protocol: UDP}, {port: 53}]", nil, false},
		{"to: [{namespaceSelector: {}}]", nil, true},
		{"to: [{namespaceSelector: {}, podSelector: {}}]", nil, true},
		{"to: [{namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}]", nil, false},
		{"to: [{podSelector: {}}]", nil, false},
		{"to: [{namespaceSelector: {matchLabels: {team: a}}}]", []string{"a"}, false},
		{"to: [{ipBlock: {cidr: 0.0.0.0/0}}]", nil, false},
		{"{ports: [{port: 6443}], to: [{ipBlock: {cidr: 192.0.2.1/32}}]}", nil, false},
		{onlyA, nil, false},
		{onlyA, []string{"a"}, true},
		{onlyA, []string{"a", "b"}, false},
		{onlyA, []string{"b"}, false},
	} {
		var rule networkingv1.NetworkPolicyEgressRule
		require.NoError(t, yaml.UnmarshalStrict([]byte(c.rule), &rule))
		assert.Equal(t, c.want, workload{run: Run{Scope: config.Scope{Settings: config.Settings{Namespaces: c.namespaces}}}}.mayProbeBy(rule), c)
	}
}
