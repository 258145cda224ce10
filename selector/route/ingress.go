package route

import (
	"fmt"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
)

const (
	// SolverPrefix starts the name of cert-manager's solver. A path to that comes first
	// while a certificate is renewed, and numbering it would shift every other slot.
	SolverPrefix = "cm-acme-http-solver-"
	// With this port name, the AWS Load Balancer Controller reads the Service
	// name as the name of an action.
	actionPort = "use-annotation"
)

// ingressSlots numbers the slots of an Ingress: its paths in document order,
// then its default backend.
func ingressSlots(ingress *networkingv1.Ingress) (slots []Slot) {
	for i, rule := range ingress.Spec.Rules {
		if rule.HTTP == nil {
			continue
		}
		for j, path := range rule.HTTP.Paths {
			if service := path.Backend.Service; service != nil && strings.HasPrefix(service.Name, SolverPrefix) {
				continue
			}
			slot := ingressSlot(Intern("path-"+strconv.Itoa(len(slots))), path.Backend)
			slot.rule = int32(i)
			slot.path = int32(j)
			slot.where = rule.Host + " " + path.Path
			slot.variant = Intern(string(ptr.Deref(path.PathType, "")))
			slots = append(slots, slot)
		}
	}
	if backend := ingress.Spec.DefaultBackend; backend != nil {
		slots = append(slots, ingressSlot("default", *backend))
	}
	return slots
}

func ingressSlot(id string, backend networkingv1.IngressBackend) Slot {
	slot := Slot{ID: id}
	service := backend.Service
	resource := backend.Resource
	switch {
	case service == nil && resource == nil:
		slot.Fixed = "no backend"
	case service == nil:
		slot.Fixed = fmt.Sprintf("resource %s/%s/%s", ptr.Deref(resource.APIGroup, ""), resource.Kind, resource.Name)
	case service.Port.Name == actionPort:
		slot.Fixed = "AWS action " + service.Name
	default:
		slot.Port = Port{Name: service.Port.Name, Number: service.Port.Number}
		slot.Backends = Backends{{Name: service.Name}}
	}
	return slot
}
