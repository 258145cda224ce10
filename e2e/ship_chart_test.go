//go:build e2e && ship

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector"
)

func helmCommand(t *testing.T, args ...string) *exec.Cmd {
	return exec.CommandContext(t.Context(), "helm", append(args, "--kubeconfig", cluster.Kubeconfig)...)
}

func helm(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, helmCommand(t, args...))
}

// withImage sets the one value that the chart requires.
const withImage = "--set=image.repository=example.com/ir"

func TestShipChartInstalls(t *testing.T) {
	prefixed := stack.Policies(selector.Classic)
	prefixed.Prefix, prefixed.Namespaces = "example.com", []string{"team-a", "123"}
	everything := stack.AllPolicies()
	everything.Cached = []string{"team-a", "123"}
	excluding := stack.Policies(selector.CEL)
	excluding.Excluded = []string{"legacy"}
	require.NoError(t, cluster.EnsureNamespace(t.Context(), "123"))
	apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: push, namespace: ingress-reconciler}, stringData: {user: u, password: p}}`)

	for name, c := range map[string]struct {
		values  string
		options policy.Options
	}{
		"defaults":   {"{}", stack.Policies(selector.CEL)},
		"everything": {`{bridges: true, httproutes: true, gatewayRoutes: [grpcroute, tlsroute, tcproute], policy: {cacheNamespaces: [team-a, "123"]}}`, everything},
		"namespaced": {`
mode: schedule
annotationPrefix: example.com
namespaces: [team-a, "123"]
policy: {flavor: classic}
timeZone: Europe/Paris
suspend: true
image: {repository: example.com/ir, digest: "sha256:` + strings.Repeat("a", 64) + `"}
imagePullSecrets: [{name: pull}]
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{operator: Exists}]`, prefixed},
		"monitored": {`
