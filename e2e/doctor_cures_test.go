//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
)

// diagnose runs doctor with no flags but these until a check says the text, and returns that check.
func diagnose(t *testing.T, name, says string, args ...string) (found doctor.Check) {
	t.Helper()
	require.NoError(t, stack.Await(t.Context(), func(ctx context.Context) error {
		report, _ := stack.Reconciler{Path: reconciler.Path, Kubeconfig: cluster.Kubeconfig}.ByHand(ctx, append(args, "doctor", "-o", "json")...).Output()
		checks := parseJSON[struct{ Checks []doctor.Check }](t, string(report)).Checks
		i := slices.IndexFunc(checks, func(c doctor.Check) bool {
			return c.Name == name && strings.Contains(string(c.Status)+": "+c.Detail, says)
		})
		if i < 0 {
			return fmt.Errorf("%s does not say %q: %s", name, says, report)
		}
		found = checks[i]
		return nil
	}))
	return found
}

// followCure runs a check's command, and waits until the check passes.
func followCure(t *testing.T, check doctor.Check) {
	t.Helper()
	require.NotEmpty(t, check.Command, check.Cure)
	paste(t, stack.Root(), check.Command)
	require.NoError(t, cluster.AggregateRoles(t.Context()))
	diagnose(t, check.Name, "ok: ")
}

