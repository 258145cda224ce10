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
		filters := rule.Filters
		for _, ref := range rule.BackendRefs {
			filters = slices.Concat(filters, ref.Filters)
		}
		slot.FilterNamesPlaceholder = slices.ContainsFunc(filters, func(f gatewayv1.HTTPRouteFilter) bool {
			asksPlaceholder := f.ExternalAuth != nil && leadsToPlaceholder(route.Namespace, f.ExternalAuth.BackendRef)
			return asksPlaceholder || (f.RequestMirror != nil && leadsToPlaceholder(route.Namespace, f.RequestMirror.BackendRef))
		})
		slots = append(slots, slot)
	}
	return slots
}

func grpcRouteSlots(route *gatewayv1.GRPCRoute) (slots []Slot) {
	split := func(ref gatewayv1.GRPCBackendRef) (gatewayv1.BackendRef, string) {
		return ref.BackendRef, listText(ref.Filters)
	}
	for i, rule := range route.Spec.Rules {
		slot := ruleSlot(route.Namespace, i, rule.Name, listText(rule.Matches), rule.BackendRefs, split)
		filters := rule.Filters
		for _, ref := range rule.BackendRefs {
			filters = slices.Concat(filters, ref.Filters)
		}
		slot.FilterNamesPlaceholder = slices.ContainsFunc(filters, func(f gatewayv1.GRPCRouteFilter) bool {
			return f.RequestMirror != nil && leadsToPlaceholder(route.Namespace, f.RequestMirror.BackendRef)
		})
		slots = append(slots, slot)
	}
	return slots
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
