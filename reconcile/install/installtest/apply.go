// Package installtest puts the rendered policies into a fake cluster, for the tests
// of the packages that read them back.
package installtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

// rendered keeps the objects for each set of options, since rendering takes longer than most tests.
var rendered = struct {
	sync.Mutex
	objects map[string][]*unstructured.Unstructured
}{objects: map[string][]*unstructured.Unstructured{}}

// Apply stores each object that the options render, with no status.
func Apply(cluster *reconciletest.Cluster, options policy.Options) {
	cluster.Helper()
	rendered.Lock()
	defer rendered.Unlock()
	key := fmt.Sprintf("%#v", options)
	if rendered.objects[key] == nil {
		objects, err := render(options)
		if err != nil {
			cluster.Fatal(err)
		}
		rendered.objects[key] = objects
	}
	for _, object := range rendered.objects[key] {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		cluster.Put(resource.Resource, object.GetName(), object.DeepCopy())
	}
}

func render(options policy.Options) ([]*unstructured.Unstructured, error) {
	text, err := policy.Render(options)
	if err != nil {
		return nil, err
	}
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	var objects []*unstructured.Unstructured
	for {
		object := &unstructured.Unstructured{}
		err := documents.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// MarkReady gives a policy the status with which Kyverno says that it is in force.
func MarkReady(cluster *reconciletest.Cluster, resource, name string) {
	status := `{"conditionStatus": {"ready": true}}`
	if resource == "clusterpolicies" {
		status = `{"conditions": [{"type": "Ready", "status": "True"}]}`
	}
	cluster.Tamper(resource, name, func(object reconciletest.Object) {
		err := yaml.Unmarshal([]byte(`{"status": `+status+`}`), &object.(*unstructured.Unstructured).Object)
		if err != nil {
			cluster.Fatal(err)
		}
	})
}