func TestDoctorsCuresWork(t *testing.T) {
	options := acmePolicies()
	options.Excluded = []string{"legacy"}
	usePolicies(t, options)
	installed = ""
	ns := newNamespace(t)
	ns.addService("cm-acme-http-solver-x", "acme.cert-manager.io/http01-solver=true")
	ns.addService("web-0", "app=web")
	ns.create(acmeIngress("web"))
	declareWorkload(t)
	own := []string{"-n", "ingress-reconciler", "cronjob/ingress-reconciler"}
	kubectl(t, append([]string{"patch", "--type=json", `--patch=[{"op":"add","path":"/spec/jobTemplate/spec/template/spec/containers/0/args/-","value":"--exclude-namespace=legacy"}]`}, own...)...)
	do := func(args ...string) func(*testing.T) { return func(t *testing.T) { kubectl(t, args...) } }

	for i, c := range []struct {
		check, says string
		breakIt     func(*testing.T)
		// byHand follows a cure that has no command which cures.
		byHand func(*testing.T)
	}{
		{"workload options", "failed: cronjob/ingress-reconciler in namespace ingress-reconciler disagrees with the policies: it needs --annotation-prefix=acme.com", func(t *testing.T) {
			// A stray route under the workload's prefix must not have the policies changed to suit it.
			newNamespace(t).create(annotate(plainIngress("stray", "web-0"), "match-labels", "app=web"))
		}, nil},
		{"policies", "failed: ingress-reconciler-resolve is not installed", do("delete", "mutatingpolicy/ingress-reconciler-resolve"), nil},
		{"guard", "warning: ingress-reconciler-placeholder-guard or its binding is not installed", func(*testing.T) {}, nil},
		{"policies", "failed: ingress-reconciler-resolve is not installed", func(t *testing.T) { require.NoError(t, cluster.RemovePolicies(t.Context())) }, nil},
		{"workload options", "it has --annotation-prefix=acme.com --bridges=false --gateway-routes=none, and they have --annotation-prefix=myorg.io", func(t *testing.T) {
			paste(t, ".", "ingress-reconciler policy --exclude-namespace=legacy | kubectl apply -f -")
			diagnose(t, "prefix", "failed: routes have selectors under another prefix than myorg.io")
		}, nil},
		{"policies", `has revision "old"`, do("annotate", "--overwrite", "validatingpolicy/ingress-reconciler-warn", "ingress-reconciler/revision=old"), nil},
		{"admission", "failed: RBAC forbids Kyverno's lookup", func(t *testing.T) {
			kubectl(t, "delete", "clusterrole", "-l", "app.kubernetes.io/name=ingress-reconciler,rbac.kyverno.io/aggregate-to-admission-controller")
			require.NoError(t, cluster.AggregateRoles(t.Context()))
		}, nil},
		{"workload", "is suspended", do(append([]string{"patch", `--patch={"spec":{"suspend":true}}`}, own...)...), nil},
		{"workload", "last succeeded 60m ago", func(t *testing.T) { setLastSuccess(t, time.Now().Add(-time.Hour)) }, func(t *testing.T) { setLastSuccess(t, time.Now()) }},
		{
			"workload permissions", "failed: ServiceAccount ingress-reconciler/ingress-reconciler may not list ingresses",
			do("delete", "clusterrolebinding/ingress-reconciler"), do("apply", "-f", inRoot("manifests", "base", "rbac.yaml")),
		},
	} {
		t.Run(fmt.Sprint(i, " ", c.check), func(t *testing.T) {
			c.breakIt(t)
			if check := diagnose(t, c.check, c.says); c.byHand == nil {
				followCure(t, check)
			} else {
				c.byHand(t)
				diagnose(t, c.check, "ok: ")
			}
			require.NoError(t, cluster.AwaitPolicies(t.Context(), options))
			ns.replaceService(fmt.Sprint("web-", i), fmt.Sprint("web-", i+1), "app=web")
			args := parseJSON[[]string](t, kubectl(t, append([]string{"get", "-o", "jsonpath={.spec.jobTemplate.spec.template.spec.containers[0].args}"}, own...)...))
			assert.Equal(t, map[string]string{"web": "repaired"}, run(t, 0, args...).outcomes())
			assert.Contains(t, diagnose(t, "admission", "ok: ", "-n", ns.name).Detail, ns.name, "the probe must not pick the solver")
			diagnose(t, "workload options", "ok: ")
		})
	}

	t.Run("namespaces in which the policies are not in force", func(t *testing.T) {
		legacy := useNamespace(t, "legacy")
		legacy.create(acmeIngress("old"))
		filters := kubectl(t, "get", "-n", "kyverno", "configmap/kyverno", "-o", "jsonpath={.data.resourceFilters}")
		setFilters := func(text string) {
			kubectl(t, "patch", "-n", "kyverno", "configmap/kyverno", fmt.Sprintf(`--patch={"data":{"resourceFilters":%q}}`, text))
		}
		setFilters(filters + " [*/*," + ns.name + ",*]")
		check := diagnose(t, "skipped namespaces", ns.name+", which Kyverno passes over")
		setFilters(filters)
		assert.Contains(t, check.Detail, "legacy, which the install excludes (such as legacy/old)")
		assert.Contains(t, check.Cure, "resourceFilters")
		assert.Contains(t, asAdmin(t, 3, "status", "-A", "--strict"), "the install leaves this namespace out")
		kubectl(t, "annotate", "-n", "legacy", "ingress/old", "acme.com/backend-match-labels-")
		diagnose(t, "skipped namespaces", "ok: ")
	})

	t.Run("Pushgateway", func(t *testing.T) {
		url := "--pushgateway-url=" + cluster.PushgatewayURL
		assert.NotEmpty(t, asAdmin(t, 0, url))
		diagnose(t, "Pushgateway", "ok: ", url)
		// This is the workload's group, which a run by hand shares.
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, cluster.PushgatewayURL+"/metrics/job/ingress-reconciler/scope/exclude-namespace=legacy;annotation-prefix=acme.com",
			strings.NewReader(fmt.Sprintf("# HELP %s When a pass last ended without an error.\n# TYPE %[1]s gauge\n%[1]s %d\n", "reconciliation_last_success_timestamp_seconds", time.Now().Add(-5*time.Hour).Unix())))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		diagnose(t, "Pushgateway", "failed: the last success that it holds was 5h ago", url)
		asAdmin(t, 0, url)
		diagnose(t, "Pushgateway", "ok: ", url)
	})
}
