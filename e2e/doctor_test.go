//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
	"github.com/myorg/ingress-reconciler/selector"
)

// examine returns "status: detail" by check. It runs as an administrator, unless
// the arguments say otherwise.
func examine(t *testing.T, code int, args ...string) map[string]string {
	t.Helper()
	report := subcommand(t, code, append([]string{"doctor", "-o", "json", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	checks := map[string]string{}
	for _, check := range parseJSON[struct{ Checks []doctor.Check }](t, report).Checks {
		checks[check.Name] = string(check.Status) + ": " + check.Detail
		if check.Status == doctor.Failed || check.Status == doctor.Warning {
			assert.NotEmpty(t, check.Cure, check.Name)
		}
	}
	return checks
}

// healthy installs a flavour, and waits until Kyverno has marked it ready.
func healthy(t *testing.T, flavor selector.Flavor) {
	options := stack.Policies(flavor)
	options.PlaceholderGuard = true
	usePolicies(t, options)
	eventually(t, "a healthy installation", func() bool {
		return reconciler.Command(t.Context(), "doctor", "--kubeconfig", cluster.Kubeconfig).Run() == nil
	})
}

// declareKyverno stores a Deployment for doctor to read. Nothing runs it.
func declareKyverno(t *testing.T, tag string) {
	apply(t, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: kyverno-admission-controller, namespace: kyverno, labels: {app.kubernetes.io/component: admission-controller}}
spec:
  selector: {matchLabels: {a: b}}
  template:
    metadata: {labels: {a: b}}
    spec: {containers: [{name: kyverno, image: "example.com:5000/kyverno/kyverno:%s"}]}`, tag))
}

// declareWorkload stores the shipped CronJob as if it had just succeeded. Nothing runs it.
func declareWorkload(t *testing.T) {
	apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: ingress-reconciler, namespace: ingress-reconciler}}\n---\n"+readFile(t, inRoot("manifests", "base", "cronjob.yaml")))
	setLastSuccess(t, time.Now())
}

func setLastSuccess(t *testing.T, at time.Time) {
	kubectl(t, "patch", "-n", "ingress-reconciler", "cronjob/ingress-reconciler", "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status":{"active":[{"name":"watching"}],"lastScheduleTime":%q,"lastSuccessfulTime":%[1]q}}`, at.Format(time.RFC3339)))
}

func TestDoctorPassesAHealthyInstallation(t *testing.T) {
	forEachFlavor(t, func(t *testing.T, flavor selector.Flavor, ns namespace) {
		healthy(t, flavor)
		declareKyverno(t, "v1.19.2")
		declareWorkload(t)
		run(t, 0, pushFlags(t)...)
		pushes := pushed(t)
		checks := examine(t, 0, pushFlags(t)...)
		if flavor == selector.Classic {
			assert.Contains(t, checks["flavor"], "warning: classic is made of ClusterPolicies")
			delete(checks, "flavor")
		}
		require.Len(t, checks, 11)
		for name, check := range checks {
			assert.True(t, strings.HasPrefix(check, "ok: "), "%s: %s", name, check)
		}
		assert.Equal(t, pushes, pushed(t))

		// The CronJob's own account may only patch, and may not read Kyverno's objects.
		own := "--kubeconfig=" + reconciler.Kubeconfig
		assert.Contains(t, examine(t, 0, own)["admission"], "skipped: not allowed to check")
		ns.addStale("web")
		before := ns.get("web")
		checks = examine(t, 0, own)
		assert.Contains(t, checks["admission"], "ok: in namespace "+ns.name)
		assert.Contains(t, checks["permissions"], "ok: ")
		assert.Contains(t, checks["Kyverno"], "skipped: not allowed to check")
		assert.Contains(t, checks["policies"], "skipped: not allowed to check")
		assert.Equal(t, before, ns.get("web"))
	})
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	nowhere, _ := stack.FreeAddress()
	change := func(args ...string) func(*testing.T) {
		return func(t *testing.T) {
			installed = ""
			kubectl(t, args...)
		}
	}
	for _, c := range []struct {
		name, check, says string
		code              int
		breakIt           func(*testing.T)
		args              []string
	}{
		{"no cluster", "API server", "failed: read the kubeconfig", 1, nil, []string{"--context=none"}},
		{"no rights", "permissions", "failed: this user may not list ingresses", 1, nil, []string{"--as=nobody"}},
		{"no right to watch", "permissions", "failed: this user may not watch ingresses", 1, forbidWatching, []string{"--kubeconfig", reconciler.Kubeconfig, "--watch"}},
		{"no Kyverno Deployment", "Kyverno", "warning: found no Deployment", 3, nil, []string{"--strict"}},
		{"unsafe Kyverno", "Kyverno", "warning: v1.19.1 can be hung", 0, func(t *testing.T) { declareKyverno(t, "v1.19.1") }, nil},
		{"old Kyverno", "Kyverno", "failed: v1.17.2 cannot run the cel policies", 1, func(t *testing.T) { declareKyverno(t, "v1.17.2") }, nil},
		{"another prefix", "policies", `has the prefix "myorg.io", and this binary "example.com"`, 1, nil, []string{"--annotation-prefix=example.com"}},
		{"another flavour", "policies", "failed: ingress-reconciler-classic-resolve is not installed", 1, nil, []string{"--flavor=classic"}},
		{"no Pushgateway", "Pushgateway", "connection refused", 1, nil, []string{"--pushgateway-url=http://" + nowhere}},
		{"no push yet", "Pushgateway", "warning: it can be read, but no run has pushed", 0, nil, pushFlags(t)},
		{"no workload", "workload", "warning: no CronJob or Deployment", 0, nil, nil},
		{"no such namespace", "namespace", "warning: nowhere does not exist", 0, nil, []string{"-n", "nowhere"}},
		{"skipped namespace", "skipped namespaces", "such as kube-system/web", 1, func(t *testing.T) {
			useNamespace(t, "kube-system").create(stack.Ingress("web", "app=web"))
		}, nil},
		{"Kyverno down", "admission", "failed calling webhook", 1, func(t *testing.T) { stopKyverno(t, selector.CEL) }, nil},
		{"not ready", "policies", "failed: ingress-reconciler-warn is not ready", 1, func(t *testing.T) {
			stopKyverno(t, selector.CEL)
			change("patch", "validatingpolicy/ingress-reconciler-warn", "--subresource=status", "--type=merge", `--patch={"status":{"conditionStatus":{"ready":false}}}`)(t)
		}, nil},
		{"another revision", "policies", `has revision "old"`, 1, change("annotate", "--overwrite", "mutatingpolicy/ingress-reconciler-resolve", "ingress-reconciler/revision=old"), nil},
		{"no validation", "admission", "failed: a dry run that matches no Service was not refused", 1, func(t *testing.T) {
			change("delete", "validatingpolicy/ingress-reconciler-validate")(t)
			eventually(t, "no refusal", func() bool {
				_, err := cluster.Client.NetworkingV1().Ingresses("default").Create(t.Context(), stack.Ingress("web", "app=none"), dryCreate)
				return err == nil
			})
		}, nil},
		{"no policies", "admission", "failed: a dry run in namespace default was not rewritten", 1, func(t *testing.T) { usePolicies(t) }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			healthy(t, selector.CEL)
			if c.breakIt != nil {
				c.breakIt(t)
			}
			assert.Contains(t, examine(t, c.code, c.args...)[c.check], c.says)
		})
	}
}
