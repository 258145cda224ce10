package cli

import (
	"bytes"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
)

// routeManifest is all of a route that a user can have written. An apply removes
// what an earlier apply made and this one lacks.
type routeManifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     json.RawMessage   `json:"spec"`
}

func newRouteManifest(found inspect.Inspection, written inspect.Written) *routeManifest {
	stored := found.Object
	annotations := map[string]string{}
	maps.Copy(annotations, stored.GetAnnotations())
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	return &routeManifest{
		TypeMeta: metav1.TypeMeta{APIVersion: written.APIVersion, Kind: string(found.Route.Kind)},
		Metadata: metav1.ObjectMeta{
			Name:            stored.GetName(),
			GenerateName:    stored.GetGenerateName(),
			Namespace:       stored.GetNamespace(),
			Labels:          stored.GetLabels(),
			Annotations:     annotations,
			OwnerReferences: stored.GetOwnerReferences(),
			Finalizers:      stored.GetFinalizers(),
		},
		Spec: written.Spec,
	}
}

// toYAML goes by way of JSON that has every control character escaped. The converter
// reads that JSON as YAML, which forbids some of them, and takes others for line breaks.
func (m *routeManifest) toYAML() ([]byte, error) {
	var text bytes.Buffer
	if err := term.WriteJSON(&text, m); err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(text.Bytes())
}
