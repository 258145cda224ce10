package config

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Scope is the routes that one run or command covers: those of the Settings that
// pass its filters.
type Scope struct {
	Settings
	// Labels is a label selector for routes.
	Labels       string
	IngressClass string
	// DirectWrites lets routes be written without Kyverno while that is down.
	DirectWrites bool
}

// Covers applies the filters that the API server cannot apply to a list.
func (s *Scope) Covers(route metav1.Object) bool {
	if slices.Contains(s.Excluded, route.GetNamespace()) {
		return false
	}
	ingress, isIngress := route.(*networkingv1.Ingress)
	if !isIngress || s.IngressClass == "" {
		return true
	}
	return s.IngressClass == ptr.Deref(ingress.Spec.IngressClassName, ingress.Annotations["kubernetes.io/ingress.class"])
}

// FiltersRoutes reports whether the scope leaves out some routes of a namespace that it covers.
func (s *Scope) FiltersRoutes() bool { return s.Labels != "" || s.IngressClass != "" }

// Skips reports whether a stamp in the namespace would be of no use. Naming one of
// the namespaces that Kyverno skips by default says that this Kyverno does not.
func (s *Scope) Skips(namespace string) bool {
	skippedByKyverno := KyvernoSkips(namespace) && !slices.Contains(s.Namespaces, namespace)
	return skippedByKyverno || slices.Contains(s.Excluded, namespace)
}
