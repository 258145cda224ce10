package install

import (
	"cmp"
	"context"
	"maps"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

const (
	name      = "ingress-reconciler"
	nameLabel = "app.kubernetes.io/name"
)

// Workload is a CronJob or a Deployment that runs the binary.
type Workload struct {
	Namespace, Name, ServiceAccount string
	Release                         Release
	// CronJob is nil for a Deployment, which has Replicas, of which some are Available.
	CronJob             *batchv1.CronJob
	Replicas, Available int32
	// Container is the number of the binary's container.
	Container int
	// Args and Env are that container's. Env lacks what comes from Secrets, and Unread
	// says why it lacks a ConfigMap.
	Args   []string
	Env    map[string]string
	Unread error
}

// Ref is the workload as kubectl names it, without its namespace.
func (w Workload) Ref() string {
	if w.CronJob != nil {
		return "cronjob/" + w.Name
	}
	return "deployment/" + w.Name
}

func (w Workload) String() string { return w.Ref() + " in namespace " + w.Namespace }

type deployment struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Replicas int32
		Template corev1.PodTemplateSpec
	}
	Status struct{ AvailableReplicas int32 }
}

// Workloads returns those whose pods carry the product's name label.
func (r *Reader) Workloads(ctx context.Context) (all []Workload, err error) {
	cronJobs, err := kube.GetJSON[batchv1.CronJobList](ctx, r.client, kube.Ref{Resource: kube.CronJobs}, "")
	if err != nil {
		return nil, err
	}
	for _, c := range cronJobs.Items {
		if pod := c.Spec.JobTemplate.Spec.Template; pod.Labels[nameLabel] == name {
			all = append(all, r.workload(ctx, Workload{CronJob: &c}, c.ObjectMeta, pod.Spec))
		}
	}
	// A cluster can have too many Deployments to read them all.
	deployments, err := kube.GetJSON[struct{ Items []deployment }](ctx, r.client, kube.Ref{Resource: kube.Deployments}, nameLabel+"="+name)
	if err == nil && len(deployments.Items) == 0 {
		var unlabelled deployment
		if unlabelled, err = kube.GetJSON[deployment](ctx, r.client, kube.Ref{Resource: kube.Deployments, Namespace: name, Name: name}, ""); err == nil {
			deployments.Items = append(deployments.Items, unlabelled)
		}
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	for _, d := range deployments.Items {
		all = append(all, r.workload(ctx, Workload{Replicas: d.Spec.Replicas, Available: d.Status.AvailableReplicas}, d.Metadata, d.Spec.Template.Spec))
	}
	return all, nil
}

func (r *Reader) workload(ctx context.Context, w Workload, object metav1.ObjectMeta, pod corev1.PodSpec) Workload {
	w.Container = max(0, slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }))
	container := pod.Containers[w.Container]
	w.Namespace, w.Name, w.ServiceAccount, w.Release = object.Namespace, object.Name, cmp.Or(pod.ServiceAccountName, "default"), releaseOf(object)
	w.Args, w.Env = container.Args, map[string]string{}
	configMap := func(name string, optional *bool) map[string]string {
		var found corev1.ConfigMap
		if err := r.client.Get(ctx, kube.Ref{Resource: kube.ConfigMaps, Namespace: w.Namespace, Name: name}, &found); !apierrors.IsNotFound(err) || !ptr.Deref(optional, false) {
			w.Unread = cmp.Or(w.Unread, err)
		}
		return found.Data
	}
	for _, source := range container.EnvFrom {
		if ref := source.ConfigMapRef; ref != nil && source.Prefix == "" {
			maps.Copy(w.Env, configMap(ref.Name, ref.Optional))
		}
	}
	for _, variable := range container.Env {
		if w.Env[variable.Name] = variable.Value; variable.ValueFrom != nil && variable.ValueFrom.ConfigMapKeyRef != nil {
			ref := variable.ValueFrom.ConfigMapKeyRef
			w.Env[variable.Name] = configMap(ref.Name, ref.Optional)[ref.Key]
		}
	}
	return w
}