mode: deployment
excludeNamespaces: [legacy]
monitoring: {enabled: true, labels: {release: prometheus}, podMonitor: {enabled: true}}
networkPolicy: {enabled: true}
extraArgs: [--max-patches=50]
pushgateway: {url: "http://push.example:9091", labels: {cluster: "a: b"}, secret: {name: push, usernameKey: user, passwordKey: password}}`, excluding},
	} {
		t.Run(name, func(t *testing.T) {
			cleanSlate(t)
			ns := useNamespace(t, "team-a")
			release := strings.Repeat("r", 53-len(name)) + name
			notes := helm(t, "install", release, inRoot("manifests", "chart"), "-n", "ingress-reconciler", withImage, "-f", writeFile(t, "values.yaml", c.values))
			defer helm(t, "uninstall", release, "-n", "ingress-reconciler")
			assert.Contains(t, notes, "by hand")
			rendered := helm(t, "get", "manifest", release, "-n", "ingress-reconciler")

			c.options.PlaceholderGuard = true
			printed, err := policy.Render(c.options)
			require.NoError(t, err)
			assert.Subset(t, decode(t, rendered), decode(t, string(printed)), "the chart's policies must be the binary's")
			requireWorkloadRepairs(t, rendered, c.options, ns)
		})
	}
}

// forEachHelm runs a test with each major version first on the path.
func forEachHelm(t *testing.T, test func(t *testing.T, major int)) {
	for major, name := range map[int]string{3: "helm3", 4: "helm"} {
		t.Run(fmt.Sprint("Helm ", major), func(t *testing.T) {
			path, err := exec.LookPath(name)
			require.NoError(t, err)
			dir := t.TempDir()
			require.NoError(t, os.Symlink(path, filepath.Join(dir, "helm")))
			t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
			require.Contains(t, helm(t, "version", "--short"), fmt.Sprint("v", major, "."))
			cleanSlate(t)
			test(t, major)
		})
	}
}

// installChart installs the release ingress-reconciler of a checkout until the test ends, and returns its manifest.
func installChart(t *testing.T, checkout string, args ...string) string {
	kubectl(t, "delete", "--ignore-not-found", "-f", inRoot("manifests", "base", "rbac.yaml"))
	helm(t, append([]string{"install", "ingress-reconciler", filepath.Join(checkout, "manifests", "chart"), "-n", "ingress-reconciler", withImage}, args...)...)
	t.Cleanup(func() {
		output(t, exec.CommandContext(cleanupContext(t), "helm", "uninstall", "ingress-reconciler", "-n", "ingress-reconciler", "--kubeconfig", cluster.Kubeconfig))
	})
	require.NoError(t, cluster.AggregateRoles(t.Context()))
	return helm(t, "get", "manifest", "ingress-reconciler", "-n", "ingress-reconciler")
}

func TestShipChartTakesOverAppliedPolicies(t *testing.T) {
	forEachHelm(t, func(t *testing.T, major int) {
		kubectl(t, "apply", "-k", inRoot("policy"))
		flags := map[int][]string{3: {"--take-ownership"}, 4: {"--take-ownership", "--force-conflicts"}}[major]
		requireWorkloadRepairs(t, installChart(t, stack.Root(), flags...), stack.Policies(selector.CEL), newNamespace(t))
	})
}

func TestShipDoctorCuresAHelmInstallWithHelm(t *testing.T) {
	forEachHelm(t, func(t *testing.T, _ int) {
		rendered := installChart(t, stack.Root(), "--set=annotationPrefix=acme.com")
		setLastSuccess(t, time.Now())
		for _, c := range []struct{ check, says, breakIt string }{
			{"policies", "is not installed", "delete mutatingpolicies,validatingpolicies --all"},
			{"guard", "is not installed", "delete validatingadmissionpolicybinding/ingress-reconciler-placeholder-guard"},
			{"workload", "is suspended", `patch -n ingress-reconciler cronjob/ingress-reconciler --patch={"spec":{"suspend":true}}`},
			{"workload permissions", "may not list", "delete clusterrolebinding/ingress-reconciler"},
		} {
			kubectl(t, strings.Fields(c.breakIt)...)
			check := diagnose(t, c.check, c.says)
			assert.Contains(t, check.Command, "helm upgrade")
			followCure(t, check)
		}
		requireWorkloadRepairs(t, rendered, acmePolicies(), newNamespace(t))
	})
}

func TestShipChartTakesPlatformValues(t *testing.T) {
	cleanSlate(t)
	apply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: ours, namespace: ingress-reconciler}}")
	rendered := installChart(t, stack.Root(), "-f", writeFile(t, "values.yaml", `
