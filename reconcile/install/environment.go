package install

import (
	"cmp"
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// environment returns a container's variables, without those from Secrets. If a ConfigMap
// cannot be read, it returns the other variables and the first such error.
func (r *Reader) environment(ctx context.Context, namespace string, container corev1.Container) (map[string]string, error) {
	env := map[string]string{}
	var firstErr error
	for _, source := range container.EnvFrom {
		ref := source.ConfigMapRef
		if ref == nil || source.Prefix != "" {
			continue
		}
		data, err := r.configMap(ctx, namespace, ref.Name, ptr.Deref(ref.Optional, false))
		firstErr = cmp.Or(firstErr, err)
		maps.Copy(env, data)
	}
	for _, variable := range container.Env {
		fromConfigMap := variable.ValueFrom != nil && variable.ValueFrom.ConfigMapKeyRef != nil
		if !fromConfigMap {
			env[variable.Name] = variable.Value
			continue
		}
		ref := variable.ValueFrom.ConfigMapKeyRef
		data, err := r.configMap(ctx, namespace, ref.Name, ptr.Deref(ref.Optional, false))
		firstErr = cmp.Or(firstErr, err)
		env[variable.Name] = data[ref.Key]
	}
	return env, firstErr
}

// configMap reads an optional ConfigMap that is missing as an empty one.
func (r *Reader) configMap(ctx context.Context, namespace, name string, optional bool) (map[string]string, error) {
	var found corev1.ConfigMap
	err := r.Client.Get(ctx, kube.Ref{Resource: kube.ConfigMaps, Namespace: namespace, Name: name}, &found)
	if optional && apierrors.IsNotFound(err) {
		return nil, nil
	}
	return found.Data, err
}
