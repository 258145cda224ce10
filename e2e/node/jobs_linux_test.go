//go:build e2e && ship

package node

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

const running = "status.phase=Running"

// The rollouts mostly wait, and so do the Jobs, so they share one install. It sets only the image and the Pushgateway.
func TestShipTheDefaultInstall(t *testing.T) {
	install(t, "--set=pushgateway.url="+suite.Cluster().PushgatewayURL+",extraArgs={--push-job="+t.Name()+"/Jobs}")
	suite.StartTraefik(t)
	suite.Eventually(t, "the first Job", func() bool { return len(pods(t, running)) > 0 })
	var parts sync.WaitGroup
	parts.Go(func() { t.Run("Jobs", testJobsOverlapAndFollowEachChangeOnce) })
	for name, rollout := range rollouts {
		parts.Go(func() { t.Run(name, func(t *testing.T) { rollout.play(newApp(t, "blue", rollout.labels)) }) })
	}
	parts.Go(func() { t.Run("from web-old to web-new by a drain", testCreateDrainDeleteLosesNoRequest) })
	parts.Wait()
	requireHelmTest(t)
	// This comes last, since the others need Kyverno, and the Jobs that miss it fail.
	t.Run("while Kyverno is down", testARolloutWithoutKyvernoLosesNoRequest)
}

func testJobsOverlapAndFollowEachChangeOnce(t *testing.T) {
	ns := suite.NewNamespace(t)
	name := func(i int) string { return fmt.Sprintf("web-%03d", i) }
	ns.AddService(name(0), "app=web")
	created := ns.Create(stack.Ingress("web", "app=web"))
	stored, err := suite.Cluster().Client.NetworkingV1().Ingresses(ns.Name).Watch(t.Context(), metav1.ListOptions{ResourceVersion: created.ResourceVersion})
	require.NoError(t, err)
	defer stored.Stop()

	changes, total := 0, 0.0
	started := map[string]bool{}
	pace := time.NewTicker(2 * time.Second)
	defer pace.Stop()
	// This goes on until the third Job has taken over from the second.
	for now := pods(t, running); len(started) < 3 || len(now) > 1; now = pods(t, running) {
		require.Contains(t, []int{1, 2}, len(now), "Jobs running")
		for _, pod := range now {
			started[pod.Name] = true
		}
		require.Less(t, len(started), 5, "Jobs must end")
		changes++
		ns.AddService(name(changes), "app=web")
		ns.DeleteService(name(changes - 1))
		ns.AwaitBackend("web", name(changes))
		write := <-stored.ResultChan()
		require.IsType(t, created, write.Object)
		require.Equal(t, name(changes), stack.Backend(write.Object.(*networkingv1.Ingress)), "each change must store one stamp")
		pushed := suite.Pushed(t)["total"]
		require.GreaterOrEqual(t, pushed, total, "a counter must not go down")
		total = pushed
		<-pace.C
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
	install(t, "--set=image.tag=missing,image.pullPolicy=Never")
	// No kubelet answers for this node.
	suite.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: dead, labels: {node: dead}}}")
	suite.Kubectl(t, "patch", "node/dead", "--subresource=status", `--patch={"status": {"capacity": {"cpu": "1", "memory": "1Gi", "pods": "9"}}}`)
	ns := suite.NewNamespace(t)
	ns.AddStale("web")
	expire := func(job batchv1.Job) {
		require.EqualValues(t, 180, *job.Spec.ActiveDeadlineSeconds)
		suite.Kubectl(t, "patch", "-n", release, "job/"+job.Name, `--patch={"spec":{"activeDeadlineSeconds":1}}`)
	}

	t.Log("a bad image does not block its correction")
	unpulled := awaitJob(t, "a Job that cannot start", func(job batchv1.Job) bool { return job.Status.Active > 0 })
	upgrade(t, "--set=nodeSelector.node=dead,tolerations[0].operator=Exists")
	suite.Eventually(t, "the next Job's pod", func() bool { return len(pods(t, "spec.nodeName=dead")) > 0 })
	upgrade(t)
	lost := pods(t, "spec.nodeName=dead")[0]
	defer suite.Kubectl(t, "delete", "pods", "-n", release, "--field-selector=spec.nodeName=dead", "--force", "--wait=false")

	t.Log("the deadline ends the Job that cannot start")
	expire(unpulled)
	awaitJob(t, "its end", ended(unpulled.Name, batchv1.JobFailed))

	t.Log("a Job on a dead node outlasts its deadline, and blocks nothing")
	isLost := func(job batchv1.Job) bool { return metav1.IsControlledBy(&lost, &job) }
	expire(awaitJob(t, "the Job on the dead node", isLost))
	ns.AwaitBackend("web", "web-new")
	awaitJob(t, "its pod still terminating", func(job batchv1.Job) bool { return isLost(job) && ptr.Deref(job.Status.Terminating, 0) > 0 })
}
