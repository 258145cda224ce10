//go:build e2e && ship

package install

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
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestShipChartInstalls(t *testing.T) {
	prefixed := stack.Policies(route.Classic)
	prefixed.Prefix, prefixed.Namespaces = "example.com", []string{"team-a", "123"}
	everything := stack.AllPolicies()
	excluding := stack.Policies(route.CEL)
	excluding.Excluded = []string{"legacy"}
	require.NoError(t, suite.Cluster().EnsureNamespace(t.Context(), "123"))
	suite.Apply(t, `{apiVersion: v1, kind: Secret, metadata: {name: push, namespace: ingress-reconciler}, stringData: {user: u, password: p}}`)

	for name, c := range map[string]struct {
		values  string
		options policy.Options
	}{
		"defaults":   {"{}", stack.Policies(route.CEL)},
		"everything": {`{bridges: true, httproutes: true, gatewayRoutes: [grpcroute, tlsroute, tcproute]}`, everything},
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
			suite.CleanSlate(t)
			ns := suite.UseNamespace(t, "team-a")
			release := strings.Repeat("r", 53-len(name)) + name
			notes := suite.Helm(t, "install", release, suite.InRoot("manifests", "chart"), "-n", "ingress-reconciler", suite.WithImage, "-f", suite.WriteFile(t, "values.yaml", c.values))
			defer suite.Helm(t, "uninstall", release, "-n", "ingress-reconciler")
			assert.Contains(t, notes, "by hand")
			rendered := suite.Helm(t, "get", "manifest", release, "-n", "ingress-reconciler")

			c.options.PlaceholderGuard = true
			printed, err := policy.Render(c.options)
			require.NoError(t, err)
			assert.Subset(t, suite.Decode(t, rendered), suite.Decode(t, string(printed)), "the chart's policies must be the binary's")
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
			require.Contains(t, suite.Helm(t, "version", "--short"), fmt.Sprint("v", major, "."))
			suite.CleanSlate(t)
			test(t, major)
		})
	}
}

func TestShipChartTakesOverAppliedPolicies(t *testing.T) {
	forEachHelm(t, func(t *testing.T, major int) {
		suite.Kubectl(t, "apply", "-k", suite.InRoot("policy"))
		flags := map[int][]string{3: {"--take-ownership"}, 4: {"--take-ownership", "--force-conflicts"}}[major]
		requireWorkloadRepairs(t, suite.InstallChart(t, stack.Root(), flags...), stack.Policies(route.CEL), suite.NewNamespace(t))
	})
}

func TestShipAnUpgradeCuresWhatDoctorFindsInAHelmInstall(t *testing.T) {
	forEachHelm(t, func(t *testing.T, _ int) {
		rendered := suite.InstallChart(t, stack.Root(), "--set=annotationPrefix=acme.com")
		suite.SetLastSuccess(t, time.Now())
		for _, c := range []struct{ check, says, breakIt string }{
			{"policies", "is not installed", "delete mutatingpolicies,validatingpolicies --all"},
			{"guard", "is not installed", "delete validatingadmissionpolicybinding/ingress-reconciler-placeholder-guard"},
			{"workload", "is suspended", `patch -n ingress-reconciler cronjob/ingress-reconciler --patch={"spec":{"suspend":true}}`},
			{"workload permissions", "may not list", "delete clusterrolebinding/ingress-reconciler"},
		} {
			suite.Kubectl(t, strings.Fields(c.breakIt)...)
			assert.NotEmpty(t, suite.Diagnose(t, c.check, c.says).Cure)
			suite.UpgradeChartAsItIs(t)
			suite.Diagnose(t, c.check, "ok: ")
		}
		requireWorkloadRepairs(t, rendered, suite.AcmePolicies(), suite.NewNamespace(t))
	})
}

