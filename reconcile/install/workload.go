package install

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

const nameLabel = "app.kubernetes.io/name"

// Workload is a CronJob or a Deployment that runs the binary.
type Workload struct {
	Namespace, Name, ServiceAccount string
	// CronJob is nil for a Deployment, which has Replicas, of which some are Available.
	CronJob             *batchv1.CronJob
	Replicas, Available int32
	// PodLabels are what a NetworkPolicy selects its pods by.
	PodLabels map[string]string
	// Args and Env are those of the binary's container. Env lacks what comes from Secrets.
	Args []string
	Env  map[string]string
	// Unread is the error for the first ConfigMap that Env needs and that could not be read.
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

// Workloads returns the CronJobs whose pods carry the product's name label, then the
// Deployments that carry it themselves.
func (r *Reader) Workloads(ctx context.Context) ([]Workload, error) {
	cronJobs, err := kube.GetJSON[batchv1.CronJobList](ctx, r.Client, kube.Ref{Resource: kube.CronJobs}, "")
	if err != nil {
		return nil, err
	}
	var all []Workload
	for _, cronJob := range cronJobs.Items {
		pod := cronJob.Spec.JobTemplate.Spec.Template
		if pod.Labels[nameLabel] != config.Program {
			continue
		}
		w := r.workload(ctx, cronJob.ObjectMeta, pod)
		w.CronJob = &cronJob
		all = append(all, w)
	}
	deployments, err := r.deployments(ctx)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	for _, d := range deployments {
		w := r.workload(ctx, d.Metadata, d.Spec.Template)
		w.Replicas = d.Spec.Replicas
		w.Available = d.Status.AvailableReplicas
		all = append(all, w)
	}
	return all, nil
}

// deployments returns those with the name label or, if there is none, the one with the
// default name. A cluster can have too many Deployments to look at the pods of all.
func (r *Reader) deployments(ctx context.Context) ([]deployment, error) {
	type list struct{ Items []deployment }
	labelled, err := kube.GetJSON[list](ctx, r.Client, kube.Ref{Resource: kube.Deployments}, nameLabel+"="+config.Program)
	if err != nil {
		return nil, err
	}
	if len(labelled.Items) > 0 {
		return labelled.Items, nil
	}
	ref := kube.Ref{Resource: kube.Deployments, Namespace: config.Program, Name: config.Program}
	unlabelled, err := kube.GetJSON[deployment](ctx, r.Client, ref, "")
	if err != nil {
		return nil, err
	}
	return []deployment{unlabelled}, nil
}

// workload reads what a CronJob and a Deployment have in common.
func (r *Reader) workload(ctx context.Context, object metav1.ObjectMeta, template corev1.PodTemplateSpec) Workload {
	pod := template.Spec
	named := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == config.Program })
	container := pod.Containers[max(0, named)]
	env, unread := r.environment(ctx, object.Namespace, container)
	return Workload{
		Namespace:      object.Namespace,
		Name:           object.Name,
		ServiceAccount: cmp.Or(pod.ServiceAccountName, "default"),
		PodLabels:      template.Labels,
		Args:           container.Args,
		Env:            env,
		Unread:         unread,
	}
}
