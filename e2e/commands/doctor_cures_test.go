//go:build e2e

package commands

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

func TestDoctorsCuresWork(t *testing.T) {
	options := suite.AcmePolicies()
	options.Excluded = []string{"legacy"}
	suite.UsePolicies(t, options)
	suite.ForgetPolicies()
	ns := suite.NewNamespace(t)
	ns.AddService("cm-acme-http-solver-x", "acme.cert-manager.io/http01-solver=true")
	ns.AddService("web-0", "app=web")
	ns.Create(acmeIngress("web"))
	declareWorkload(t)
	own := []string{"-n", "ingress-reconciler", "cronjob/ingress-reconciler"}
	suite.Kubectl(t, append([]string{"patch", "--type=json", `--patch=[{"op":"add","path":"/spec/jobTemplate/spec/template/spec/containers/0/args/-","value":"--exclude-namespace=legacy"}]`}, own...)...)
	do := func(args ...string) func(*testing.T) { return func(t *testing.T) { suite.Kubectl(t, args...) } }

	reinstall := func(t *testing.T) {
		suite.Paste(t, ".", "ingress-reconciler policy --annotation-prefix=acme.com --exclude-namespace=legacy | kubectl apply -f -")
		require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
	}
	addPrefix := `--patch=[{"op":"add","path":"/spec/jobTemplate/spec/template/spec/containers/0/args/-","value":"--annotation-prefix=acme.com"}]`

	for i, c := range []struct {
		check, says   string
		breakIt, cure func(*testing.T)
	}{
		{
			"workload options", "it has --annotation-prefix=myorg.io --bridges=false --gateway-routes=none, and they have --annotation-prefix=acme.com",
			func(*testing.T) {}, do(append([]string{"patch", "--type=json", addPrefix}, own...)...),
		},
		{"guard", "warning: ingress-reconciler-placeholder-guard or its binding is not installed", func(*testing.T) {}, reinstall},
		{"policies", "failed: ingress-reconciler-resolve is not installed", do("delete", "mutatingpolicy/ingress-reconciler-resolve"), reinstall},
		{"policies", "failed: ingress-reconciler-resolve is not installed", func(t *testing.T) { require.NoError(t, suite.Cluster().RemovePolicies(t.Context())) }, reinstall},
		{"workload options", "it has --annotation-prefix=acme.com --bridges=false --gateway-routes=none, and they have --annotation-prefix=myorg.io", func(t *testing.T) {
			suite.Paste(t, ".", "ingress-reconciler policy --exclude-namespace=legacy | kubectl apply -f -")
			suite.Diagnose(t, "prefix", "failed: routes have selectors under another prefix than myorg.io")
		}, reinstall},
		{"policies", `has revision "old"`, do("annotate", "--overwrite", "validatingpolicy/ingress-reconciler-warn", "ingress-reconciler/revision=old"), reinstall},
		{"admission", "failed: RBAC forbids Kyverno's lookup", func(t *testing.T) {
			suite.Kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler,rbac.kyverno.io/aggregate-to-admission-controller")
			require.NoError(t, suite.Cluster().AggregateRoles(t.Context()))
		}, reinstall},
		{
			"workload", "is suspended", do(append([]string{"patch", `--patch={"spec":{"suspend":true}}`}, own...)...),
			do(append([]string{"patch", `--patch={"spec":{"suspend":false}}`}, own...)...),
		},
		{"workload", "last succeeded 60m ago", func(t *testing.T) { suite.SetLastSuccess(t, time.Now().Add(-time.Hour)) }, func(t *testing.T) { suite.SetLastSuccess(t, time.Now()) }},
		{
			"workload permissions", "failed: ServiceAccount ingress-reconciler/ingress-reconciler may not list ingresses",
			do("delete", "clusterrolebinding/ingress-reconciler"), do("apply", "-f", suite.InRoot("manifests", "base", "rbac.yaml")),
		},
	} {
		t.Run(fmt.Sprint(i, " ", c.check), func(t *testing.T) {
			c.breakIt(t)
			assert.NotEmpty(t, suite.Diagnose(t, c.check, c.says).Cure)
			c.cure(t)
			suite.Diagnose(t, c.check, "ok: ")
			require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))
			ns.ReplaceService(fmt.Sprint("web-", i), fmt.Sprint("web-", i+1), "app=web")
			args := suite.ParseJSON[[]string](t, suite.Kubectl(t, append([]string{"get", "-o", "jsonpath={.spec.jobTemplate.spec.template.spec.containers[0].args}"}, own...)...))
			// One pass shows that the workload's options work, without the wait for its watch to end.
			args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--watch-for=") })
			assert.Equal(t, map[string]string{"web": "repaired"}, suite.Run(t, 0, args...).Outcomes())
			assert.Contains(t, suite.Diagnose(t, "admission", "ok: ", "-n", ns.Name).Detail, ns.Name, "the probe must not pick the solver")
			suite.Diagnose(t, "workload options", "ok: ")
		})
	}

	t.Run("namespaces in which the policies are not in force", func(t *testing.T) {
		legacy := suite.UseNamespace(t, "legacy")
		legacy.Create(acmeIngress("old"))
		filters := suite.Kubectl(t, "get", "-n", "kyverno", "configmap/kyverno", "-o", "jsonpath={.data.resourceFilters}")
		setFilters := func(text string) {
			suite.Kubectl(t, "patch", "-n", "kyverno", "configmap/kyverno", fmt.Sprintf(`--patch={"data":{"resourceFilters":%q}}`, text))
		}
		setFilters(filters + " [*/*," + ns.Name + ",*]")
		check := suite.Diagnose(t, "skipped namespaces", ns.Name+", which Kyverno passes over")
		setFilters(filters)
		assert.Contains(t, check.Detail, "legacy, which the install excludes (such as legacy/old)")
		assert.Contains(t, check.Cure, "resourceFilters")
		assert.Contains(t, suite.AsAdmin(t, 3, "status", "-A", "--strict"), "the install leaves this namespace out")
		suite.Kubectl(t, "annotate", "-n", "legacy", "ingress/old", "acme.com/backend-match-labels-")
		suite.Diagnose(t, "skipped namespaces", "ok: ")
	})

	t.Run("Pushgateway", func(t *testing.T) {
		url := "--pushgateway-url=" + suite.Cluster().PushgatewayURL
		assert.NotEmpty(t, suite.AsAdmin(t, 0, url))
		suite.Diagnose(t, "Pushgateway", "ok: ", url)
		// This is the workload's group, which a run by hand shares.
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, suite.Cluster().PushgatewayURL+"/metrics/job/ingress-reconciler/scope/exclude-namespace=legacy;annotation-prefix=acme.com",
			strings.NewReader(fmt.Sprintf("# HELP %s When a pass last ended without an error.\n# TYPE %[1]s gauge\n%[1]s %d\n", "reconciliation_last_success_timestamp_seconds", time.Now().Add(-5*time.Hour).Unix())))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		suite.Diagnose(t, "Pushgateway", "failed: the last success that it holds was 5h ago", url)
		suite.AsAdmin(t, 0, url)
		suite.Diagnose(t, "Pushgateway", "ok: ", url)
	})
}
