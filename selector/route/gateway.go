package route

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// MaxBackends is how many backendRefs the Gateway API lets a rule hold.
const MaxBackends = 16

// listText returns a list as JSON, or "" if it is empty.
func listText[T any](list []T) string {
	if len(list) == 0 {
		return ""
	}
	// The Gateway API's types hold nothing that JSON cannot.
	text, _ := json.Marshal(list)
	return string(text)
}

// ruleSlot makes a slot of a rule. The rule's matches identify the slot from one version
// of the route to the next, and its name tells apart rules with the same matches.
// split gives the part of a reference that all kinds share, and its filters as JSON.
func ruleSlot[R any](
	own string, position int, name *gatewayv1.SectionName, matches string, refs []R, split func(R) (gatewayv1.BackendRef, string),
) Slot {
	slot := Slot{
		ID:      "rule-" + strconv.Itoa(position),
		rule:    int32(position),
		where:   matches,
		variant: string(ptr.Deref(name, "")),
		refs:    listText(refs),
	}
	if len(refs) == 0 {
		slot.Fixed = "no backend"
		return slot
	}
	first, firstFilters := split(refs[0])
	if !isService(first.BackendObjectReference) {
		slot.Fixed = fmt.Sprintf("resource %s/%s/%s", ptr.Deref(first.Group, ""), ptr.Deref(first.Kind, "Service"), first.Name)
		return slot
	}
	slot.Port.Number = ptr.Deref(first.Port, 0)
	for i, r := range refs {
		ref, filters := split(r)
		isOtherKind := !isService(ref.BackendObjectReference)
		if isOtherKind {
			slot.notServices |= 1 << i
		}
		backend := Backend{
			Name:      string(ref.Name),
			Namespace: string(ptr.Deref(ref.Namespace, "")),
			Weight:    ptr.Deref(ref.Weight, 1),
			Odd:       isOtherKind || !ptr.Equal(ref.Port, first.Port) || filters != firstFilters,
		}
		if backend.Namespace == own {
			backend.Namespace = ""
		}
		slot.Backends = append(slot.Backends, backend)
	}
	return slot
}

// isService takes the group "core" for the empty one, as Traefik does.
func isService(ref gatewayv1.BackendObjectReference) bool {
	group := ptr.Deref(ref.Group, "")
	return (group == "" || group == "core") && ptr.Deref(ref.Kind, "Service") == "Service"
}

// leadsToPlaceholder reports whether a reference of a route in the namespace does.
func leadsToPlaceholder(own string, ref gatewayv1.BackendObjectReference) bool {
	inOwnNamespace := ref.Namespace == nil || string(*ref.Namespace) == own
	return isService(ref) && inOwnNamespace && ref.Name == Placeholder
}

// rulePredecessor returns the stored rule that a rule without matches continues: the one
// with its name, or else the one at its position, unless the request still has that one's name.
func (r *Route) rulePredecessor(request *Route, position int) *Slot {
	named := func(name string) func(Slot) bool {
		return func(s Slot) bool { return name != "" && s.variant == name && s.where == "" }
	}
	if i := slices.IndexFunc(r.Slots, named(request.Slots[position].variant)); i >= 0 {
		return &r.Slots[i]
	}
	if position >= len(r.Slots) {
		return nil
	}
	before := &r.Slots[position]
	stillNamed := slices.ContainsFunc(request.Slots, named(before.variant))
	if before.where != "" || stillNamed {
		return nil
	}
	return before
}

// ruleFault says what admission would have to drop from a rule's references.
func (c Config) ruleFault(d *Governed, own string) string {
	written := cmp.Or(d.Slot.Backends[0].Namespace, own)
	isAsStored := len(d.Stored) > 0 && written == d.Stored[0].Namespace
	namespaceAllowed := written == own || written == d.From || isAsStored
	startsToSpread := d.Options.Strategy.Spreads() && !d.listAsStored
	switch {
	case !namespaceAllowed:
		return fmt.Sprintf("the first reference is into another namespace: name that in %s, or take it out of the reference",
			c.Key("namespace"))
	case startsToSpread && slices.ContainsFunc(d.Slot.Backends, func(b Backend) bool { return b.Odd }):
		return fmt.Sprintf("the references differ in kind, port or filters, and strategy %s gives all the first one's: "+
			"write one reference, or choose a strategy that rewrites only the first", d.Options.Strategy)
	default:
		return ""
	}
}
