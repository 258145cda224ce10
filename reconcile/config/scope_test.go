package config

import (
	"testing"

	"github.com/stretchr/testify/assert"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestEachNamespaceIsListedOnce(t *testing.T) {
	var scope Scope
	assert.Equal(t, []string{""}, scope.Lists())
	scope.Namespaces = []string{"b", "a", "b"}
	assert.Equal(t, []string{"a", "b"}, scope.Lists())
	assert.Equal(t, []string{"b", "a", "b"}, scope.Namespaces)
}

func TestScopeCoversRoutesByNamespaceAndClass(t *testing.T) {
	ingress := func(field *string, annotation string) metav1.Object {
		return &networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Namespace: "a", Annotations: map[string]string{"kubernetes.io/ingress.class": annotation}},
			Spec:       networkingv1.IngressSpec{IngressClassName: field},
		}
	}
	nginx := Scope{IngressClass: "nginx"}
	for name, tc := range map[string]struct {
		scope Scope
		route metav1.Object
		want  bool
	}{
		"no filter":                    {Scope{}, ingress(new("other"), ""), true},
		"excluded":                     {Scope{Settings: Settings{Excluded: []string{"a"}}}, ingress(nil, ""), false},
		"class in the field":           {nginx, ingress(new("nginx"), ""), true},
		"class in the annotation":      {nginx, ingress(nil, "nginx"), true},
		"the field wins":               {nginx, ingress(new("other"), "nginx"), false},
		"no class":                     {nginx, ingress(nil, ""), false},
		"a Gateway route has no class": {nginx, route.HTTPRoute.New(), true},
	} {
		assert.Equal(t, tc.want, tc.scope.Covers(tc.route), name)
	}
}

func TestOnlyLabelsAndClassFilterTheRoutesOfANamespace(t *testing.T) {
	assert.True(t, (&Scope{Labels: "team=a"}).FiltersRoutes())
	assert.True(t, (&Scope{IngressClass: "nginx"}).FiltersRoutes())
	assert.False(t, (&Scope{Settings: Settings{Namespaces: []string{"a"}, Excluded: []string{"b"}}}).FiltersRoutes())
}

func TestKyvernosNamespacesAreSkippedUnlessNamed(t *testing.T) {
	scope := Scope{Settings: Settings{Namespaces: []string{"kube-public", "both"}, Excluded: []string{"excluded", "both"}}}
	for namespace, want := range map[string]bool{
		"default": false, "kube-public": false,
		"kube-system": true, "kube-node-lease": true, "kyverno": true, "excluded": true, "both": true,
	} {
		assert.Equal(t, want, scope.Skips(namespace), namespace)
	}
}
