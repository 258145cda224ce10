package selector

import gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

// An adapter for each Gateway kind: it says where a rule has its name, its
// matches, and its references with their filters.

func httpRouteSlots(route *gatewayv1.HTTPRoute) (slots []Slot) {
	for i, rule := range route.Spec.Rules {
		slots = append(slots, ruleSlot(route.Namespace, i, rule.Name, listText(rule.Matches), rule.BackendRefs,
			func(ref gatewayv1.HTTPBackendRef) (gatewayv1.BackendRef, string) {
				return ref.BackendRef, listText(ref.Filters)
			}))
	}
	return slots
}

func grpcRouteSlots(route *gatewayv1.GRPCRoute) (slots []Slot) {
	for i, rule := range route.Spec.Rules {
		slots = append(slots, ruleSlot(route.Namespace, i, rule.Name, listText(rule.Matches), rule.BackendRefs,
			func(ref gatewayv1.GRPCBackendRef) (gatewayv1.BackendRef, string) {
				return ref.BackendRef, listText(ref.Filters)
			}))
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
