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
	type operation struct {
		Op   string `json:"op"`
		Path string `json:"path"`
		// In a test, nil stands for a field that is missing.
		Value any `json:"value"`
	}
	generation := operation{Op: "test", Path: "/metadata/generation"}
	if read.GetGeneration() != 0 {
		generation.Value = read.GetGeneration()
	}
	pins := operation{Op: "test", Path: annotationPointer(route.Config.PinsKey())}
	if text, found := read.GetAnnotations()[route.Config.PinsKey()]; found {
		pins.Value = text
	}
	operations := []operation{{"test", "/metadata/uid", read.GetUID()}, generation, pins}
	for key, text := range annotations {
		// Only what is there can be removed.
		operations = append(operations, operation{"add", annotationPointer(key), ptr.Deref(text, "")})
		if text == nil {
			operations = append(operations, operation{Op: "remove", Path: annotationPointer(key)})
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
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value"`
	}
	operations := []operation{{"replace", route.NamePointer(slot), MadeUpName}}
	for key, value := range annotations {
		operations = append(operations, operation{"add", annotationPointer(key), value})
	}
	patch, err := json.Marshal(operations)
	return Change{Method: http.MethodPatch, Ref: RefOf(route), Body: patch, PatchType: types.JSONPatchType, DryRun: true}, err
}
