package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// probes says whether the NetworkPolicies on a workload's pods let its probes out. It
// makes no connection: doctor's own would not start from those pods.
func (d *doctor) probes(ctx context.Context, w workload) Check {
	if !w.run.Probes {
		return ok(w.String() + " makes none, so readiness alone decides")
	}
	ref := kube.Ref{Resource: kube.NetworkPolicies, Namespace: w.Namespace}
	policies, err := kube.GetJSON[networkingv1.NetworkPolicyList](ctx, d.client, ref, "")
	if err != nil {
		return unable(err)
	}
	var names []string
	for _, policy := range policies.Items {
		pods, err := metav1.LabelSelectorAsSelector(&policy.Spec.PodSelector)
		limitsEgress := slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		if err != nil || !limitsEgress || !pods.Matches(labels.Set(w.PodLabels)) {
			continue
		}
		if slices.ContainsFunc(policy.Spec.Egress, w.mayProbeBy) {
			detail := fmt.Sprintf("they get through: NetworkPolicy %s lets %s connect to every pod in its scope", policy.Name, w)
			return ok(detail)
		}
		names = append(names, policy.Name)
	}
	if len(names) == 0 {
		return ok("they get through: no NetworkPolicy limits the egress of " + w.String())
	}
	slices.Sort(names)
	check := warning(fmt.Sprintf("NetworkPolicy %s may block those of %s. Where all are blocked, readiness alone decides, "+
		"but a move from a Service that they reach to one that they do not is held", strings.Join(names, ", "), w))
	return check.cure("allow it TCP on every port to the pods of the namespaces in its scope, as the NetworkPolicy in manifests/ does, " +
		"or turn probes off (probe=false in the chart, INGRESS_RECONCILER_PROBE=false in an overlay)")
}

// mayProbeBy recognises a rule as the manifests write it: for every TCP port, in all namespaces or in those of the workload.
func (w workload) mayProbeBy(rule networkingv1.NetworkPolicyEgressRule) bool {
	everyPort := len(rule.Ports) == 0 || slices.ContainsFunc(rule.Ports, func(port networkingv1.NetworkPolicyPort) bool {
		return port.Port == nil && ptr.Deref(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP
	})
	everyPod := len(rule.To) == 0 || slices.ContainsFunc(rule.To, func(peer networkingv1.NetworkPolicyPeer) bool {
		namespaces, err := metav1.LabelSelectorAsSelector(peer.NamespaceSelector)
		if err != nil || peer.PodSelector.Size() > 0 {
			return false
		}
		isLeftOut := func(name string) bool { return !namespaces.Matches(labels.Set{corev1.LabelMetadataName: name}) }
		return namespaces.Empty() || (len(w.run.Namespaces) > 0 && !slices.ContainsFunc(w.run.Namespaces, isLeftOut))
	})
	return everyPort && everyPod
}