func TestShipChartTakesPlatformValues(t *testing.T) {
	suite.CleanSlate(t)
	suite.Apply(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: ours, namespace: ingress-reconciler}}")
	rendered := suite.InstallChart(t, stack.Root(), "-f", suite.WriteFile(t, "values.yaml", `
commonLabels: {team: edge, app.kubernetes.io/name: ignored}
podLabels: {tier: "1"}
podAnnotations: {sidecar.istio.io/inject: "false"}
extraEnv: [{name: INGRESS_RECONCILER_MAX_PATCHES, value: "50"}]
serviceAccount: {create: false, name: ours}
podSecurityContext: {runAsUser: 1234}
securityContext: {readOnlyRootFilesystem: false}
monitoring: {enabled: true, runbookUrl: "https://wiki.example.com/runbook"}`))
	for _, object := range suite.Decode(t, rendered) {
		assert.Equal(t, "edge", object.GetLabels()["team"], object.GetKind())
	}
	assert.Contains(t, rendered, "runbook_url: https://wiki.example.com/runbook#")
	assert.NotContains(t, rendered, "docs/runbook.md")
	pod := suite.PodOf(t, rendered)
	assert.Subset(t, pod.Labels, map[string]string{"team": "edge", "tier": "1", "app.kubernetes.io/name": "ingress-reconciler"})
	assert.Equal(t, "false", pod.Annotations["sidecar.istio.io/inject"])
	assert.Equal(t, "ours", pod.Spec.ServiceAccountName)
	assert.EqualValues(t, 1234, *pod.Spec.SecurityContext.RunAsUser)
	assert.False(t, *pod.Spec.Containers[0].SecurityContext.ReadOnlyRootFilesystem)
	assert.Equal(t, []corev1.EnvVar{probesOn, {Name: "INGRESS_RECONCILER_MAX_PATCHES", Value: "50"}}, pod.Spec.Containers[0].Env)
	requireWorkloadRepairs(t, rendered, stack.Policies(route.CEL), suite.NewNamespace(t))
}

func TestShipChartWithRolesAloneBridgesItsNamespaces(t *testing.T) {
	suite.CleanSlate(t)
	ns, other := suite.NewNamespace(t), suite.NewNamespace(t)
	suite.Helm(t, "install", "roles", suite.InRoot("manifests", "chart"), "-n", "ingress-reconciler", suite.WithImage, "--set", "bridges=true,namespaces={"+ns.Name+","+other.Name+"}")
	defer suite.Helm(t, "uninstall", "roles", "-n", "ingress-reconciler")
	rendered := suite.Helm(t, "get", "manifest", "roles", "-n", "ingress-reconciler")
	require.NotContains(t, rendered, "kind: ClusterRoleBinding")
	options := stack.Policies(route.CEL)
	options.Namespaces = []string{ns.Name}
	require.NoError(t, errors.Join(suite.Cluster().AggregateRoles(t.Context()), suite.Cluster().AwaitPolicies(t.Context(), options)))

	other.ConsentTo(ns.Name)
	other.AddService("far", "app=web")
	ns.Create(suite.Annotate(stack.Ingress("web", "app=web"), "namespace", other.Name))
	running := suite.Start(t, suite.CommandOf(t, suite.PodOf(t, rendered)))
	awaitRepairEvents(ns, 1)
	assert.Equal(t, other.Addresses("far"), ns.Endpoints("web"))
	require.NoError(t, running.Cmd.Process.Signal(syscall.SIGTERM))
	running.Wait(0)
}

func TestShipChartScheduleFollowsTheWatch(t *testing.T) {
	for seconds, want := range map[int]string{
		30: "* * * * *", 75: "* * * * *", 76: "@every 61s", 135: "*/2 * * * *", 300: "@every 285s", 435: "@every 420s", 1000000: "@every 999985s",
	} {
		var cronJob batchv1.CronJob
		rendered := suite.Helm(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--show-only=templates/cronjob.yaml",
			"-f", suite.WriteFile(t, "values.yaml", fmt.Sprint("watchForSeconds: ", seconds)))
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
		rendered := suite.Helm(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--set", set)
		assert.Equal(t, want, strings.Contains(rendered, "kind: ValidatingAdmissionPolicy"), set)
	}
}

func TestShipChartRefusesWrongValues(t *testing.T) {
	for set, want := range map[string]string{
		"shedule=x": "shedule", "mode=cron": "mode", "annotationPrefix=a.io/": "annotationPrefix", "namespaces={a'b}": "namespaces",
		"image.digest=abc": "digest", "pushgateway.url=http://u:p@h": "url", "pushgateway.secret.tokenKey=t": "needs both a name",
		"namespaces={a},excludeNamespaces={a}": "is in both", "monitoring.podMonitor.enabled=true": "needs mode deployment",
		"bridges=true,policy.flavor=classic": "need policy.flavor cel", "image.repository=": "make image",
		"probe=sometimes": "probe", "probe=null": "probe", "policy.cacheNamespaces={a}": "cacheNamespaces",
	} {
		refusal := suite.Start(t, suite.HelmCommand(t, "template", suite.InRoot("manifests", "chart"), suite.WithImage, "--set", set)).Wait(1)
		assert.Contains(t, refusal.Stderr.String(), want)
	}
}
