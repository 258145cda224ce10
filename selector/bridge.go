package selector

import (
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// takenSuffix is added to the name that a slot gives its bridge while a foreign Service
// has that name, so that the foreign Service gets no traffic.
const takenSuffix = "-taken"

// BridgeLabel is the key of the label that marks a Service as a bridge.
func (r Resolver) BridgeLabel() string { return r.Prefix + "/bridge" }

// TargetKey is the key of the annotation in which a bridge with one target
// names it, as NAMESPACE/NAME. That is the slot's Service in use.
func (r Resolver) TargetKey() string { return r.Prefix + "/bridge-target" }

// BridgeOwner returns the name of the Ingress that controls an object, or "". It checks
// the name, since the API server accepts any text in an owner reference.
func BridgeOwner(object metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return ""
	}
	isIngress := owner.Kind == string(Ingress) && owner.APIVersion == networkingv1.SchemeGroupVersion.String()
	if !isIngress || len(validation.IsDNS1123Subdomain(owner.Name)) > 0 {
		return ""
	}
	return owner.Name
}

// bridgeFields leaves out what others add to a bridge, which may be large.
func (r Resolver) bridgeFields(service *corev1.Service) *corev1.Service {
	kept := &corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace:         service.Namespace,
		Name:              service.Name,
		UID:               service.UID,
		ResourceVersion:   service.ResourceVersion,
		DeletionTimestamp: service.DeletionTimestamp,
		Labels:            map[string]string{r.BridgeLabel(): service.Labels[r.BridgeLabel()]},
	}}
	switch {
	case BridgeOwner(service) != "":
		kept.OwnerReferences = []metav1.OwnerReference{*metav1.GetControllerOf(service)}
	case len(service.OwnerReferences) > 0:
		// It only matters that someone else owns it.
		kept.OwnerReferences = []metav1.OwnerReference{{}}
		return kept
	}
	kept.Spec = *service.Spec.DeepCopy()
	if target, found := service.Annotations[r.TargetKey()]; found {
		kept.Annotations = map[string]string{r.TargetKey(): fmt.Sprintf("%.128s", target)}
	}
	return kept
}

// bridgeName is stored in Ingresses, so it must never change.
func bridgeName(route *Route, slot *Slot) string {
	hash := sha256.Sum256([]byte(route.Name + " " + slot.where))
	return fmt.Sprintf("bridge-%x", hash[:10])
}

// BridgeNames lists the names that bridges of the route's slots would have.
func (r *Route) BridgeNames() (names []string) {
	if r.Kind != Ingress || !r.Annotated() {
		return nil
	}
	for i := range r.Slots {
		names = append(names, bridgeName(r, &r.Slots[i]))
	}
	return names
}

func isBridgeName(name string) bool { return strings.HasPrefix(name, "bridge-") }

// bridgeIsTaken reports whether a foreign Service has the name of the slot's bridge.
func (d *SlotDecision) bridgeIsTaken(route *Route, catalog Catalog) bool {
	if d.Bridge == "" {
		return false
	}
	holder := catalog.Service(route.Namespace, d.Bridge)
	return holder != nil && !holder.isBridgeOf(route)
}

// followBridge makes the target of a slot's bridge its Service in use. Admission does not look so far.
func (r Resolver) followBridge(d *SlotDecision, route *Route, catalog Catalog) {
	if d.Bridge == "" {
		return
	}
	d.inUse = nil
	holder := catalog.Service(route.Namespace, d.Bridge)
	if holder == nil || !holder.isBridgeOf(route) {
		return
	}
	if name, found := strings.CutPrefix(holder.Bridge.Annotations[r.TargetKey()], d.From+"/"); found {
		d.inUse = []string{name}
	}
}

// isBridgeOf reports whether the route may use the Service as its bridge. A bridge with
// no owner at all, as in a restored backup, counts as the route's own.
func (s *Service) isBridgeOf(route *Route) bool {
	if s.Bridge == nil {
		return false
	}
	return len(s.Bridge.OwnerReferences) == 0 || BridgeOwner(s.Bridge) == route.Name
}