commonLabels: {team: edge, app.kubernetes.io/name: ignored}
podLabels: {tier: "1"}
podAnnotations: {sidecar.istio.io/inject: "false"}
extraEnv: [{name: INGRESS_RECONCILER_MAX_PATCHES, value: "50"}]
serviceAccount: {create: false, name: ours}
podSecurityContext: {runAsUser: 1234}
securityContext: {readOnlyRootFilesystem: false}
monitoring: {enabled: true, runbookUrl: "https://wiki.example.com/runbook"}`))
	for _, object := range decode(t, rendered) {
		assert.Equal(t, "edge", object.GetLabels()["team"], object.GetKind())
	}
	assert.Contains(t, rendered, "runbook_url: https://wiki.example.com/runbook#")
	assert.NotContains(t, rendered, "docs/runbook.md")
	pod := podOf(t, rendered)
	assert.Subset(t, pod.Labels, map[string]string{"team": "edge", "tier": "1", "app.kubernetes.io/name": "ingress-reconciler"})
	assert.Equal(t, "false", pod.Annotations["sidecar.istio.io/inject"])
	assert.Equal(t, "ours", pod.Spec.ServiceAccountName)
	assert.EqualValues(t, 1234, *pod.Spec.SecurityContext.RunAsUser)
	assert.False(t, *pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	assert.Equal(t, "50", pod.Spec.Containers[0].Env[0].Value)
	requireWorkloadRepairs(t, rendered, stack.Policies(selector.CEL), newNamespace(t))
}

func TestShipChartWithRolesAloneBridgesItsNamespaces(t *testing.T) {
	cleanSlate(t)
	ns, other := newNamespace(t), newNamespace(t)
	helm(t, "install", "roles", inRoot("manifests", "chart"), "-n", "ingress-reconciler", withImage, "--set", "bridges=true,namespaces={"+ns.name+","+other.name+"}")
	defer helm(t, "uninstall", "roles", "-n", "ingress-reconciler")
	rendered := helm(t, "get", "manifest", "roles", "-n", "ingress-reconciler")
	require.NotContains(t, rendered, "kind: ClusterRoleBinding")
	options := stack.Policies(selector.CEL)
	options.Namespaces = []string{ns.name}
	require.NoError(t, errors.Join(cluster.AggregateRoles(t.Context()), cluster.AwaitPolicies(t.Context(), options)))

	other.consentTo(ns.name)
	other.addService("far", "app=web")
	ns.create(annotate(stack.Ingress("web", "app=web"), "namespace", other.name))
	running := start(t, commandOf(t, podOf(t, rendered)))
	ns.awaitRepairEvents(1)
	assert.Equal(t, other.addresses("far"), ns.endpoints("web"))
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGTERM))
	running.wait(0)
}

func TestShipChartScheduleFollowsTheWatch(t *testing.T) {
	for seconds, want := range map[int]string{
		30: "* * * * *", 75: "* * * * *", 76: "@every 61s", 135: "*/2 * * * *", 300: "@every 285s", 435: "@every 420s", 1000000: "@every 999985s",
	} {
		var cronJob batchv1.CronJob
		rendered := helm(t, "template", inRoot("manifests", "chart"), withImage, "--show-only=templates/cronjob.yaml",
			"-f", writeFile(t, "values.yaml", fmt.Sprint("watchForSeconds: ", seconds)))
		require.NoError(t, yaml.Unmarshal([]byte(rendered), &cronJob))
		assert.Equal(t, want, cronJob.Spec.Schedule)
		assert.Contains(t, rendered, fmt.Sprintf("--watch-for=%ds", seconds))
		assert.Greater(t, *cronJob.Spec.JobTemplate.Spec.ActiveDeadlineSeconds, int64(seconds))
		assert.Equal(t, strings.HasPrefix(want, "@every"), cronJob.Spec.StartingDeadlineSeconds == nil, "with a starting deadline, @every is never due")
	}
}

func TestShipChartGuardFollowsThePoliciesUnlessSet(t *testing.T) {
	for set, want := range map[string]bool{
		"policy.install=true": true, "policy.placeholderGuard=false": false,
		"policy.install=false": false, "policy.install=false,policy.placeholderGuard=true": true,
	} {
		rendered := helm(t, "template", inRoot("manifests", "chart"), withImage, "--set", set)
		assert.Equal(t, want, strings.Contains(rendered, "kind: ValidatingAdmissionPolicy"), set)
	}
}

func TestShipChartRefusesWrongValues(t *testing.T) {
	for set, want := range map[string]string{
		"shedule=x": "shedule", "mode=cron": "mode", "annotationPrefix=a.io/": "annotationPrefix", "namespaces={a'b}": "namespaces",
		"image.digest=abc": "digest", "pushgateway.url=http://u:p@h": "url", "pushgateway.secret.tokenKey=t": "needs both a name",
		"namespaces={a},excludeNamespaces={a}": "is in both", "monitoring.podMonitor.enabled=true": "needs mode deployment",
		"bridges=true,policy.flavor=classic": "need policy.flavor cel", "image.repository=": "make image",
	} {
		refusal := start(t, helmCommand(t, "template", inRoot("manifests", "chart"), withImage, "--set", set)).wait(1)
		assert.Contains(t, refusal.stderr.String(), want)
	}
}
