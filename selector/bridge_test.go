package selector

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestTheNameOfABridgeDependsOnThePathAndNotItsNumber(t *testing.T) {
	assert.Equal(t, []string{rootBridge}, ingress(selecting(), "/>a").BridgeNames())
	names := ingress(selecting(), "a.io/>a", "/>a").BridgeNames()
	assert.NotEqual(t, rootBridge, names[0])
	assert.Equal(t, rootBridge, names[1])
}

func TestOnlyAnAnnotatedIngressHasBridges(t *testing.T) {
	assert.Empty(t, ingress(nil, "/>a").BridgeNames())
	assert.Empty(t, httpRoute(selecting(), "a").BridgeNames())
}

func TestTheOwnerOfABridgeIsAControllingIngressWithAValidName(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*metav1.OwnerReference)
		want   string
	}{
		"an Ingress":      {func(*metav1.OwnerReference) {}, "site"},
		"no controller":   {func(o *metav1.OwnerReference) { o.Controller = nil }, ""},
		"another kind":    {func(o *metav1.OwnerReference) { o.Kind = "IngressClass" }, ""},
		"another group":   {func(o *metav1.OwnerReference) { o.APIVersion = "example.com/v1" }, ""},
		"an invalid name": {func(o *metav1.OwnerReference) { o.Name = "a/b" }, ""},
	} {
		object := &corev1.Service{}
		ownedByIngress("site")(object)
		c.change(&object.OwnerReferences[0])
		assert.Equal(t, c.want, BridgeOwner(object), name)
	}
}

func TestWhatOthersAddToABridgeIsDropped(t *testing.T) {
	bridge := web("b", asBridge, ownedByIngress("site"), func(s *corev1.Service) {
		s.Annotations = map[string]string{"myorg.io/bridge-target": strings.Repeat("a", 129), "other": "text"}
	}).Bridge
	assert.Equal(t, map[string]string{"myorg.io/bridge": "true"}, bridge.Labels)
	assert.Equal(t, map[string]string{"myorg.io/bridge-target": strings.Repeat("a", 128)}, bridge.Annotations)
	assert.Equal(t, []corev1.ServicePort{{Name: "http", Port: 80}}, bridge.Spec.Ports)
	assert.Equal(t, "site", BridgeOwner(bridge))

	foreign := web("b", asBridge, ownedByIngress("a/b")).Bridge
	assert.Equal(t, []metav1.OwnerReference{{}}, foreign.OwnerReferences)
	assert.Zero(t, foreign.Spec)
}

func TestASlotNeverNamesAForeignServiceThatHasTheNameOfItsBridge(t *testing.T) {
	route := ingress(selecting("strategy", "round-robin"), "/>"+rootBridge)
	for name, c := range map[string]struct {
		holder *Service
		want   string
	}{
		"its own bridge":           {service(rootBridge, "", asBridge, ownedByIngress("site")), rootBridge},
		"a bridge without owner":   {service(rootBridge, "", asBridge), rootBridge},
		"another Ingress's bridge": {service(rootBridge, "", asBridge, ownedByIngress("other")), rootBridge + "-taken"},
		"no bridge":                {service(rootBridge, ""), rootBridge + "-taken"},
	} {
		d := decideFirst(t, route, catalogOf(web("a"), c.holder))
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.want != rootBridge, d.Taken, name)
	}
}

func TestAStickyBridgeKeepsItsTarget(t *testing.T) {
	route := ingress(selecting("strategy", "sticky", "namespace", "far"), "/>"+rootBridge)
	for target, want := range map[string]string{"far/b": "b", "elsewhere/b": "a", "far/gone": "a"} {
		bridge := service(rootBridge, "", asBridge, func(s *corev1.Service) {
			s.Annotations = map[string]string{"myorg.io/bridge-target": target}
		})
		d := decideFirst(t, route, consenting(bridge, web("a", inNamespace("far")), web("b", inNamespace("far"))))
		assert.Equal(t, want, d.Chosen[0].Name, target)
	}
}
