package stack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
)

// Decode splits YAML documents into objects.
func Decode(documents []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(documents))
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(object.Object) > 0 {
			objects = append(objects, object)
		}
	}
}

// Apply applies YAML documents on the server, in order.
func (s *Stack) Apply(ctx context.Context, documents []byte) error {
	objects, err := Decode(documents)
	if err != nil {
		return err
	}
	return s.apply(ctx, objects)
}

func (s *Stack) applyFolder(ctx context.Context, folder string) error {
	names, err := filepath.Glob(filepath.Join(folder, "*.yaml"))
	var documents []byte
	for _, name := range names {
		text, readErr := os.ReadFile(name)
		documents, err = append(append(documents, "\n---\n"...), text...), errors.Join(err, readErr)
	}
	return errors.Join(err, s.Apply(ctx, documents))
}

func (s *Stack) apply(ctx context.Context, objects []*unstructured.Unstructured) error {
	err := s.each(objects, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
		_, err := client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "e2e", Force: true})
		return err
	})
	return errors.Join(err, s.AggregateRoles(ctx))
}

// Delete removes the objects of YAML documents that exist.
func (s *Stack) Delete(ctx context.Context, documents []byte) error {
	objects, err := Decode(documents)
	if err != nil {
		return err
	}
	err = s.each(objects, func(client dynamic.ResourceInterface, object *unstructured.Unstructured) error {
		if err := client.Delete(ctx, object.GetName(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	return errors.Join(err, s.AggregateRoles(ctx))
}

func (s *Stack) each(objects []*unstructured.Unstructured, do func(dynamic.ResourceInterface, *unstructured.Unstructured) error) error {
	groups, err := restmapper.GetAPIGroupResources(s.Client)
	if err != nil {
		return err
	}
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, object := range objects {
		kind := object.GroupVersionKind()
		var mapping *meta.RESTMapping
		if mapping, err = mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil {
			err = do(s.Dynamic.Resource(mapping.Resource).Namespace(object.GetNamespace()), object)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", kind.Kind, object.GetName(), err)
		}
	}
	return nil
}

// AggregateRoles fills Kyverno's aggregated ClusterRoles, which in a full
// cluster is kube-controller-manager's work.
func (s *Stack) AggregateRoles(ctx context.Context) error {
	if s.hasControllers {
		return nil
	}
	roles, err := s.Client.RbacV1().ClusterRoles().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, role := range roles.Items {
		if role.AggregationRule == nil || role.Labels["app.kubernetes.io/instance"] != "kyverno" {
			continue
		}
		role.Rules = nil
		for _, part := range roles.Items {
			for _, selector := range role.AggregationRule.ClusterRoleSelectors {
				if part.Name != role.Name && labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(part.Labels)) {
					role.Rules = append(role.Rules, part.Rules...)
				}
			}
		}
		if _, err := s.Client.RbacV1().ClusterRoles().Update(ctx, &role, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	return nil
}
