package kube

import (
	"encoding/json"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Operation is one step of a JSON patch.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

// patchValue is what our patches carry. JSON can hold each of these types.
type patchValue interface {
	string | *string | int32 | *int64 | map[string]string | []metav1.ManagedFieldsEntry
}

// toJSON is for API objects and our own patches, which hold nothing that JSON cannot.
func toJSON[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

// NewOperation returns a step that has a value.
func NewOperation[V patchValue](op, path string, value V) Operation {
	return Operation{Op: op, Path: path, Value: toJSON(value)}
}

// JSONPatch returns a write that takes a route through the steps.
func JSONPatch(route *route.Route, operations ...Operation) Change {
	return Change{Method: http.MethodPatch, Ref: RefOf(route), Body: toJSON(operations), PatchType: types.JSONPatchType}
}

// MergePatch returns a write that merges a value into an object.
func MergePatch[T any](ref Ref, patch T) Change {
	return Change{Method: http.MethodPatch, Ref: ref, Body: toJSON(patch)}
}

// Create returns a write that stores a new object.
func Create(resource Resource, object Object) Change {
	return Change{Method: http.MethodPost, Ref: Ref{Resource: resource, Namespace: object.GetNamespace()}, Body: toJSON(object)}
}

// Annotate returns a write that sets annotations of a route, and removes those that are nil.
// It applies only to the given version, unless that is empty.
func Annotate[V string | *string](route *route.Route, version string, annotations map[string]V) Change {
	type metadata struct {
		Annotations     map[string]V `json:"annotations"`
		ResourceVersion string       `json:"resourceVersion,omitempty"`
	}
	return MergePatch(RefOf(route), map[string]metadata{"metadata": {annotations, version}})
}

// AnnotateSameSpec is Annotate for any version that has the UID, the generation and the pins of the one that was read. Against
// any other write, the API server tries again by itself, which no client can do as fast. Otherwise it answers Invalid.
func AnnotateSameSpec(route *route.Route, read metav1.Object, annotations map[string]*string) Change {
	var pins *string
	if text, found := read.GetAnnotations()[route.Config.PinsKey()]; found {
		pins = &text
	}
	var generation *int64
	if read.GetGeneration() != 0 {
		generation = new(read.GetGeneration())
	}
	// In a test, nil stands for a field that is missing.
	operations := []Operation{
		NewOperation("test", "/metadata/uid", string(read.GetUID())),
		NewOperation("test", "/metadata/generation", generation),
		NewOperation("test", AnnotationPointer(route.Config.PinsKey()), pins),
	}
	for key, text := range annotations {
		// Only what is there can be removed.
		operations = append(operations, NewOperation("add", AnnotationPointer(key), ptr.Deref(text, "")))
		if text == nil {
			operations = append(operations, Operation{Op: "remove", Path: AnnotationPointer(key)})
		}
	}
	return JSONPatch(route, operations...)
}

// AnnotationPointer returns the JSON pointer to an annotation.
func AnnotationPointer(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}
