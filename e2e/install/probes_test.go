//go:build e2e && ship

package install

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const ownNamespace = "ingress-reconciler"

var probesOn = corev1.EnvVar{Name: "INGRESS_RECONCILER_PROBE", Value: "true"}

func TestShipChartMakesProbesUnlessTheyAreTurnedOff(t *testing.T) {
	for set, want := range map[string]bool{
		"mode=watch": true, "mode=schedule": true, "mode=deployment": true, "probe=false": false,
	} {
		rendered := suite.Helm(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--set=networkPolicy.enabled=true,"+set)
		assert.Equal(t, want, strings.Contains(rendered, probesOn.Name), set)
		assert.Equal(t, want, strings.Contains(rendered, "ports: [{protocol: TCP}]"), "%s: only probes need the way to pods", set)
	}
}

func TestShipDoctorSaysWhetherProbesGetThroughTheChartsNetworkPolicy(t *testing.T) {
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root(), "--set=networkPolicy.enabled=true")
	upgrade := func(values string) {
		suite.Helm(t, "upgrade", ownNamespace, suite.InRoot("manifests", "chart"), "-n", ownNamespace, "--reuse-values", "--set="+values)
	}
	const getThrough = "ok: they get through: NetworkPolicy ingress-reconciler lets"
	suite.Diagnose(t, "probes", getThrough)

	upgrade("namespaces={" + suite.NewNamespace(t).Name + "}")
	suite.Diagnose(t, "probes", getThrough)

	upgrade("probe=false")
	suite.Diagnose(t, "probes", "ok: cronjob/ingress-reconciler in namespace ingress-reconciler makes none")

	upgrade("extraArgs={--probe}")
	suite.Diagnose(t, "probes", "warning: NetworkPolicy ingress-reconciler may block")
}

func TestShipDoctorFindsAMissingRightToGetServices(t *testing.T) {
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root())
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(route.CEL)))
	for _, c := range []struct{ role, check, says string }{
		{"ingress-reconciler", "workload permissions", "warning: ServiceAccount ingress-reconciler/ingress-reconciler may not get services"},
		{"ingress-reconciler-cel-kyverno-admission", "admission", "failed: RBAC forbids Kyverno's lookup"},
	} {
		suite.Kubectl(t, "patch", "clusterrole/"+c.role, "--type=json",
			`--patch=[{"op": "test", "path": "/rules/1/verbs/0", "value": "get"}, {"op": "replace", "path": "/rules/1/verbs/0", "value": "list"}]`)
		require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
		suite.Diagnose(t, c.check, c.says)
		suite.UpgradeChartAsItIs(t)
		suite.Diagnose(t, c.check, "ok: ")
	}
}
