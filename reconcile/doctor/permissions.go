package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// need is some verbs on a resource that a run uses.
type need struct {
	resource kube.Resource
	verbs    []string
	// optional is whether most runs work without it.
	optional bool
}

// needs lists what a run has to be allowed in each namespace that it covers.
func (r Run) needs() []need {
	var needs []need
	for _, kind := range r.Kinds() {
		needs = append(needs, need{resource: kube.ResourceOf(kind), verbs: []string{"list", "patch"}})
	}
	needs = append(needs,
		need{resource: kube.Services, verbs: []string{"list"}},
		// Without it, each rescue reads the whole namespace again.
		need{resource: kube.Services, verbs: []string{"get"}, optional: true},
		need{resource: kube.EndpointSlices, verbs: []string{"list"}},
		need{resource: kube.Events, verbs: []string{"get", "create", "patch"}, optional: true},
	)
	if r.Bridges {
		needs = append(needs,
			need{resource: kube.Services, verbs: []string{"create", "patch", "delete"}},
			need{resource: kube.EndpointSlices, verbs: []string{"create", "patch", "delete"}},
		)
	}
	crossesNamespaces := r.Bridges || len(r.GatewayKinds()) > 0
	if crossesNamespaces && len(r.Namespaces) == 0 {
		needs = append(needs, need{resource: kube.Namespaces, verbs: []string{"get", "list"}})
	}
	for i, n := range needs {
		if r.Watch && slices.Contains(n.verbs, "list") {
			needs[i].verbs = append(needs[i].verbs, "watch")
		}
	}
	return needs
}

// rights checks that someone, whom the detail calls subject, may make the run.
func rights(ctx context.Context, subject string, may mayFunc, run Run, cure string) Check {
	status := Warning
	var missing []string
	for _, namespace := range run.Lists() {
		for _, n := range run.needs() {
			ref := kube.Ref{Resource: n.resource, Namespace: namespace}
			for _, verb := range n.verbs {
				allowed, err := may(ctx, verb, ref)
				if err != nil {
					return unable(err)
				}
				if allowed {
					continue
				}
				missing = append(missing, verb+" "+ref.String())
				if !n.optional {
					status = Failed
				}
			}
		}
	}
	if len(missing) > 0 {
		return Check{Status: status, Detail: subject + " may not " + strings.Join(missing, ", "), Cure: cure}
	}
	return ok(subject + " has every right that a run needs")
}

// permissions checks the rights of the user who runs doctor.
func (d *doctor) permissions(ctx context.Context) Check {
	run := Run{Watch: d.Watch, Scope: config.Scope{Settings: d.Settings}}
	const cure = "to make runs as this user, bind it to the roles in manifests/, or narrow the run with -n"
	check := rights(ctx, "this user", d.userMay, run, cure)
	if check.Status == Failed && d.Visitor {
		check.Status = Warning
	}
	return check
}
