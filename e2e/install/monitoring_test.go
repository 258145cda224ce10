//go:build e2e && ship

package install

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestShipAlertsFireAndStayQuiet(t *testing.T) {
	suite.Output(t, exec.CommandContext(t.Context(), "promtool", "test", "rules", suite.InRoot("manifests", "monitoring", "alerts_test.yaml")))

	alerts, tests := suite.ReadFile(t, suite.InRoot("manifests", "monitoring", "alerts.yaml")), suite.ReadFile(t, suite.InRoot("manifests", "monitoring", "alerts_test.yaml"))
	names := regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(alerts, -1)
	require.Len(t, names, 13)
	for _, match := range names {
		name := match[1]
		assert.Regexp(t, name+`\n +exp_alerts:\n`, tests, "%s needs a test in which it fires", name)
		assert.Regexp(t, name+`\n +exp_alerts: \[\]`, tests, "%s needs a test in which it stays quiet", name)
		assert.Contains(t, alerts, "docs/runbook.md#"+strings.ToLower(name)+"\n")
		assert.Contains(t, suite.ReadFile(t, suite.InRoot("docs", "runbook.md")), "\n## "+name+"\n")
	}
}

func TestShipAFailedJobIsGoneBeforeKubeJobFailedFires(t *testing.T) {
	const alertWaits = 15 * time.Minute
	kubectl, err := stack.Kubectl.Path(t.Context())
	require.NoError(t, err)
	chart := func(values string) string {
		return suite.Helm(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--set", values)
	}
	overlay := func(components ...string) string {
		return suite.Output(t, exec.CommandContext(t.Context(), kubectl, "kustomize", suite.OverlayOf(t, stack.Root(), components...)))
	}
	for name, rendered := range map[string]string{
		"the chart":                   chart("mode=watch"),
		"the chart, in mode schedule": chart("mode=schedule"),
		"Kustomize":                   overlay(),
		"Kustomize, with schedule":    overlay("schedule"),
	} {
		objects := suite.Decode(t, rendered)
		i := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == "CronJob" })
		require.NotEqual(t, -1, i, name)
		var cronJob batchv1.CronJob
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(objects[i].Object, &cronJob))
		seconds := cronJob.Spec.JobTemplate.Spec.TTLSecondsAfterFinished
		require.NotNil(t, seconds, name)
		assert.Less(t, time.Duration(*seconds)*time.Second, alertWaits, name)
	}
}

// addHeldMove leaves a route whose strategy prefers a Service that is still starting most of its pods.
func addHeldMove(ns suite.Namespace, name string) {
	ns.AddService(name+"-b", "app="+name)
	ns.SetEndpoints(name+"-b", "rrr")
	ns.Create(suite.Annotate(stack.Ingress(name, "app="+name), "strategy", "first"))
	ns.AddUnready(name+"-a", "app="+name)
	ns.SetEndpoints(name+"-a", "rnn")
}

func TestShipDashboardQueriesReturnData(t *testing.T) {
	ns := suite.SetUp(t)
	ns.AddStale("web")
	ns.AddUnresolved("db")
	ns.AddUnready("cache", "app=cache")
	ns.Create(stack.Ingress("cache", "app=cache"))
	addHeldMove(ns, "shop")
	suite.Run(t, 0, suite.PushFlags(t)...)
	// A push by hand, whose group is never pushed to again.
	suite.Run(t, 0, suite.PushFlags(t, "-n", ns.Name)...)

	address, _ := stack.FreeAddress()
	config := suite.WriteFile(t, "prometheus.yaml", fmt.Sprintf(`
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs:
  - {job_name: pushgateway, honor_labels: true, static_configs: [{targets: [%q]}]}`,
		suite.InRoot("manifests", "monitoring", "alerts.yaml"), strings.TrimPrefix(suite.Cluster().PushgatewayURL, "http://")))
	prometheus, err := suite.Cluster().Launch(t.Context(), "prometheus",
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
	require.NoError(t, json.Unmarshal([]byte(suite.ReadFile(t, suite.InRoot("manifests", "monitoring", "dashboard.json"))), &dashboard))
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
			suite.Eventually(t, "data for "+target.Expr, func() bool {
				suite.Run(t, 0, suite.PushFlags(t)...)
				return strings.Contains(answer(target.Expr), `"value":`)
			})
		}
	}
	assert.Contains(t, answer(dashboard.Panels[0].Targets[0].Expr), `,"1"]`, "the dangling backend must count once")
	for route, alert := range map[string]string{"db": "DanglingBackend", "cache": "RouteProblem", "shop": "HeldTooLong"} {
		query := fmt.Sprintf(`count(ALERTS{job="$job", alertname="IngressReconciler%s", ingress=%q, namespace=%q})`, alert, route, ns.Name)
		suite.Eventually(t, alert+" naming the route", func() bool { return strings.Contains(answer(query), `,"1"]`) })
	}
}
