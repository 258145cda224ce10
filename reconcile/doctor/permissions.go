package doctor

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// allowed asks about a ServiceAccount, given as NAMESPACE:NAME, or for "" about the caller.
func (d *doctor) allowed(ctx context.Context, account, verb string, ref kube.Ref) (bool, error) {
	review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: ref.Namespace, Verb: verb, Group: ref.Resource.GroupVersion().Group, Resource: ref.Resource.Name,
		},
	}}
	change, reply := kube.Change{Method: http.MethodPost, Ref: kube.Ref{Resource: kube.AccessReviews}}, &authorizationv1.SelfSubjectAccessReview{}
	var into kube.Object = reply
	if namespace, _, other := strings.Cut(account, ":"); other {
		change.Ref.Resource, into = kube.SubjectAccessReviews, &review
		review.Spec.User = "system:serviceaccount:" + account
		review.Spec.Groups = []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace}
	}
	var err error
	if change.Body, err = json.Marshal(review); err == nil {
		err = d.client.Retry(ctx, func() error { return d.client.Write(ctx, change, into) })
	}
	return review.Status.Allowed || reply.Status.Allowed, err
}

type need struct {
	resource kube.Resource
	verbs    []string
	// optional is whether most runs work without it.
	optional bool
}

// needs lists what a run has to be allowed in each namespace that it covers.
func (r Run) needs() (needs []need) {
	add := func(optional bool, resource kube.Resource, verbs ...string) {
		if r.Watch && slices.Contains(verbs, "list") {
			verbs = append(verbs, "watch")
		}
		needs = append(needs, need{resource, verbs, optional})
	}
	kinds := r.Kinds()
	for _, kind := range kinds {
		add(false, kube.ResourceOf(kind), "list", "patch")
	}
	add(false, kube.Services, "list")
	add(!r.Bridges, kube.EndpointSlices, "list")
	add(true, kube.Events, "get", "create", "patch")
	if r.Bridges {
		add(false, kube.Services, "create", "patch", "delete")
		add(false, kube.EndpointSlices, "create", "patch", "delete")
	}
	if (r.Bridges || len(kinds) > 1) && len(r.Namespaces) == 0 {
		add(false, kube.Namespaces, "get", "list")
	}
	return needs
}

// rights checks an account as allowed takes it. The subject is what the check calls it.
func (d *doctor) rights(ctx context.Context, account, subject string, run Run) Check {
	status := Warning
	var missing []string
	for _, namespace := range orAll(run.Namespaces) {
		for _, n := range run.needs() {
			for _, verb := range n.verbs {
				ref := kube.Ref{Resource: n.resource, Namespace: namespace}
				if allowed, err := d.allowed(ctx, account, verb, ref); err != nil {
					return unable(err)
				} else if !allowed {
					if missing = append(missing, verb+" "+ref.String()); !n.optional {
						status = Failed
					}
				}
			}
		}
	}
	if len(missing) > 0 {
		return Check{Status: status, Detail: subject + " may not " + strings.Join(missing, ", ")}
	}
	return Check{Status: OK, Detail: subject + " has every right that a run needs"}
}

func (d *doctor) permissions(ctx context.Context) Check {
	check := d.rights(ctx, "", "this user", Run{Watch: d.Watch, Scope: config.Scope{Settings: d.Settings}})
	if check.Status != OK && check.Cure == "" {
		check.Cure = "to make runs as this user, bind it to the roles in manifests/, or narrow the run with -n"
	}
	if check.Status == Failed && d.Visitor {
		check.Status = Warning
	}
	return check
}
