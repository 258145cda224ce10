package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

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
		fixture.OwnedByIngress("site")(object)
		c.change(&object.OwnerReferences[0])
		assert.Equal(t, c.want, catalog.BridgeOwner(object), name)
	}
}

func TestWhatOthersAddToABridgeIsDropped(t *testing.T) {
	bridge := fixture.Web("b", fixture.AsBridge, fixture.OwnedByIngress("site"), func(s *corev1.Service) {
		s.Annotations = map[string]string{"myorg.io/bridge-target": strings.Repeat("a", 129), "other": "text"}
	}).Bridge
	assert.Equal(t, map[string]string{"myorg.io/bridge": "true"}, bridge.Labels)
	assert.Equal(t, map[string]string{"myorg.io/bridge-target": strings.Repeat("a", 128)}, bridge.Annotations)
	assert.Equal(t, []corev1.ServicePort{{Name: "http", Port: 80}}, bridge.Spec.Ports)
	assert.Equal(t, "site", catalog.BridgeOwner(bridge))

	foreign := fixture.Web("b", fixture.AsBridge, fixture.OwnedByIngress("a/b")).Bridge
	assert.Equal(t, []metav1.OwnerReference{{}}, foreign.OwnerReferences)
	assert.Zero(t, foreign.Spec)
}

func TestASlotNeverNamesAForeignServiceThatHasTheNameOfItsBridge(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("strategy", "round-robin"), "/>"+fixture.RootBridge)
	for name, c := range map[string]struct {
		holder *catalog.Service
		want   string
	}{
		"its own bridge":           {fixture.Service(fixture.RootBridge, "", fixture.AsBridge, fixture.OwnedByIngress("site")), fixture.RootBridge},
		"a bridge without owner":   {fixture.Service(fixture.RootBridge, "", fixture.AsBridge), fixture.RootBridge},
		"another Ingress's bridge": {fixture.Service(fixture.RootBridge, "", fixture.AsBridge, fixture.OwnedByIngress("other")), fixture.RootBridge + "-taken"},
		"no bridge":                {fixture.Service(fixture.RootBridge, ""), fixture.RootBridge + "-taken"},
	} {
		d := fixture.DecideFirst(t, r, fixture.CatalogOf(fixture.Web("a"), c.holder))
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.want != fixture.RootBridge, d.Taken, name)
	}
}

func TestAStickyBridgeKeepsItsTarget(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("strategy", "sticky", "namespace", "far"), "/>"+fixture.RootBridge)
	for target, want := range map[string]string{"far/b": "b", "elsewhere/b": "a", "far/gone": "a"} {
		bridge := fixture.Service(fixture.RootBridge, "", fixture.AsBridge, func(s *corev1.Service) {
			s.Annotations = map[string]string{"myorg.io/bridge-target": target}
		})
		d := fixture.DecideFirst(t, r, fixture.Consenting(bridge, fixture.Web("a", fixture.InNamespace("far")), fixture.Web("b", fixture.InNamespace("far"))))
		assert.Equal(t, want, d.Chosen[0].Name, target)
	}
}
