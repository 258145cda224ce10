package kube

import (
	"context"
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

// NewOperation returns a step that has a value.
func NewOperation[V patchValue](op, path string, value V) Operation {
	text, _ := json.Marshal(value)
	return Operation{Op: op, Path: path, Value: text}
}

// Annotate returns a write that sets annotations of a route, and removes those that are nil.
// It applies only to the given version, unless that is empty.
func Annotate[V string | *string](route *route.Route, version string, annotations map[string]V) (Change, error) {
	type metadata struct {
		Annotations     map[string]V `json:"annotations"`
		ResourceVersion string       `json:"resourceVersion,omitempty"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {annotations, version}})
	return Change{Method: http.MethodPatch, Ref: RefOf(route), Body: patch}, err
}

// AnnotateSameSpec is Annotate for any version that has the UID, the generation and the pins of the one that was read. Against
// any other write, the API server tries again by itself, which no client can do as fast. Otherwise it answers Invalid.
func AnnotateSameSpec(route *route.Route, read metav1.Object, annotations map[string]*string) (Change, error) {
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
		NewOperation("test", annotationPointer(route.Config.PinsKey()), pins),
	}
	for key, text := range annotations {
		// Only what is there can be removed.
		operations = append(operations, NewOperation("add", annotationPointer(key), ptr.Deref(text, "")))
		if text == nil {
			operations = append(operations, Operation{Op: "remove", Path: annotationPointer(key)})
		}
	}
	patch, err := json.Marshal(operations)
	return Change{Method: http.MethodPatch, Ref: RefOf(route), Body: patch, PatchType: types.JSONPatchType}, err
}

func annotationPointer(key string) string {
	return "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
}

// ReadRoute returns the whole of a stored route, or nil if it is gone. It lists it by name, since the Jobs may not get routes.
func (c *Client) ReadRoute(ctx context.Context, r *route.Route) (Object, error) {
	items, _, err := Source[Object]{
		Ref:  Ref{Resource: ResourceOf(r.Kind), Namespace: r.Namespace},
		Name: r.Name,
		New:  r.Kind.New,
		Keep: func(object Object) Object { return object },
	}.List(ctx, c)
	return items[r.Namespace][r.Name], err
}

// MadeUpName is one that the policy never leaves in a slot that has a stored name.
const MadeUpName = "ingress-reconciler-probe"

// PolicyTrial returns a dry run that sets annotations and gives a slot the made-up name. The
// policy replaces that with its choice or else with the stored name, so the reply shows whether
// the policy is in force, whatever Services exist.
func PolicyTrial(route *route.Route, slot *route.Slot, annotations map[string]string) (Change, error) {
	operations := []Operation{NewOperation("replace", route.NamePointer(slot), MadeUpName)}
	for key, value := range annotations {
		operations = append(operations, NewOperation("add", annotationPointer(key), value))
	}
	patch, err := json.Marshal(operations)
	return Change{Method: http.MethodPatch, Ref: RefOf(route), Body: patch, PatchType: types.JSONPatchType, DryRun: true}, err
}
