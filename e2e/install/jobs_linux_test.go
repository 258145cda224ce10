//go:build e2e && ship

package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector"
)

const ownNamespace = "ingress-reconciler"

// missingImage is one that the node cannot pull.
const missingImage = "example.com/missing"

// node stands in for a kubelet. It runs each new pod of our namespace as the image's
// user, in a root that has only the binary and the ServiceAccount's files. It needs root.
type node struct {
	// dead leaves new pods bound and running for ever, as a node that stops answering does.
	dead atomic.Bool
	// running and started count processes, and lost counts the pods on the dead node.
	running, started, lost atomic.Int32
}

// startNode also starts the controllers that make the pods.
func startNode(t *testing.T) *node {
	suite.RequireIsolation(t)
	n := &node{}
	pending := func(ctx context.Context) []corev1.Pod {
		pods, _ := suite.Cluster().Client.CoreV1().Pods(ownNamespace).List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
		return pods.Items
	}
	// No garbage collector has removed what earlier tests left.
	suite.Kubectl(t, "delete", "jobs", "--all", "--wait=false", "-n", ownNamespace)
	seen := map[types.UID]bool{}
	for _, pod := range pending(t.Context()) {
		seen[pod.UID] = true
	}
	controllers, err := suite.Cluster().StartControllers(t.Context(), "cronjob-controller", "job-controller", "ttl-after-finished-controller")
	require.NoError(t, err)
	t.Cleanup(controllers.Kill)

	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			for _, pod := range pending(ctx) {
				if !seen[pod.UID] && !strings.HasPrefix(pod.Spec.Containers[0].Image, missingImage) {
					seen[pod.UID] = true
					running.Go(func() {
						if err := n.take(ctx, t, &pod); ctx.Err() == nil {
							assert.NoError(t, err)
						}
					})
				}
			}
		}, 50*time.Millisecond)
	})
	return n
}

func (n *node) take(ctx context.Context, t *testing.T, pod *corev1.Pod) error {
	if n.dead.Load() {
		defer n.lost.Add(1)
		pods := suite.Cluster().Client.CoreV1().Pods(pod.Namespace)
		bindErr := pods.Bind(ctx, &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: corev1.ObjectReference{Name: "dead"}}, metav1.CreateOptions{})
		_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, []byte(`{"status": {"phase": "Running"}}`), metav1.PatchOptions{}, "status")
		return errors.Join(bindErr, err)
	}
	n.running.Add(1)
	defer n.running.Add(-1)
	n.started.Add(1)
	return runPod(ctx, t, pod)
}

func runPod(ctx context.Context, t *testing.T, pod *corev1.Pod) error {
	config, err := suite.Cluster().ConfigFor(ctx, pod.Namespace, pod.Spec.ServiceAccountName)
	if err != nil {
		return err
	}
	root := filepath.Join(suite.Cluster().Dir, string(pod.UID))
	if output, err := exec.CommandContext(ctx, "sh", "-ec", `umask 022; d=$0/var/run/secrets/kubernetes.io/serviceaccount; mkdir -p "$d"
		cat "$1" > "$d/ca.crt"; printf %s "$2" > "$d/token"; printf %s "$3" > "$d/namespace"; ln "$4" "$0/ingress-reconciler"`,
		root, config.CAFile, config.BearerToken, pod.Namespace, suite.Reconciler().Path).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	server, _ := url.Parse(config.Host)
	cmd := exec.CommandContext(ctx, "/ingress-reconciler", pod.Spec.Containers[0].Args...)
	cmd.Dir, cmd.Env = "/", []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	for _, variable := range pod.Spec.Containers[0].Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 65532, Gid: 65532}}
	log, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return err
	}
	t.Logf("%s: %s\n%.1000s", pod.Name, cmd.ProcessState, log)
	phase := map[bool]corev1.PodPhase{true: corev1.PodSucceeded, false: corev1.PodFailed}[err == nil]
	_, err = suite.Cluster().Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, fmt.Appendf(nil,
		`{"status": {"phase": %q, "containerStatuses": [{"name": "ingress-reconciler", "state": {"terminated": {"exitCode": %d}}}]}}`, phase, cmd.ProcessState.ExitCode()),
		metav1.PatchOptions{}, "status")
	return err
}

