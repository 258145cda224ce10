package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var ourLabels = map[string]string{"app.kubernetes.io/name": "ingress-reconciler"}

func newCronJob(podLabels map[string]string) *batchv1.CronJob {
	cronJob := &batchv1.CronJob{}
	cronJob.Spec.JobTemplate.Spec.Template = corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: podLabels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
	}
	return cronJob
}

func newDeployment(labels map[string]string, containers ...corev1.Container) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
	d.Spec.Template.Spec.Containers = containers
	return d
}

func workloadNames(t *testing.T, reader *Reader) (names []string) {
	t.Helper()
	all, err := reader.Workloads(t.Context())
	require.NoError(t, err)
	for _, w := range all {
		names = append(names, w.String())
	}
	return names
}

func TestWorkloadsAreFoundByTheirLabel(t *testing.T) {
	cluster, reader := newCluster(t)
	cluster.Put("cronjobs", "ops/backup", newCronJob(nil))
	cluster.Put("deployments", "ops/shop", newDeployment(nil, corev1.Container{}))
	assert.Empty(t, workloadNames(t, reader))

	cluster.Put("cronjobs", "ops/repair", newCronJob(ourLabels))
	cluster.Put("deployments", "ops/watch", newDeployment(ourLabels, corev1.Container{}))
	assert.Equal(t, []string{"cronjob/repair in namespace ops", "deployment/watch in namespace ops"}, workloadNames(t, reader))
}

func TestTheDefaultNameCountsOnlyIfNoDeploymentHasTheLabel(t *testing.T) {
	cluster, reader := newCluster(t)
	cluster.Put("deployments", "ingress-reconciler/ingress-reconciler", newDeployment(nil, corev1.Container{}))
	assert.Equal(t, []string{"deployment/ingress-reconciler in namespace ingress-reconciler"}, workloadNames(t, reader))

	cluster.Put("deployments", "ops/watch", newDeployment(ourLabels, corev1.Container{}))
	assert.Equal(t, []string{"deployment/watch in namespace ops"}, workloadNames(t, reader))
}

func TestAFailedReadIsNotTakenForNoWorkload(t *testing.T) {
	for _, request := range []string{"list cronjobs", "list deployments", "get deployments"} {
		cluster, reader := newCluster(t)
		cluster.InjectOn(request, forbidden)
		_, err := reader.Workloads(t.Context())
		assert.ErrorContains(t, err, "forbidden", request)
	}
}

func TestAWorkloadHasTheArgumentsOfTheBinaryAndNotOfASidecar(t *testing.T) {
	cluster, reader := newCluster(t)
	sidecar := corev1.Container{Name: "proxy", Args: []string{"--listen"}}
	binary := corev1.Container{Name: "ingress-reconciler", Args: []string{"--watch"}}
	stored := newDeployment(ourLabels, sidecar, binary)
	stored.Spec.Replicas = new(int32(2))
	stored.Status.AvailableReplicas = 1
	cluster.Put("deployments", "ops/watch", stored)

	all, err := reader.Workloads(t.Context())

	require.NoError(t, err)
	assert.Equal(t, []Workload{{
		Namespace: "ops", Name: "watch", ServiceAccount: "default", Replicas: 2, Available: 1,
		Args: []string{"--watch"}, Env: map[string]string{},
	}}, all)
}

func TestTheEnvironmentIsBuiltAsTheKubeletDoes(t *testing.T) {
	named := func(name string) corev1.LocalObjectReference { return corev1.LocalObjectReference{Name: name} }
	allOf := func(name string, optional bool) corev1.EnvFromSource {
		return corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: named(name), Optional: &optional}}
	}
	keyOf := func(name, key string) *corev1.EnvVarSource {
		return &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: named(name), Key: key}}
	}
	prefixed := allOf("first", false)
	prefixed.Prefix = "X_"
	for name, c := range map[string]struct {
		from   []corev1.EnvFromSource
		env    []corev1.EnvVar
		want   map[string]string
		unread string
	}{
		"a later ConfigMap wins": {
			from: []corev1.EnvFromSource{allOf("first", false), allOf("second", false)},
			want: map[string]string{"A": "1", "B": "2"},
		},
		"a variable wins over a ConfigMap": {
			from: []corev1.EnvFromSource{allOf("first", false)},
			env:  []corev1.EnvVar{{Name: "A", Value: "own"}, {Name: "C", ValueFrom: keyOf("second", "B")}},
			want: map[string]string{"A": "own", "B": "1", "C": "2"},
		},
		"Secrets and prefixed sources are left out": {
			from: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{}}, prefixed},
			want: map[string]string{},
		},
		"an optional ConfigMap may be missing": {
			from: []corev1.EnvFromSource{allOf("gone", true)},
			want: map[string]string{},
		},
		"an optional ConfigMap that is forbidden is an error": {
			from:   []corev1.EnvFromSource{allOf("private", true)},
			want:   map[string]string{},
			unread: "get configmaps ops/private",
		},
		"the first error is kept, with the other variables": {
			from:   []corev1.EnvFromSource{allOf("gone", false), allOf("second", false)},
			env:    []corev1.EnvVar{{Name: "C", ValueFrom: keyOf("private", "C")}},
			want:   map[string]string{"B": "2", "C": ""},
			unread: "get configmaps ops/gone",
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, reader := newCluster(t)
			cluster.Put("configmaps", "ops/first", configMap(map[string]string{"A": "1", "B": "1"}))
			cluster.Put("configmaps", "ops/second", configMap(map[string]string{"B": "2"}))
			cluster.Put("deployments", "ops/watch", newDeployment(ourLabels, corev1.Container{EnvFrom: c.from, Env: c.env}))
			cluster.InjectOn("get configmaps ops/private", forbidden)

			all, err := reader.Workloads(t.Context())

			require.NoError(t, err)
			assert.Equal(t, c.want, all[0].Env)
			if c.unread == "" {
				assert.NoError(t, all[0].Unread)
			} else {
				assert.ErrorContains(t, all[0].Unread, c.unread)
			}
		})
	}
}

func configMap(data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, Data: data}
}
