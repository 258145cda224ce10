package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tenantLabels are those of a Service that a tenant cluster asked for.
const tenantLabels = "cluster.x-k8s.io/cluster-name=c cluster.x-k8s.io/tenant-service-name=s cluster.x-k8s.io/tenant-service-namespace=n"

func TestLabelsAreTrustedByHowLikelyTheyAreToLast(t *testing.T) {
	for label, want := range map[Label]int{
		{"cluster.x-k8s.io/cluster-name", "v1"}: clusterAPI,
		{"app.kubernetes.io/name", "web"}:       recommended,
		{"app", "web"}:                          plain,
		{"shard", "3"}:                          plain,
		{"app", "defaced"}:                      plain,
		{"app.kubernetes.io/version", "x"}:      unstable,
		{"pod-template-hash", "x"}:              unstable,
		{"release", "v2"}:                       unstable,
		{"release", "1.2"}:                      unstable,
		{"id", "9f86d081"}:                      unstable,
		{"vm", "wiki-x7k2p"}:                    unstable,
	} {
		assert.Equal(t, want, trustIn(label), label)
	}
}

func TestNothingIsProposedForASlotWithoutOneClearService(t *testing.T) {
	catalog := catalogOf(service("a", tenantLabels), service("b", tenantLabels))
	for rule, want := range map[string]string{
		"a,b":   "it names several Services, or one in another namespace",
		"far/a": "it names several Services, or one in another namespace",
	} {
		_, err := propose(&httpRoute(nil, rule).Slots[0], home, catalog)
		assert.EqualError(t, err, want)
	}
}

func TestAServiceOnAnotherPortIsNoRival(t *testing.T) {
	slot := &ingress(nil, "/>a").Slots[0]
	got, err := propose(slot, home, catalogOf(web("a"), web("b", onPort81)))
	require.NoError(t, err)
	assert.Equal(t, proposal{slot: slot, selector: "app=web"}, got)
}
