package selector

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// maxBackends is how many backendRefs the Gateway API lets a rule hold.
const maxBackends = 16

// fromHTTPRoute makes a slot of each rule. Its matches are to a rule what host
// and path are to an Ingress's slot, and its name is the path type.
func (r Resolver) fromHTTPRoute(object *gatewayv1.HTTPRoute) Route {
	route := r.newRoute(HTTPRoute, &object.ObjectMeta)
	for i, rule := range object.Spec.Rules {
		// These types hold nothing that JSON cannot.
		matches, _ := json.Marshal(rule.Matches)
		text, _ := json.Marshal(rule.BackendRefs)
		slot := Slot{ID: "rule-" + strconv.Itoa(i), where: string(matches), variant: string(ptr.Deref(rule.Name, "")), refs: string(text), rule: int32(i)}
		switch refs := rule.BackendRefs; {
		case len(refs) == 0:
			slot.fixed = "no backend"
		case !isService(refs[0]):
			slot.fixed = fmt.Sprintf("resource %s/%s/%s", ptr.Deref(refs[0].Group, ""), ptr.Deref(refs[0].Kind, "Service"), refs[0].Name)
		default:
			slot.Port.Number = ptr.Deref(refs[0].Port, 0)
			for _, ref := range refs {
				slot.Backends = append(slot.Backends, ruleBackend(ref, refs[0], route.Namespace))
			}
		}
		route.Slots = append(route.Slots, slot)
	}
	return route
}

func isService(ref gatewayv1.HTTPBackendRef) bool {
	return ptr.Deref(ref.Group, "") == "" && ptr.Deref(ref.Kind, "Service") == "Service"
}

func ruleBackend(ref, first gatewayv1.HTTPBackendRef, own string) Backend {
	backend := Backend{
		Name: string(ref.Name), Namespace: string(ptr.Deref(ref.Namespace, "")), Weight: ptr.Deref(ref.Weight, 1),
		odd: !isService(ref) || !ptr.Equal(ref.Port, first.Port) || !reflect.DeepEqual(ref.Filters, first.Filters),
	}
	if backend.Namespace == own {
		backend.Namespace = ""
	}
	return backend
}
