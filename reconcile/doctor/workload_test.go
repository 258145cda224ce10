package doctor

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

func TestWorkloadMustHaveSucceededLately(t *testing.T) {
	// synctest's clock stands at midnight.
	synctest.Test(t, func(t *testing.T) {
		before := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(time.Now().Add(-d))) }
		cronJob := func(schedule string, age time.Duration, status batchv1.CronJobStatus) install.Workload {
			return install.Workload{CronJob: &batchv1.CronJob{
				ObjectMeta: metav1.ObjectMeta{CreationTimestamp: *before(age)}, Spec: batchv1.CronJobSpec{Schedule: schedule}, Status: status,
			}}
		}
		const often, daily, week = "* * * * *", "0 3 * * *", 7 * 24 * time.Hour
		for want, w := range map[string]install.Workload{
			"ok last succeeded 21h ago":              cronJob(daily, week, batchv1.CronJobStatus{LastSuccessfulTime: before(21 * time.Hour)}),
			"failed last succeeded 21h ago":          cronJob(often, week, batchv1.CronJobStatus{LastSuccessfulTime: before(21 * time.Hour)}),
			"failed has never succeeded":             cronJob(often, week, batchv1.CronJobStatus{}),
			"failed did not succeed in its last Job": cronJob(often, week, batchv1.CronJobStatus{LastSuccessfulTime: before(2 * time.Minute), LastScheduleTime: before(time.Minute)}),
			"ok last succeeded 2m ago": cronJob(often, week, batchv1.CronJobStatus{
				LastSuccessfulTime: before(2 * time.Minute), LastScheduleTime: before(time.Minute), Active: make([]corev1.ObjectReference, 1),
			}),
			"warning is new, and has not finished a Job yet": cronJob(often, time.Minute, batchv1.CronJobStatus{}),
			"failed is scaled to zero":                       {},
			"failed has no ready pod":                        {Replicas: 1},
			"ok is watching":                                 {Replicas: 1, Available: 1},
		} {
			check := workload{Workload: w}.running()
			assert.Equal(t, want, string(check.Status)+check.Detail[len(w.String()):])
		}
	})
}

func TestWatchingJobsMustOverlapAndSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, c := range []struct {
			active    int
			succeeded time.Duration
			want      Status
			says      string
		}{
			{1, time.Second, OK, "last succeeded"},
			{2, time.Minute, OK, "last succeeded"},
			{0, time.Second, Warning, "has no Job watching now"},
			{3, 2 * time.Minute, Warning, "has 3 Jobs at once"},
			{3, time.Hour, Failed, "last succeeded 60m ago"},
		} {
			cronJob := &batchv1.CronJob{Spec: batchv1.CronJobSpec{Schedule: "* * * * *"}, Status: batchv1.CronJobStatus{
				Active: make([]corev1.ObjectReference, c.active), LastSuccessfulTime: new(metav1.NewTime(time.Now().Add(-c.succeeded))),
			}}
			check := workload{Workload: install.Workload{CronJob: cronJob}, run: Run{Watch: true}}.running()
			assert.Equal(t, c.want, check.Status, c)
			assert.Contains(t, check.Detail, c.says)
		}
	})
}

func only(namespace string) config.Scope {
	return config.Scope{Settings: config.Settings{Namespaces: []string{namespace}}}
}

func TestWorkloadsTogetherMustCoverWhatThePoliciesDo(t *testing.T) {
	for _, c := range []struct {
		policies []string
		runs     []config.Scope
		want     Status
	}{
		{nil, []config.Scope{{}}, OK},
		{nil, []config.Scope{{Labels: "a=b"}}, Warning},
		{nil, []config.Scope{only("a"), only("b")}, Warning},
		{[]string{"b", "a"}, []config.Scope{only("a"), only("b")}, OK},
	} {
		d := &doctor{}
		d.installed.Namespaces = c.policies
		for _, scope := range c.runs {
			d.workloads = append(d.workloads, workload{run: Run{Scope: scope}})
		}
		assert.Equal(t, c.want, d.workloadScope().Status, c)
	}
}

func TestTheWorkloadThatDoesWorstIsShown(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.putWorkload("broken", 0)
		c.expect("workload", failure("deployment/broken in namespace ops has no ready pod").lookWith(
			"read why, in the Events of the namespace and in the log",
			"kubectl logs --namespace=ops --selector=app.kubernetes.io/name=ingress-reconciler --tail=20"))
	})
}

func TestAMissingWorkloadIsAWarning(t *testing.T) {
	missing := warning("no CronJob or Deployment runs the binary, so a replaced Service is repaired only by a run by hand")
	onHealthyCluster(t, func(c *cluster) {
		c.Delete("deployments", "ops/watch")
		c.expect("workload", missing.cure(
			"install the chart or the Kustomize manifests, or give your own workload and its pods the label app.kubernetes.io/name=ingress-reconciler"))
	})
}

func TestASuspendedCronJobIsToBeResumed(t *testing.T) {
	suspended := &batchv1.CronJob{Spec: batchv1.CronJobSpec{Suspend: new(true)}}
	w := workload{Workload: install.Workload{Namespace: "ops", Name: "w", CronJob: suspended}}
	assert.Equal(t, failure("cronjob/w in namespace ops is suspended").cure(resume), w.running())
}
