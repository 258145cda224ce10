package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestPathsAreNumberedInOrderWithoutTheSolver(t *testing.T) {
	object := manifest.Ingress(nil, "default>d", "/empty>x", "/acme>cm-acme-http-solver-x", "a.io/one>a", "/two>b")
	object.Spec.Rules[0].HTTP = nil
	object.Spec.Rules[2].HTTP.Paths[0].PathType = new(networkingv1.PathTypeExact)
	port := Port{Number: 80}
	assert.Equal(t, []Slot{
		{ID: "path-0", Port: port, Backends: Backends{{Name: "a"}}, where: "a.io /one", variant: "Exact", rule: 2},
		{ID: "path-1", Port: port, Backends: Backends{{Name: "b"}}, where: " /two", rule: 3},
		{ID: "default", Port: port, Backends: Backends{{Name: "d"}}},
	}, ingressSlots(object))
}

func TestABackendThatIsNoServiceIsFixed(t *testing.T) {
	action := manifest.Backend("redirect")
	action.Service.Port = networkingv1.ServiceBackendPort{Name: "use-annotation"}
	for want, backend := range map[string]networkingv1.IngressBackend{
		"no backend":                    {},
		"AWS action redirect":           action,
		"resource example.com/Bucket/b": {Resource: &corev1.TypedLocalObjectReference{APIGroup: new("example.com"), Kind: "Bucket", Name: "b"}},
	} {
		assert.Equal(t, Slot{ID: "default", Fixed: want}, ingressSlot("default", backend))
	}
}
