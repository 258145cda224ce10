package doctor

import (
	"context"

	authv1 "k8s.io/api/authorization/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// mayFunc asks the API server whether someone has a right.
type mayFunc func(ctx context.Context, verb string, ref kube.Ref) (bool, error)

// userMay asks about the user who runs doctor.
func (d *doctor) userMay(ctx context.Context, verb string, ref kube.Ref) (bool, error) {
	spec := authv1.SubjectAccessReviewSpec{ResourceAttributes: attributes(verb, ref)}
	var reply authv1.SelfSubjectAccessReview
	err := d.review(ctx, kube.AccessReviews, spec, &reply)
	return reply.Status.Allowed, err
}

// serviceAccountMay returns a function that asks about a ServiceAccount.
func (d *doctor) serviceAccountMay(namespace, name string) mayFunc {
	return func(ctx context.Context, verb string, ref kube.Ref) (bool, error) {
		spec := authv1.SubjectAccessReviewSpec{
			ResourceAttributes: attributes(verb, ref),
			User:               "system:serviceaccount:" + namespace + ":" + name,
			Groups:             []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace},
		}
		var reply authv1.SubjectAccessReview
		err := d.review(ctx, kube.SubjectAccessReviews, spec, &reply)
		return reply.Status.Allowed, err
	}
}

func attributes(verb string, ref kube.Ref) *authv1.ResourceAttributes {
	return &authv1.ResourceAttributes{
		Namespace: ref.Namespace,
		Verb:      verb,
		Group:     ref.Resource.GroupVersion().Group,
		Resource:  ref.Resource.Name,
	}
}

// review posts an access review of either kind. Without a user, their bodies are the same.
func (d *doctor) review(ctx context.Context, resource kube.Resource, spec authv1.SubjectAccessReviewSpec, reply kube.Object) error {
	change := kube.Create(resource, &authv1.SubjectAccessReview{Spec: spec})
	return d.client.Retry(ctx, func() error { return d.client.Write(ctx, change, reply) })
}
