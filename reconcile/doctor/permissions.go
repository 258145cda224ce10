package doctor

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

func (d *doctor) allowed(ctx context.Context, verb string, ref kube.Ref) (bool, error) {
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: ref.Namespace, Verb: verb, Group: ref.Resource.GroupVersion().Group, Resource: ref.Resource.Name,
		},
	}}
	body, err := json.Marshal(review)
	if err == nil {
		change := kube.Change{Method: http.MethodPost, Ref: kube.Ref{Resource: kube.AccessReviews}, Body: body}
		err = d.client.Retry(ctx, func() error { return d.client.Write(ctx, change, &review) })
	}
	return review.Status.Allowed, err
}

type need struct {
	resource kube.Resource
	verbs    []string
}

// needs lists what a run has to be allowed in each namespace that it covers.
func (d *doctor) needs() (needs []need) {
	add := func(resource kube.Resource, verbs ...string) {
		if d.Watch && slices.Contains(verbs, "list") {
			verbs = append(verbs, "watch")
		}
		needs = append(needs, need{resource, verbs})
	}
	for _, kind := range selector.Kinds(d.HTTPRoutes) {
		add(kube.ResourceOf(kind), "list", "patch")
	}
	add(kube.Services, "list")
	add(kube.Events, "get", "create", "patch")
	if d.Bridges {
		add(kube.Services, "create", "patch", "delete")
		add(kube.EndpointSlices, "list", "create", "patch", "delete")
	}
	if (d.Bridges || d.HTTPRoutes) && len(d.Namespaces) == 0 {
		add(kube.Namespaces, "get", "list")
	}
	return needs
}

func (d *doctor) permissions(ctx context.Context) Check {
	// Runs work without Events, so those alone make a warning.
	status := Warning
	var missing []string
	for _, namespace := range d.scope() {
		for _, n := range d.needs() {
			for _, verb := range n.verbs {
				ref := kube.Ref{Resource: n.resource, Namespace: namespace}
				if allowed, err := d.allowed(ctx, verb, ref); err != nil {
					return unable(err)
				} else if !allowed {
					if missing = append(missing, verb+" "+ref.String()); n.resource != kube.Events {
						status = Failed
					}
				}
			}
		}
	}
	if len(missing) > 0 {
		return Check{Status: status, Detail: "this user may not " + strings.Join(missing, ", "), Cure: "bind it to the roles in manifests/, or narrow the run with -n"}
	}
	return Check{Status: OK, Detail: "this user has every right that a run needs"}
}
