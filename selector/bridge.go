package selector

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// takenSuffix turns the name of a bridge into one that leads nowhere, for the
// time that a foreign Service holds it.
const takenSuffix = "-taken"

// BridgeLabel is the key of the label that marks a Service as a bridge.
func (r Resolver) BridgeLabel() string { return r.Prefix + "/bridge" }

// TargetKey is the key of the annotation in which a bridge with one target
// names it, as NAMESPACE/NAME. It is the stored name for the strategy sticky.
func (r Resolver) TargetKey() string { return r.Prefix + "/bridge-target" }

// BridgeOwner returns the name of the Ingress that controls an object, or "". The
// API server takes any text for an owner.
func BridgeOwner(object metav1.Object) string {
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil && owner.Kind == string(Ingress) &&
		owner.APIVersion == networkingv1.SchemeGroupVersion.String() && len(validation.IsDNS1123Subdomain(owner.Name)) == 0 {
		return owner.Name
	}
	return ""
}

// bridgeFields leaves out what others add to a bridge, which may be large.
func (r Resolver) bridgeFields(service *corev1.Service) *corev1.Service {
	kept := &corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace: service.Namespace, Name: service.Name, UID: service.UID, ResourceVersion: service.ResourceVersion,
		DeletionTimestamp: service.DeletionTimestamp, Labels: map[string]string{r.BridgeLabel(): service.Labels[r.BridgeLabel()]},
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

// findBridge notes what holds the name of the slot's bridge. One with the label and
// no owner at all, as a restored backup has them, is taken back.
func (r Resolver) findBridge(d *SlotDecision, route *Route, catalog Catalog) {
	switch holder := catalog.Service(route.Namespace, d.Bridge); {
	case holder == nil:
	case holder.Bridge == nil || len(holder.Bridge.OwnerReferences) > 0 && BridgeOwner(holder.Bridge) != route.Name:
		d.Taken = true
	default:
		d.inUse = []string{holder.Bridge.Annotations[r.TargetKey()]}
	}
}
