package inspect

import (
	"context"
	"encoding/json"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// Written is a route as its author wrote it.
type Written struct {
	APIVersion string            `json:"apiVersion"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       json.RawMessage   `json:"spec"`
}

// AsWritten returns the version and the spec of an inspected route. A Gateway route is read again, since it
// can have fields that are newer than this binary, or be valid only at the older version that its author used.
func (i *Inspector) AsWritten(ctx context.Context, found Inspection) (Written, error) {
	ref := kube.RefOf(found.Route)
	if ingress, isIngress := found.Object.(*networkingv1.Ingress); isIngress {
		spec, err := json.Marshal(ingress.Spec)
		return Written{APIVersion: ref.Resource.GroupVersion().String(), Spec: spec}, err
	}
	stored, err := kube.GetJSON[Written](ctx, i.client, ref, "")
	if err != nil {
		return Written{}, err
	}
	for _, older := range ref.Resource.OlderVersions() {
		if !stored.wasWrittenAt(older) {
			continue
		}
		ref.Resource = older
		// The cluster may have stopped serving that version.
		if same, err := kube.GetJSON[Written](ctx, i.client, ref, ""); err == nil {
			stored = same
			break
		}
	}
	if !sameSpec(&stored.Metadata, found.Object) {
		return Written{}, errChanged
	}
	return stored, nil
}

func (w Written) wasWrittenAt(version kube.Resource) bool {
	return slices.ContainsFunc(w.Metadata.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Subresource == "" && entry.APIVersion == version.GroupVersion().String()
	})
}
