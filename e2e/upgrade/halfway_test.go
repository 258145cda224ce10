//go:build e2e && ship

package upgrade

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// upgrading is a Helm install of the last release, on its way to this one.
type upgrading struct {
	suite.Namespace
	flavor route.Flavor
	// rendered is the manifest that is installed now.
	rendered  string
	oldBinary string
}

// onLastRelease runs a test for each flavour.
func onLastRelease(t *testing.T, test func(*testing.T, *upgrading)) {
	dir, binary := release(t, lastRelease)
	for _, flavor := range suite.Flavors() {
		t.Run(string(flavor), func(t *testing.T) {
			suite.CleanSlate(t)
			u := &upgrading{Namespace: suite.NewNamespace(t), flavor: flavor, oldBinary: binary.Path}
			u.rendered = suite.InstallChart(t, dir, "--set=policy.flavor="+string(flavor))
			require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(flavor)))
			test(t, u)
		})
	}
}

// upgradeChart returns once the new policies are in force.
func (u *upgrading) upgradeChart() {
	t := u.T
	suite.Helm(t, "upgrade", "ingress-reconciler", suite.InRoot("manifests", "chart"), "-n", "ingress-reconciler", "--reuse-values")
	u.rendered = suite.Helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
	require.NoError(t, errors.Join(suite.Cluster().AggregateRoles(t.Context()), suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(u.flavor))))
	// Only the new policies drop a home that is damaged.
	suite.Eventually(t, "the new policies", func() bool {
		ingresses := suite.Cluster().Client.NetworkingV1().Ingresses(stack.ProbeNamespace)
		const damaged = "damaged!"
		request := stack.Ingress("new", "probe=true")
		request.Annotations[keys.HomeKey()] = damaged
		admitted, err := ingresses.Create(t.Context(), request, suite.DryCreate)
		return err == nil && admitted.Annotations[keys.HomeKey()] != damaged
	})
}

// pass runs a binary once, with the arguments and rights of the installed pod.
func (u *upgrading) pass(binary string) *suite.Execution {
	cmd := suite.CommandOf(u.T, suite.PodOf(u.T, u.rendered))
	cmd.Path = binary
	cmd.Args = append(cmd.Args, "--watch-for=0", "-o", "json", "-n", u.Name)
	return suite.Start(u.T, cmd).Wait(0)
}

// tenantLabels are those that KubeVirt's provider gives a Service. The selector leaves out the cluster's.
func tenantLabels() (labels, matchLabels string) {
	matchLabels = "cluster.x-k8s.io/tenant-service-namespace=apps,cluster.x-k8s.io/tenant-service-name=shop"
	return matchLabels + ",cluster.x-k8s.io/cluster-name=prod", matchLabels
}

func TestShipEitherBinaryRepairsADeadRouteOnTheOthersPolicies(t *testing.T) {
	onLastRelease(t, func(t *testing.T, u *upgrading) {
		labels, matchLabels := tenantLabels()
		u.AddService("shop-3", labels)
		u.AddService("web-3", "app=web")
		u.Create(stack.Ingress("shop", matchLabels))
		u.Create(suite.Annotate(stack.Ingress("web", "app=web"), "strategy", "newest"))
		requireRepair := func(binary, from, to string) {
			t.Helper()
			u.ReplaceService("shop-"+from, "shop-"+to, labels)
			u.ReplaceService("web-"+from, "web-"+to, "app=web")
			require.Equal(t, map[string]string{"shop": "repaired", "web": "repaired"}, u.pass(binary).Outcomes())
			assert.Equal(t, []string{"shop-" + to, "web-" + to}, []string{u.Backend("shop"), u.Backend("web")})
			assert.Empty(t, u.pass(binary).Writes())
		}

		t.Log("the new binary on the old policies, with the old rights")
		requireRepair(suite.Reconciler().Path, "3", "2")

		t.Log("the old binary on the new policies, with the new pod's settings")
		u.upgradeChart()
		requireRepair(u.oldBinary, "2", "4")

		t.Log("the new binary, after the old one has moved routes that have a record")
		requireRepair(suite.Reconciler().Path, "4", "1")
	})
}
