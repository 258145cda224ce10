//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPushedMetricsFollowTheRuns(t *testing.T) {
	ns := setUp(t)
	failing := pushFlags(t, "--kubeconfig", cluster.Kubeconfig, "--as", "nobody")
	problem := fmt.Sprintf(`ingress_problem{ingress="web",ingress_namespace="%s",kind="Ingress",outcome="unresolved"}`, ns.name)

	run(t, 1, failing...)
	assert.NotContains(t, pushed(t), "last_success_timestamp_seconds", "unknown is absent, never zero")

	ns.addUnresolved("web")
	run(t, 0, pushFlags(t)...)
	healthy := pushed(t)
	assert.Subset(t, healthy, map[string]float64{
		"total": 2, "errors_total": 1, "last_run_success": 1, "dangling_backends": 1, problem: 1,
		`ingresses{outcome="unresolved"}`: 1, `ingresses{outcome="failed"}`: 0, "repair_latency_seconds": 0,
	})
	require.Positive(t, healthy["last_success_timestamp_seconds"])
	assert.Positive(t, healthy["duration_seconds"])

	run(t, 1, failing...)
	failed := pushed(t)
	assert.Subset(t, failed, map[string]float64{
		"total": 3, "errors_total": 2, "last_run_success": 0, "last_success_timestamp_seconds": healthy["last_success_timestamp_seconds"],
	})
	assert.NotContains(t, failed, "dangling_backends", "a run that could not list knows of no problems")
	assert.NotContains(t, failed, `ingresses{outcome="unresolved"}`)

	run(t, 0, pushFlags(t)...)
	require.Contains(t, pushed(t), problem)
	ns.addService("web-back", "app=web")
	run(t, 0, pushFlags(t)...)
	cured := pushed(t)
	assert.Subset(t, cured, map[string]float64{"total": 5, "errors_total": 2, "dangling_backends": 0, `ingresses{outcome="repaired"}`: 1})
	assert.NotContains(t, cured, problem)
	assert.Positive(t, cured["repair_latency_seconds"])
}

func TestScopedRunLeavesTheClusterWideGroupAlone(t *testing.T) {
	ns := setUp(t)
	ns.addUnresolved("web")
	run(t, 0, pushFlags(t)...)
	wide := pushed(t)

	for range 2 {
		run(t, 0, pushFlags(t, "-n", "default", "-l", "a.io/b in (c, d)", "--push-label", "site=a b+c%")...)
	}
	both := pushed(t)
	assert.Subset(t, both, wide)
	assert.Subset(t, both, map[string]float64{`total{scope="namespace=default;selector=a.io/b in (c,d)",site="a b+c%"}`: 2})
}
