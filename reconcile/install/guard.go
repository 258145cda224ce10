package install

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Guarded reports whether the guard of the set for a kind is there, with its binding.
func (r *Reader) Guarded(ctx context.Context, kind route.Kind) (bool, error) {
	for _, resource := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"} {
		objects := r.metadata.Resource(admissionv1.SchemeGroupVersion.WithResource(resource))
		_, err := objects.Get(ctx, policy.GuardName(kind), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}
