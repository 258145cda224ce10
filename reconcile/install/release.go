package install

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Release is the Helm release that owns an object. Name is empty if none does.
type Release struct {
	Name, Namespace string
	// ServerSide is whether Helm applies on the server, as it does from version 4.
	ServerSide bool
}

func releaseOf(object metav1.ObjectMeta) Release {
	return Release{
		Name:       object.Annotations["meta.helm.sh/release-name"],
		Namespace:  object.Annotations["meta.helm.sh/release-namespace"],
		ServerSide: slices.ContainsFunc(object.ManagedFields, appliedByHelm),
	}
}

func appliedByHelm(fields metav1.ManagedFieldsEntry) bool {
	return fields.Manager == "helm" && fields.Operation == metav1.ManagedFieldsOperationApply
}