// awaitJob returns the first Job that fits.
func awaitJob(t *testing.T, what string, fits func(batchv1.Job) bool) (found batchv1.Job) {
	t.Helper()
	suite.Eventually(t, what, func() bool {
		jobs, err := suite.Cluster().Client.BatchV1().Jobs(ownNamespace).List(t.Context(), metav1.ListOptions{})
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
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root(), "--set=suspend=true,mode=schedule")
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(selector.CEL)))
	startNode(t)
	ns := suite.NewNamespace(t)
	configure := func(values ...string) {
		args := []string{"upgrade", ownNamespace, suite.InRoot("manifests", "chart"), "-n", ownNamespace, suite.WithImage, "--set=mode=schedule"}
		for _, value := range values {
			args = append(args, "--set="+value)
		}
		suite.Helm(t, args...)
	}
	startJob := func(name string) {
		suite.Kubectl(t, "create", "job", "-n", ownNamespace, name, "--from=cronjob/ingress-reconciler")
	}

	t.Log("a run by hand")
	ns.AddStale("by-hand")
	startJob("by-hand")
	job := awaitJob(t, "the Job complete", ended("by-hand", batchv1.JobComplete))
	assert.Equal(t, "by-hand-new", ns.Backend("by-hand"))

	t.Log("a finished Job expires")
	require.EqualValues(t, 3600, *job.Spec.TTLSecondsAfterFinished)
	suite.Kubectl(t, "patch", "-n", ownNamespace, "job/by-hand", `--patch={"spec":{"ttlSecondsAfterFinished":0}}`)
	awaitJob(t, "its deletion", func(job batchv1.Job) bool { return job.DeletionTimestamp != nil })

	t.Log("helm test")
	assert.Contains(t, suite.Helm(t, "test", ownNamespace, "-n", ownNamespace), "Succeeded")

	t.Log("exit 2 is not retried")
	configure("suspend=true", "extraArgs={--no-such-flag}")
	startJob("wrong")
	assert.EqualValues(t, 1, awaitJob(t, "the Job failed", ended("wrong", batchv1.JobFailed)).Status.Failed)
	suite.Diagnose(t, "workload options", "has wrong arguments: unknown flag: --no-such-flag")

	t.Log("a scheduled repair")
	ns.AddStale("scheduled")
	configure("schedule=@every 2s")
	ns.AwaitBackend("scheduled", "scheduled-new")
	suite.Diagnose(t, "workload", "ok: cronjob/ingress-reconciler in namespace ingress-reconciler last succeeded")
}

func TestShipJobsOverlapAndFollowEachChangeOnce(t *testing.T) {
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root(), "--set=pushgateway.url="+suite.Cluster().PushgatewayURL+",extraArgs={--push-job="+t.Name()+"}")
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(selector.CEL)))
	ns := suite.NewNamespace(t)
	name := func(i int) string { return fmt.Sprintf("web-%03d", i) }
	ns.AddService(name(0), "app=web")
	created := ns.Create(stack.Ingress("web", "app=web"))
	stored, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Watch(t.Context(), metav1.ListOptions{ResourceVersion: created.ResourceVersion})
	require.NoError(t, err)
	defer stored.Stop()
	node := startNode(t)
	suite.Eventually(t, "the first Job", func() bool { return node.started.Load() > 0 })

	changes, total := 0, 0.0
	pace := time.NewTicker(2 * time.Second)
	defer pace.Stop()
	// This goes on until the third Job has taken over from the second.
	for node.started.Load() < 3 || node.running.Load() > 1 {
		<-pace.C
		require.Contains(t, []int32{1, 2}, node.running.Load(), "Jobs running")
		require.Less(t, node.started.Load(), int32(5), "Jobs must end")
		changes++
		ns.AddService(name(changes), "app=web")
		ns.DeleteService(name(changes - 1))
		ns.AwaitBackend("web", name(changes))
		write := <-stored.ResultChan()
		require.IsType(t, created, write.Object)
		require.Equal(t, name(changes), stack.Backend(write.Object.(*networkingv1.Ingress)), "each change must store one stamp")
		now := suite.Pushed(t)["total"]
		require.GreaterOrEqual(t, now, total, "a counter must not go down")
		total = now
	}
	assert.GreaterOrEqual(t, total, 2.0)
	events := func() (count int) {
		for _, event := range ns.Events("BackendUpdated") {
			count += int(event.Count)
		}
		return count
	}
	suite.Eventually(t, "an Event for each change", func() bool { return events() >= changes })
	assert.Equal(t, changes, events())
	suite.Diagnose(t, "workload", "ok: ")
}

func TestShipJobsThatAreStuckDoNotStopRepairs(t *testing.T) {
	suite.CleanSlate(t)
	suite.InstallChart(t, stack.Root(), "--set=image.repository="+missingImage)
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(selector.CEL)))
	ns := suite.NewNamespace(t)
	ns.AddStale("web")
	node := startNode(t)
	node.dead.Store(true)
	expire := func(job batchv1.Job) {
		require.EqualValues(t, 180, *job.Spec.ActiveDeadlineSeconds)
		suite.Kubectl(t, "patch", "-n", ownNamespace, "job/"+job.Name, `--patch={"spec":{"activeDeadlineSeconds":1}}`)
	}

	t.Log("a bad image does not block its correction")
	unpulled := awaitJob(t, "a Job that cannot start", func(job batchv1.Job) bool { return job.Status.Active > 0 })
	suite.Helm(t, "upgrade", ownNamespace, suite.InRoot("manifests", "chart"), "-n", ownNamespace, suite.WithImage)
	suite.Eventually(t, "the next Job's pod", func() bool { return node.lost.Load() > 0 })
	node.dead.Store(false)

	t.Log("the deadline ends the Job that cannot start")
	expire(unpulled)
	awaitJob(t, "its end", ended(unpulled.Name, batchv1.JobFailed))

	t.Log("a Job on a dead node outlasts its deadline, and blocks nothing")
	lost := awaitJob(t, "the Job on the dead node", func(job batchv1.Job) bool { return job.Status.Active > 0 })
	expire(lost)
	ns.AwaitBackend("web", "web-new")
	awaitJob(t, "its pod still terminating", func(job batchv1.Job) bool { return job.Name == lost.Name && ptr.Deref(job.Status.Terminating, 0) > 0 })
}
