//go:build e2e && ship

package e2e

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/policy"
)

const ownNamespace = "ingress-reconciler"

// startNode stands in for a kubelet. It runs each new pod of our namespace as the image's
// user, in a root that has only the binary and the ServiceAccount's files. It needs root.
func startNode(t *testing.T) {
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	started := map[types.UID]bool{}
	running.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			pods, _ := cluster.Client.CoreV1().Pods(ownNamespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
			for _, pod := range pods.Items {
				if !started[pod.UID] {
					started[pod.UID] = true
					running.Go(func() {
						if err := runPod(ctx, t, &pod); ctx.Err() == nil {
							assert.NoError(t, err)
						}
					})
				}
			}
		}, 50*time.Millisecond)
	})
}

func runPod(ctx context.Context, t *testing.T, pod *corev1.Pod) error {
	config, err := cluster.ConfigFor(ctx, pod.Namespace, pod.Spec.ServiceAccountName)
	if err != nil {
		return err
	}
	root := filepath.Join(cluster.Dir, string(pod.UID))
	if output, err := exec.CommandContext(ctx, "sh", "-ec", `umask 022; d=$0/var/run/secrets/kubernetes.io/serviceaccount; mkdir -p "$d"
		cat "$1" > "$d/ca.crt"; printf %s "$2" > "$d/token"; printf %s "$3" > "$d/namespace"; ln "$4" "$0/ingress-reconciler"`,
		root, config.CAFile, config.BearerToken, pod.Namespace, reconciler.Path).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	server, _ := url.Parse(config.Host)
	cmd := exec.CommandContext(ctx, "/ingress-reconciler", pod.Spec.Containers[0].Args...)
	cmd.Dir, cmd.Env = "/", []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 65532, Gid: 65532}}
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	t.Logf("%s: %s\n%.1000s", pod.Name, cmd.ProcessState, log)
	phase := map[bool]corev1.PodPhase{true: corev1.PodSucceeded, false: corev1.PodFailed}[err == nil]
	_, err = cluster.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, fmt.Appendf(nil,
		`{"status": {"phase": %q, "containerStatuses": [{"name": "ingress-reconciler", "state": {"terminated": {"exitCode": %d}}}]}}`, phase, cmd.ProcessState.ExitCode()),
		metav1.PatchOptions{}, "status")
	return err
}

// awaitJob returns the first Job that fits.
func awaitJob(t *testing.T, what string, fits func(batchv1.Job) bool) (found batchv1.Job) {
	t.Helper()
	eventually(t, what, func() bool {
		jobs, err := cluster.Client.BatchV1().Jobs(ownNamespace).List(t.Context(), metav1.ListOptions{})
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

func TestShipJobsRunUnderTheRealControllers(t *testing.T) {
	cleanSlate(t)
	controllers, err := cluster.StartControllers(t.Context(), "cronjob-controller", "job-controller", "ttl-after-finished-controller")
	require.NoError(t, err)
	t.Cleanup(controllers.Kill)
	installChart(t, stack.Root(), "--set=suspend=true")
	require.NoError(t, cluster.AwaitPolicies(t.Context(), stack.Policies(policy.CEL)))
	startNode(t)
	ns := newNamespace(t)
	configure := func(values ...string) {
		args := []string{"upgrade", ownNamespace, inRoot("manifests", "chart"), "-n", ownNamespace}
		for _, value := range values {
			args = append(args, "--set="+value)
		}
		helm(t, args...)
	}
	startJob := func(name string) {
		kubectl(t, "create", "job", "-n", ownNamespace, name, "--from=cronjob/ingress-reconciler")
	}

	t.Log("a run by hand")
	ns.addStale("by-hand")
	startJob("by-hand")
	job := awaitJob(t, "the Job complete", ended("by-hand", batchv1.JobComplete))
	assert.Equal(t, "by-hand-new", ns.backend("by-hand"))

	t.Log("a finished Job expires")
	require.EqualValues(t, 3600, *job.Spec.TTLSecondsAfterFinished)
	kubectl(t, "patch", "-n", ownNamespace, "job/by-hand", `--patch={"spec":{"ttlSecondsAfterFinished":0}}`)
	awaitJob(t, "its deletion", func(job batchv1.Job) bool { return job.DeletionTimestamp != nil })

	t.Log("helm test")
	assert.Contains(t, helm(t, "test", ownNamespace, "-n", ownNamespace), "Succeeded")

	t.Log("exit 2 is not retried")
	configure("suspend=true", "extraArgs={--no-such-flag}")
	startJob("wrong")
	assert.EqualValues(t, 1, awaitJob(t, "the Job failed", ended("wrong", batchv1.JobFailed)).Status.Failed)
	diagnose(t, "workload options", "has wrong arguments: unknown flag: --no-such-flag")

	t.Log("a scheduled repair")
	ns.addStale("scheduled")
	configure("schedule=@every 2s")
	ns.awaitBackend("scheduled", "scheduled-new")
	diagnose(t, "workload", "ok: cronjob/ingress-reconciler in namespace ingress-reconciler last succeeded")

	t.Log("watching Jobs follow each other, whatever the schedule")
	configure("mode=watch", "watchForSeconds=61", "schedule=*/5 * * * *")
	watches := func(job batchv1.Job) bool {
		return slices.Contains(job.Spec.Template.Spec.Containers[0].Args, "--watch-for=61s")
	}
	first := awaitJob(t, "a watching Job", watches)
	ns.replaceService("scheduled-new", "scheduled-3", "app=scheduled")
	ns.awaitBackend("scheduled", "scheduled-3")
	first = awaitJob(t, "its end", ended(first.Name, batchv1.JobComplete))
	next := awaitJob(t, "the next", func(job batchv1.Job) bool { return watches(job) && job.Name != first.Name })
	due, err := time.Parse(time.RFC3339, next.Annotations[batchv1.CronJobScheduledTimestampAnnotation])
	require.NoError(t, err)
	assert.False(t, due.After(first.Status.CompletionTime.Time), "the next Job must have been due already")
	t.Logf("the next Job was made %s after the first had ended", next.CreationTimestamp.Sub(first.Status.CompletionTime.Time))
	ns.replaceService("scheduled-3", "scheduled-4", "app=scheduled")
	ns.awaitBackend("scheduled", "scheduled-4")
}
