package doctor

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// reach is how much of what a probe could dial some egress rules allow.
type reach int

const (
	noPod reach = iota
	somePods
	// everyPod is on every TCP port.
	everyPod
)

// dnsPorts are open in nearly every policy, and no route leads to them.
var dnsPorts = []int{53, 5353}

// egressOf returns the names and the rules of the policies that limit a pod's egress.
func egressOf(podLabels labels.Set, policies []networkingv1.NetworkPolicy) (names []string, rules []networkingv1.NetworkPolicyEgressRule) {
	for _, policy := range policies {
		limitsEgress := slices.Contains(policy.Spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		if limitsEgress && selectorOf(&policy.Spec.PodSelector).Matches(podLabels) {
			names = append(names, policy.Name)
			rules = append(rules, policy.Spec.Egress...)
		}
	}
	slices.Sort(names)
	return names, rules
}

// reachOf judges rules for the pods of the namespaces, or of all if there are none.
func reachOf(rules []networkingv1.NetworkPolicyEgressRule, namespaces []string) reach {
	var reaches []reach
	for _, namespace := range orAll(namespaces) {
		widest := noPod
		for _, rule := range rules {
			widest = max(widest, min(portsReach(rule.Ports), peersReach(rule.To, namespace)))
		}
		reaches = append(reaches, widest)
	}
	if slices.Min(reaches) != slices.Max(reaches) {
		return somePods
	}
	return reaches[0]
}

func portsReach(ports []networkingv1.NetworkPolicyPort) reach {
	if len(ports) == 0 {
		return everyPod
	}
	widest := noPod
	for _, port := range ports {
		widest = max(widest, portReach(port))
	}
	return widest
}

func portReach(port networkingv1.NetworkPolicyPort) reach {
	const lastPort = 65535
	switch {
	case ptr.Deref(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP:
		return noPod
	case port.Port == nil:
		return everyPod
	case port.Port.IntValue() == 1 && ptr.Deref(port.EndPort, 0) == lastPort:
		return everyPod
	case port.EndPort == nil && slices.Contains(dnsPorts, port.Port.IntValue()):
		return noPod
	default:
		return somePods
	}
}

func peersReach(peers []networkingv1.NetworkPolicyPeer, namespace string) reach {
	if len(peers) == 0 {
		return everyPod
	}
	widest := noPod
	for _, peer := range peers {
		widest = max(widest, peerReach(peer, namespace))
	}
	return widest
}

// peerReach is somePods wherever the answer depends on what doctor does not read: the labels
// of pods and namespaces, and whether the network plugin applies an ipBlock to pods.
func peerReach(peer networkingv1.NetworkPolicyPeer, namespace string) reach {
	if peer.IPBlock != nil {
		// One address is a host, such as the API server.
		if block, err := netip.ParsePrefix(peer.IPBlock.CIDR); err == nil && block.IsSingleIP() {
			return noPod
		}
		return somePods
	}
	namespaces := namespacesReach(peer.NamespaceSelector, namespace)
	if peer.PodSelector == nil || selectorOf(peer.PodSelector).Empty() {
		return namespaces
	}
	return min(namespaces, somePods)
}

func namespacesReach(selector *metav1.LabelSelector, namespace string) reach {
	if selector == nil {
		return somePods
	}
	parsed := selectorOf(selector)
	requirements, _ := parsed.Requirements()
	usesOtherLabels := slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
	switch {
	case parsed.Empty():
		return everyPod
	case usesOtherLabels, namespace == "":
		return somePods
	case parsed.Matches(labels.Set{corev1.LabelMetadataName: namespace}):
		return everyPod
	default:
		return noPod
	}
}

// selectorOf takes a selector that cannot be parsed to match nothing.
func selectorOf(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}
