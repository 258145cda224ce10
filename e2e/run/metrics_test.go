//go:build e2e

package run

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestPushedMetricsFollowTheRuns(t *testing.T) {
	ns := suite.SetUp(t)
	failing := suite.PushFlags(t, "--kubeconfig", suite.Cluster().Kubeconfig, "--as", "nobody")
	problem := fmt.Sprintf(`ingress_problem{ingress="web",ingress_namespace="%s",kind="Ingress",outcome="unresolved"}`, ns.Name)

	suite.Run(t, 1, failing...)
	assert.NotContains(t, suite.Pushed(t), "last_success_timestamp_seconds", "unknown is absent, never zero")

	ns.AddUnresolved("web")
	suite.Run(t, 0, suite.PushFlags(t)...)
	healthy := suite.Pushed(t)
	assert.Subset(t, healthy, map[string]float64{
		"total": 2, "errors_total": 1, "last_run_success": 1, "dangling_backends": 1, problem: 1,
		`ingresses{outcome="unresolved"}`: 1, `ingresses{outcome="failed"}`: 0, "repair_latency_seconds": 0,
	})
	require.Positive(t, healthy["last_success_timestamp_seconds"])
	assert.Positive(t, healthy["duration_seconds"])

	suite.Run(t, 1, failing...)
	failed := suite.Pushed(t)
	assert.Subset(t, failed, map[string]float64{
		"total": 3, "errors_total": 2, "last_run_success": 0, "last_success_timestamp_seconds": healthy["last_success_timestamp_seconds"],
	})
	assert.NotContains(t, failed, "dangling_backends", "a run that could not list knows of no problems")
	assert.NotContains(t, failed, `ingresses{outcome="unresolved"}`)

	suite.Run(t, 0, suite.PushFlags(t)...)
	require.Contains(t, suite.Pushed(t), problem)
	ns.AddService("web-back", "app=web")
	suite.Run(t, 0, suite.PushFlags(t)...)
	cured := suite.Pushed(t)
	assert.Subset(t, cured, map[string]float64{"total": 5, "errors_total": 2, "dangling_backends": 0, `ingresses{outcome="repaired"}`: 1})
	assert.NotContains(t, cured, problem)
	assert.Positive(t, cured["repair_latency_seconds"])
}

func TestScopedRunLeavesTheClusterWideGroupAlone(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddUnresolved("web")
	suite.Run(t, 0, suite.PushFlags(t)...)
	wide := suite.Pushed(t)

	for range 2 {
		suite.Run(t, 0, suite.PushFlags(t, "-n", "default", "-l", "a.io/b in (c, d)", "--push-label", "site=a b+c%")...)
	}
	both := suite.Pushed(t)
	assert.Subset(t, both, wide)
	assert.Subset(t, both, map[string]float64{`total{scope="namespace=default;selector=a.io/b in (c,d)",site="a b+c%"}`: 2})
}
