package catalog

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// BridgeOwner returns the name of the Ingress that controls an object, or "". It checks
// the name, since the API server accepts any text in an owner reference.
func BridgeOwner(object metav1.Object) string {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return ""
	}
	isIngress := owner.Kind == string(route.Ingress) && owner.APIVersion == networkingv1.SchemeGroupVersion.String()
	if !isIngress || len(validation.IsDNS1123Subdomain(owner.Name)) > 0 {
		return ""
	}
	return owner.Name
}

// bridgeFields leaves out what others add to a bridge, which may be large.
func bridgeFields(config route.Config, service *corev1.Service) *corev1.Service {
	kept := &corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace:         service.Namespace,
		Name:              service.Name,
		UID:               service.UID,
		ResourceVersion:   service.ResourceVersion,
		DeletionTimestamp: service.DeletionTimestamp,
		Labels:            map[string]string{config.BridgeLabel(): service.Labels[config.BridgeLabel()]},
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
	if target, found := service.Annotations[config.TargetKey()]; found {
		kept.Annotations = map[string]string{config.TargetKey(): fmt.Sprintf("%.128s", target)}
	}
	return kept
}

// FollowBridges makes the target of each slot's bridge its Service in use. Admission does not look so far.
func (c Catalog) FollowBridges(slots []route.Governed) {
	for i := range slots {
		g := &slots[i]
		if g.Bridge == "" {
			continue
		}
		g.InUse = nil
		holder := c.Service(g.Route.Namespace, g.Bridge)
		if holder == nil || !holder.isBridgeOf(g.Route) {
			continue
		}
		if name, found := strings.CutPrefix(holder.Bridge.Annotations[g.Route.Config.TargetKey()], g.From+"/"); found {
			g.InUse = []string{name}
		}
	}
}

// bridgeIsTaken reports whether a foreign Service has the name of the slot's bridge.
func (c Catalog) bridgeIsTaken(g *route.Governed) bool {
	if g.Bridge == "" {
		return false
	}
	holder := c.Service(g.Route.Namespace, g.Bridge)
	return holder != nil && !holder.isBridgeOf(g.Route)
}

// isBridgeOf reports whether the route may use the Service as its bridge. A bridge with
// no owner at all, as in a restored backup, counts as the route's own.
func (s *Service) isBridgeOf(ingress *route.Route) bool {
	if s.Bridge == nil {
		return false
	}
	return len(s.Bridge.OwnerReferences) == 0 || BridgeOwner(s.Bridge) == ingress.Name
}
