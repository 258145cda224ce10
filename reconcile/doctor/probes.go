package doctor

import (
	"context"
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// probes says whether the NetworkPolicies on a workload's pods let its probes out. It
// makes no connection: doctor's own would not start from those pods.
func (d *doctor) probes(ctx context.Context, w workload) Check {
	if w.runErr != nil {
		return Check{Status: Skipped, Detail: "the options of " + w.String() + " are unknown"}
	}
	if !w.run.Probes {
		return Check{Status: OK, Detail: w.String() + " makes none, so readiness alone decides"}
	}
	ref := kube.Ref{Resource: kube.NetworkPolicies, Namespace: w.Namespace}
	policies, err := kube.GetJSON[networkingv1.NetworkPolicyList](ctx, d.client, ref, "")
	if err != nil {
		return unable(err)
	}
	names, rules := egressOf(w.PodLabels, policies.Items)
	if len(names) == 0 {
		return Check{Status: OK, Detail: "they get through: no NetworkPolicy limits the egress of " + w.String()}
	}
	limit := "NetworkPolicy " + strings.Join(names, ", ")
	switch reachOf(rules, w.run.Namespaces) {
	case everyPod:
		return Check{Status: OK, Detail: fmt.Sprintf("they get through: %s lets %s connect to every pod in its scope", limit, w)}
	case noPod:
		return blockedProbes(fmt.Sprintf("they change nothing: %s blocks those of %s, so readiness alone decides", limit, w))
	default:
		const effect = "They change nothing where all are blocked, but a move from a Service that they reach to one that they do not is held"
		return blockedProbes(fmt.Sprintf("%s lets only some of those of %s through. %s", limit, w, effect))
	}
}

func blockedProbes(detail string) Check {
	const cure = "allow it TCP on every port to the pods of the namespaces in its scope, as the NetworkPolicy in manifests/ does, " +
		"or turn probes off (probe=false in the chart, INGRESS_RECONCILER_PROBE=false in an overlay)"
	return Check{Status: Warning, Detail: detail, Cure: cure}
}
