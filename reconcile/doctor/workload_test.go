package doctor

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/selector/route"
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
			check := new(doctor).running(workload{Workload: w})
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
			check := new(doctor).running(workload{Workload: install.Workload{CronJob: cronJob}, run: Run{Watch: true}})
			assert.Equal(t, c.want, check.Status, c)
			assert.Contains(t, check.Detail, c.says)
		}
	})
}

func TestOnlyItsOwnCureAddsAGuardThatWasLeftOut(t *testing.T) {
	d := &doctor{unguarded: true}
	assert.Contains(t, d.reinstall(), "--placeholder-guard=false")
	assert.NotContains(t, d.installGuard(), "--placeholder-guard")
}

func TestNoCureTakesAwayWhatRoutesDependOn(t *testing.T) {
	acme := route.Config{Prefix: "acme.com"}
	runs := func(settings config.Settings) []workload {
		return []workload{{Workload: install.Workload{Namespace: "ns", Name: "w", Container: 1}, run: Run{Scope: config.Scope{Settings: settings}}}}
	}
	installed := install.Policy{Options: policy.Options{Settings: config.Settings{Config: acme, Excluded: []string{"old"}}}}
	installed.Flavor = route.CEL
	const reinstall = "ingress-reconciler policy --flavor=cel --annotation-prefix=acme.com "

	d := &doctor{installed: installed, workloads: runs(config.Settings{Config: acme, GatewayRoutes: []route.Kind{route.HTTPRoute}})}
	d.Context = "it's prod"
	assert.Equal(t, reinstall+`--gateway-routes=httproute --exclude-namespace=old | kubectl '--context=it'\''s prod' apply -f -`, d.workloadOptions(d.workloads[0]).Command)

	d = &doctor{installed: installed, workloads: runs(config.Settings{Config: route.Config{Prefix: "myorg.io"}})}
	d.otherPrefixes, d.prefixInUse = map[string][]string{"myorg.io": {"a/stray"}}, true
	assert.Contains(t, d.workloadOptions(d.workloads[0]).Command, `containers/1/args","value":["--annotation-prefix=acme.com"]`)

	d = &doctor{installedErr: install.ErrNotFound, workloads: runs(config.Settings{Config: acme, Namespaces: []string{"a"}})}
	assert.Equal(t, reinstall+"--namespace=a | kubectl apply -f -", d.reinstall())
	d.workloads[0].runErr = errors.New("its ConfigMap is forbidden")
	assert.Empty(t, d.reinstall(), "a guess is no cure")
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
		c.expect("workload", failure("deployment/broken in namespace ops has no ready pod").cure(
			"read why, in the Events of the namespace and in the log",
			"kubectl logs --namespace=ops --selector=app.kubernetes.io/name=ingress-reconciler --tail=20"))
	})
}

func TestAMissingWorkloadIsAWarning(t *testing.T) {
	missing := warning("no CronJob or Deployment runs the binary, so a replaced Service is repaired only by a run by hand")
	onHealthyCluster(t, func(c *cluster) {
		c.giveToHelm()
		c.Delete("deployments", "ops/watch")
		c.expect("workload", missing.cure("restore it with Helm", helmUpgrade))

		c.Delete("mutatingpolicies", "ingress-reconciler-resolve")
		c.expect("workload", missing.cure(
			"install the chart or the Kustomize manifests, or give your own workload and its pods the label app.kubernetes.io/name=ingress-reconciler", ""))
	})
}

func TestASuspendedCronJobIsResumedByItsOwner(t *testing.T) {
	suspended := &batchv1.CronJob{Spec: batchv1.CronJobSpec{Suspend: new(true)}}
	w := workload{Workload: install.Workload{Namespace: "ops", Name: "w", CronJob: suspended}}
	assert.Equal(t, `kubectl patch --namespace=ops cronjob/w '--patch={"spec":{"suspend":false}}'`, new(doctor).running(w).Command)

	w.Release = install.Release{Name: "r", Namespace: "ops"}
	assert.Equal(t, helmUpgrade+" --set=suspend=false", new(doctor).running(w).Command)
}
