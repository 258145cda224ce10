//go:build e2e && ship

package node

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/node"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	release   = "ingress-reconciler"
	withImage = "--set=image.repository=" + node.Repository + ",image.tag=" + node.Version
)

// install installs the chart until the test ends, and then requires that it leaves no pod.
func install(t *testing.T, values ...string) {
	suite.CleanSlate(t)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(suite.Node().Logs())
		}
		suite.EventuallyInCleanup(t, "the pods gone", func() bool { return len(pods(t, "")) == 0 })
	})
	suite.InstallChart(t, stack.Root(), append([]string{withImage}, values...)...)
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(route.CEL)))
}

// upgrade replaces all values but the image.
func upgrade(t *testing.T, values ...string) {
	suite.Helm(t, append([]string{"upgrade", release, suite.InRoot("manifests", "chart"), "-n", release, withImage}, values...)...)
}

// pods returns those of our namespace that a field selector matches.
func pods(t *testing.T, fields string) []corev1.Pod {
	list, err := suite.Cluster().Client.CoreV1().Pods(release).List(suite.CleanupContext(t), metav1.ListOptions{FieldSelector: fields})
	require.NoError(t, err)
	return list.Items
}

func startJob(t *testing.T, name string) {
	suite.Kubectl(t, "create", "job", "-n", release, name, "--from=cronjob/"+release)
}

// awaitJob returns the first Job that fits.
func awaitJob(t *testing.T, what string, fits func(batchv1.Job) bool) (found batchv1.Job) {
	t.Helper()
	suite.Eventually(t, what, func() bool {
		jobs, err := suite.Cluster().Client.BatchV1().Jobs(release).List(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		i := slices.IndexFunc(jobs.Items, fits)
		if i >= 0 {
			found = jobs.Items[i]
		}
		return i >= 0
	})
	return found
}

func ended(name string, how batchv1.JobConditionType) func(batchv1.Job) bool {
	return func(job batchv1.Job) bool {
		return job.Name == name && slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == how })
	}
}

func requireHelmTest(t *testing.T) {
	assert.Contains(t, suite.Helm(t, "test", release, "-n", release), "Succeeded")
}

func TestShipTheDeploymentRunsRestricted(t *testing.T) {
	install(t, "--set=mode=deployment")
	require.Equal(t, "restricted", suite.Kubectl(t, "get", "namespace", release, "-o", `jsonpath={.metadata.labels.pod-security\.kubernetes\.io/enforce}`))
	suite.Kubectl(t, "rollout", "status", "-n", release, "deployment/"+release, "--timeout=2m")
	ns := suite.NewNamespace(t)
	ns.AddStale("web")
	ns.AwaitBackend("web", "web-new")

	process, err := suite.Node().FindProcess("/ingress-reconciler")
	require.NoError(t, err)
	assert.Equal(t, []int{65532, 65532}, []int{process.User, process.Group})
	assert.FileExists(t, filepath.Join(process.Root, "etc/ssl/certs/ca-certificates.crt"))
	labels, err := suite.Node().ImageLabels()
	require.NoError(t, err)
	assert.Contains(t, labels, "org.opencontainers.image.version:"+node.Version)
	requireHelmTest(t)
}

func TestShipScheduledJobsRunAndEnd(t *testing.T) {
	const bySchedule = "--set=mode=schedule"
	install(t, bySchedule, "--set=suspend=true")
	ns := suite.NewNamespace(t)

	t.Log("a run by hand")
	ns.AddStale("by-hand")
	startJob(t, "by-hand")
	job := awaitJob(t, "the Job complete", ended("by-hand", batchv1.JobComplete))
	assert.Equal(t, "by-hand-new", ns.Backend("by-hand"))
	requireHelmTest(t)

	t.Log("a finished Job expires")
	require.EqualValues(t, 600, *job.Spec.TTLSecondsAfterFinished)
	suite.Kubectl(t, "patch", "-n", release, "job/by-hand", `--patch={"spec":{"ttlSecondsAfterFinished":0}}`)
	suite.Eventually(t, "its deletion", func() bool { return suite.Kubectl(t, "get", "jobs", "-n", release, "-o", "name") == "" })

	t.Log("exit 2 is not retried, and a test that fails shows why")
	upgrade(t, bySchedule, "--set=suspend=true,extraArgs={--no-such-flag}")
	startJob(t, "wrong")
	assert.EqualValues(t, 1, awaitJob(t, "the Job failed", ended("wrong", batchv1.JobFailed)).Status.Failed)
	suite.Diagnose(t, "workload options", "has wrong arguments: unknown flag: --no-such-flag")
	suite.Kubectl(t, "delete", "clusterrolebinding/"+release)
	failed := suite.Start(t, suite.HelmCommand(t, "test", release, "-n", release)).Wait(1)
	assert.Contains(t, failed.Stdout.String()+failed.Stderr.String(), "may not list")

	t.Log("a scheduled repair")
	ns.AddStale("scheduled")
	upgrade(t, bySchedule, "--set=schedule=@every 2s")
	ns.AwaitBackend("scheduled", "scheduled-new")
	suite.Diagnose(t, "workload", "ok: cronjob/ingress-reconciler in namespace ingress-reconciler last succeeded")
}

func TestShipTheREADMERunsAsWritten(t *testing.T) {
	suite.CleanSlate(t)
	suite.Kubectl(t, "delete", "--ignore-not-found", "-f", suite.InRoot("manifests", "base", "rbac.yaml"))
	t.Setenv("GOBIN", t.TempDir())
	_, onCluster, _ := strings.Cut(suite.ReadFile(t, suite.InRoot("README.md")), "## Try it on your cluster")
	installing, using, _ := strings.Cut(onCluster, "Give Kyverno a few seconds")
	suite.WalkThrough(t, stack.Root(), installing)
	defer suite.Helm(t, "uninstall", release, "-n", release)
	options := stack.Policies(route.CEL)
	options.Prefix = "example.com"
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), options))
	defer suite.UseNamespace(t, "shop")
	suite.WalkThrough(t, stack.Root(), using)
}
