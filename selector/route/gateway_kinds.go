package route

import (
	"slices"

	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// An adapter for each Gateway kind: it says where a rule has its name, its
// matches, its references with their filters, and the references within filters.

func httpRouteSlots(route *gatewayv1.HTTPRoute) (slots []Slot) {
	split := func(ref gatewayv1.HTTPBackendRef) (gatewayv1.BackendRef, string) {
		return ref.BackendRef, listText(ref.Filters)
	}
	for i, rule := range route.Spec.Rules {
		slot := ruleSlot(route.Namespace, i, rule.Name, listText(rule.Matches), rule.BackendRefs, split)
		slots = append(slots, slot.withFilterTargets(route.Namespace, httpFilterTargets(rule)))
	}
	return slots
}

func httpFilterTargets(rule gatewayv1.HTTPRouteRule) (targets []gatewayv1.BackendObjectReference) {
	filters := rule.Filters
	for _, ref := range rule.BackendRefs {
		filters = slices.Concat(filters, ref.Filters)
	}
	for _, filter := range filters {
		if filter.RequestMirror != nil {
			targets = append(targets, filter.RequestMirror.BackendRef)
		}
		if filter.ExternalAuth != nil {
			targets = append(targets, filter.ExternalAuth.BackendRef)
		}
	}
	return targets
}

func grpcRouteSlots(route *gatewayv1.GRPCRoute) (slots []Slot) {
	split := func(ref gatewayv1.GRPCBackendRef) (gatewayv1.BackendRef, string) {
		return ref.BackendRef, listText(ref.Filters)
	}
	for i, rule := range route.Spec.Rules {
		slot := ruleSlot(route.Namespace, i, rule.Name, listText(rule.Matches), rule.BackendRefs, split)
		slots = append(slots, slot.withFilterTargets(route.Namespace, grpcFilterTargets(rule)))
	}
	return slots
}

func grpcFilterTargets(rule gatewayv1.GRPCRouteRule) (targets []gatewayv1.BackendObjectReference) {
	filters := rule.Filters
	for _, ref := range rule.BackendRefs {
		filters = slices.Concat(filters, ref.Filters)
	}
	for _, filter := range filters {
		if filter.RequestMirror != nil {
			targets = append(targets, filter.RequestMirror.BackendRef)
		}
	}
	return targets
}

func tlsRouteSlots(route *gatewayv1.TLSRoute) (slots []Slot) {
	for i, rule := range route.Spec.Rules {
		slots = append(slots, ruleSlot(route.Namespace, i, rule.Name, "", rule.BackendRefs, withoutFilters))
	}
	return slots
}

func tcpRouteSlots(route *gatewayv1.TCPRoute) (slots []Slot) {
	for i, rule := range route.Spec.Rules {
		slots = append(slots, ruleSlot(route.Namespace, i, rule.Name, "", rule.BackendRefs, withoutFilters))
	}
	return slots
}

func withoutFilters(ref gatewayv1.BackendRef) (gatewayv1.BackendRef, string) { return ref, "" }
