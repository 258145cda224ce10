//go:build e2e && ship

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

func TestShipAlertsFireAndStayQuiet(t *testing.T) {
	output(t, exec.CommandContext(t.Context(), "promtool", "test", "rules", inRoot("manifests", "monitoring", "alerts_test.yaml")))

	alerts, tests := readFile(t, inRoot("manifests", "monitoring", "alerts.yaml")), readFile(t, inRoot("manifests", "monitoring", "alerts_test.yaml"))
	names := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1)
	require.Len(t, names, 11)
	for _, match := range names {
		name := match[1]
		assert.Regexp(t, name+`\n +exp_alerts:\n`, tests, "%s needs a test in which it fires", name)
		assert.Regexp(t, name+`\n +exp_alerts: \[\]`, tests, "%s needs a test in which it stays quiet", name)
		assert.Contains(t, alerts, "docs/runbook.md#"+strings.ToLower(name)+"\n")
		assert.Contains(t, readFile(t, inRoot("docs", "runbook.md")), "\n## "+name+"\n")
	}
}

func TestShipDashboardQueriesReturnData(t *testing.T) {
	ns := setUp(t)
	ns.addStale("web")
	ns.addUnresolved("db")
	run(t, 0, pushFlags(t)...)
	// A push by hand, whose group is never pushed to again.
	run(t, 0, pushFlags(t, "-n", ns.name)...)

	address, _ := stack.FreeAddress()
	config := writeFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - {job_name: pushgateway, honor_labels: true, static_configs: [{targets: [%q]}]}`,
		inRoot("manifests", "monitoring", "alerts.yaml"), strings.TrimPrefix(cluster.PushgatewayURL, "http://")))
	prometheus, err := cluster.Launch(t.Context(), "prometheus",
		[]string{"--config.file=" + config, "--storage.tsdb.path=" + t.TempDir(), "--web.listen-address=" + address}, nil,
		stack.Answers(http.DefaultClient, "http://"+address+"/-/ready"))
	require.NoError(t, err)
	defer prometheus.Kill()

	var dashboard struct {
		Panels []struct {
			Description string
			Targets     []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(readFile(t, inRoot("manifests", "monitoring", "dashboard.json"))), &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	answer := func(query string) string {
		query = strings.NewReplacer("$job", t.Name(), "$scope", ".*", "$cluster", ".*").Replace(query)
		reply, err := stack.Fetch(t.Context(), http.DefaultClient, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query))
		require.NoError(t, err, reply)
		return reply
	}
	for _, panel := range dashboard.Panels {
		assert.NotEmpty(t, panel.Description)
		for _, target := range panel.Targets {
			eventually(t, "data for "+target.Expr, func() bool {
				run(t, 0, pushFlags(t)...)
				return strings.Contains(answer(target.Expr), `"value":`)
			})
		}
	}
	assert.Contains(t, answer(dashboard.Panels[0].Targets[0].Expr), `,"1"]`, "the dangling backend must count once")
	eventually(t, "an alert that names the route", func() bool {
		return strings.Contains(answer(`count(ALERTS{job="$job", alertname="IngressReconcilerDanglingBackend", ingress="db", namespace="`+ns.name+`"})`), `,"1"]`)
	})
}
