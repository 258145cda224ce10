package bridge

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// declaredPort is the port of the bridge's first target. Its name is kept, because
// some controllers take the protocol from that.
func (b *bridge) declaredPort() route.Port {
	port, _ := b.targets[0].Port(b.port)
	return port
}

// serviceWrites sets only the fields that routing depends on, so that what
// others add to a bridge stays.
func (b *bridge) serviceWrites() []Write {
	switch {
	case b.service == nil && len(b.targets) == 0:
		return nil
	case !b.wanted:
		return remove(Service, b.service)
	}
	before := cmp.Or(b.service, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: b.name}})
	after := before.DeepCopy()
	b.claim(&after.ObjectMeta)
	b.setTarget(after)
	b.setPort(&after.Spec)
	hadExternalName := before.Spec.ExternalName != ""
	withdraws := hadExternalName && before.Spec.ExternalName != after.Spec.ExternalName
	return put(Service, before, after, withdraws)
}

// setTarget makes the Service headless, or an ExternalName if its only target is one.
func (b *bridge) setTarget(service *corev1.Service) {
	spec := &service.Spec
	spec.Type = corev1.ServiceTypeClusterIP
	spec.ClusterIP = corev1.ClusterIPNone
	spec.ExternalName = ""
	spec.Selector = nil
	delete(service.Annotations, b.TargetKey())
	if len(b.targets) != 1 {
		return
	}
	target := b.targets[0]
	metav1.SetMetaDataAnnotation(&service.ObjectMeta, b.TargetKey(), target.Namespace+"/"+target.Name)
	if target.ExternalName != "" {
		spec.Type = corev1.ServiceTypeExternalName
		spec.ClusterIP = ""
		spec.ClusterIPs = nil
		spec.ExternalName = target.ExternalName
	}
}

// setPort leaves a port that is right as it is, with what the API server has added to it.
func (b *bridge) setPort(spec *corev1.ServiceSpec) {
	if len(b.targets) == 0 {
		return
	}
	port := b.declaredPort()
	isRight := len(spec.Ports) == 1 && spec.Ports[0].Name == port.Name && spec.Ports[0].Port == port.Number
	if !isRight {
		spec.Ports = []corev1.ServicePort{{Name: port.Name, Port: port.Number}}
	}
}
