//go:build e2e

package commands

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// healthy installs a flavour, and waits until Kyverno has marked it ready.
func healthy(t *testing.T, flavor route.Flavor) {
	options := stack.Policies(flavor)
	options.PlaceholderGuard = true
	suite.UsePolicies(t, options)
	suite.Eventually(t, "a healthy installation", func() bool {
		return suite.Reconciler().Command(t.Context(), "doctor", "--kubeconfig", suite.Cluster().Kubeconfig).Run() == nil
	})
}

// declareKyverno stores a Deployment for doctor to read. Nothing runs it.
func declareKyverno(t *testing.T, tag string) {
	suite.Apply(t, fmt.Sprintf(`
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
	suite.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: ingress-reconciler, namespace: ingress-reconciler}}\n---\n"+suite.ReadFile(t, suite.InRoot("manifests", "base", "cronjob.yaml")))
	suite.SetLastSuccess(t, time.Now())
}

func TestDoctorPassesAHealthyInstallation(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, flavor route.Flavor, ns suite.Namespace) {
		healthy(t, flavor)
		declareKyverno(t, "v1.19.2")
		declareWorkload(t)
		suite.Run(t, 0, suite.PushFlags(t)...)
		pushes := suite.Pushed(t)
		checks := suite.Examine(t, 0, suite.PushFlags(t)...)
		if flavor == route.Classic {
			assert.Contains(t, checks["flavor"], "warning: classic is made of ClusterPolicies")
			delete(checks, "flavor")
		}
		require.Len(t, checks, 12)
		for name, check := range checks {
			assert.True(t, strings.HasPrefix(check, "ok: "), "%s: %s", name, check)
		}
		assert.Equal(t, pushes, suite.Pushed(t))

		// The CronJob's own account may only patch, and may not read Kyverno's objects.
		own := "--kubeconfig=" + suite.Reconciler().Kubeconfig
		assert.Contains(t, suite.Examine(t, 0, own)["admission"], "skipped: not allowed to check")
		ns.AddStale("web")
		before := ns.Get("web")
		checks = suite.Examine(t, 0, own)
		assert.Contains(t, checks["admission"], "ok: in namespace "+ns.Name)
		assert.Contains(t, checks["permissions"], "ok: ")
		assert.Contains(t, checks["Kyverno"], "skipped: not allowed to check")
		assert.Contains(t, checks["policies"], "skipped: not allowed to check")
		assert.Equal(t, before, ns.Get("web"))
	})
}

func TestDoctorNamesWhatIsBroken(t *testing.T) {
	nowhere, _ := stack.FreeAddress()
	change := func(args ...string) func(*testing.T) {
		return func(t *testing.T) {
			suite.ForgetPolicies()
			suite.Kubectl(t, args...)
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
		{"no right to watch", "permissions", "failed: this user may not watch ingresses", 1, suite.ForbidWatching, []string{"--kubeconfig", suite.Reconciler().Kubeconfig, "--watch"}},
		{"no Kyverno Deployment", "Kyverno", "warning: found no Deployment", 3, nil, []string{"--strict"}},
		{"unsafe Kyverno", "Kyverno", "warning: v1.19.1 can be hung", 0, func(t *testing.T) { declareKyverno(t, "v1.19.1") }, nil},
		{"old Kyverno", "Kyverno", "failed: v1.17.2 cannot run the cel policies", 1, func(t *testing.T) { declareKyverno(t, "v1.17.2") }, nil},
		{"another prefix", "policies", `has the prefix "myorg.io", and this binary "example.com"`, 1, nil, []string{"--annotation-prefix=example.com"}},
		{"another flavour", "policies", "failed: ingress-reconciler-classic-resolve is not installed", 1, nil, []string{"--flavor=classic"}},
		{"no Pushgateway", "Pushgateway", "connection refused", 1, nil, []string{"--pushgateway-url=http://" + nowhere}},
		{"no push yet", "Pushgateway", "warning: it can be read, but no run has pushed", 0, nil, suite.PushFlags(t)},
		{"no workload", "workload", "warning: no CronJob or Deployment", 0, nil, nil},
		{"no such namespace", "namespace", "warning: nowhere does not exist", 0, nil, []string{"-n", "nowhere"}},
		{"skipped namespace", "skipped namespaces", "such as kube-system/web", 1, func(t *testing.T) {
			suite.UseNamespace(t, "kube-system").Create(stack.Ingress("web", "app=web"))
		}, nil},
		{"Kyverno down", "admission", "failed calling webhook", 1, func(t *testing.T) { suite.StopKyverno(t, route.CEL) }, nil},
		{"not ready", "policies", "failed: ingress-reconciler-warn is not ready", 1, func(t *testing.T) {
			suite.StopKyverno(t, route.CEL)
			change("patch", "validatingpolicy/ingress-reconciler-warn", "--subresource=status", "--type=merge", `--patch={"status":{"conditionStatus":{"ready":false}}}`)(t)
		}, nil},
		{"another revision", "policies", `has revision "old"`, 1, change("annotate", "--overwrite", "mutatingpolicy/ingress-reconciler-resolve", "ingress-reconciler/revision=old"), nil},
		{"no validation", "admission", "failed: a dry run that matches no Service was not refused", 1, func(t *testing.T) {
			change("delete", "validatingpolicy/ingress-reconciler-validate")(t)
			suite.Eventually(t, "no refusal", func() bool {
				_, err := suite.Cluster().Client.NetworkingV1().Ingresses("default").Create(t.Context(), stack.Ingress("web", "app=none"), suite.DryCreate)
				return err == nil
			})
		}, nil},
		{"no policies", "admission", "failed: a dry run in namespace default was not rewritten", 1, func(t *testing.T) { suite.UsePolicies(t) }, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			healthy(t, route.CEL)
			if c.breakIt != nil {
				c.breakIt(t)
			}
			assert.Contains(t, suite.Examine(t, c.code, c.args...)[c.check], c.says)
		})
	}
}
