package story

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// RouteName is the name of the one route of a story.
const RouteName = "web"

// Form is a way in which a route reaches its Services.
type Form string

// The forms. All but Classic are under the cel policies.
const (
	Ingress   Form = "cel Ingress"
	Classic   Form = "classic Ingress"
	Bridged   Form = "bridged Ingress"
	HTTPRoute Form = "HTTPRoute"
)

// Forms lists them all.
var Forms = []Form{Ingress, Classic, Bridged, HTTPRoute}

// Manifest is a route as its author wrote it.
type Manifest struct {
	Host  string
	Paths []Path
	// Options are the annotations, with keys that leave out "myorg.io/backend-".
	Options map[string]string
}

// Path is one slot. Without a Service it names the placeholder.
type Path struct{ Path, Service string }

// Object returns the route in full.
func (m Manifest) Object(form Form, namespace string) stack.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: RouteName, Annotations: map[string]string{}}
	for option, text := range m.Options {
		meta.Annotations[stack.Key(option)] = text
	}
	if form == HTTPRoute {
		return m.httpRoute(meta)
	}
	return m.ingress(meta)
}

func (m Manifest) ingress(meta metav1.ObjectMeta) *networkingv1.Ingress {
	ingress := stack.Ingress(RouteName, "")
	ingress.ObjectMeta = meta
	rule := &ingress.Spec.Rules[0]
	rule.Host = m.Host
	rule.HTTP.Paths = nil
	for _, path := range m.Paths {
		rule.HTTP.Paths = append(rule.HTTP.Paths, stack.Path(path.Path, cmp.Or(path.Service, route.Placeholder)))
	}
	return ingress
}

// httpRoute spells out what the API server would fill in.
func (m Manifest) httpRoute(meta metav1.ObjectMeta) *gatewayv1.HTTPRoute {
	httpRoute := &gatewayv1.HTTPRoute{
		TypeMeta:   metav1.TypeMeta{APIVersion: gatewayv1.GroupVersion.String(), Kind: string(route.HTTPRoute)},
		ObjectMeta: meta,
		Spec:       gatewayv1.HTTPRouteSpec{Hostnames: []gatewayv1.Hostname{gatewayv1.Hostname(m.Host)}},
	}
	for _, path := range m.Paths {
		service := gatewayv1.BackendObjectReference{
			Group: new(gatewayv1.Group("")),
			Kind:  new(gatewayv1.Kind("Service")),
			Name:  gatewayv1.ObjectName(cmp.Or(path.Service, route.Placeholder)),
			Port:  new(gatewayv1.PortNumber(80)),
		}
		prefix := gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: &path.Path}
		httpRoute.Spec.Rules = append(httpRoute.Spec.Rules, gatewayv1.HTTPRouteRule{
			Matches:     []gatewayv1.HTTPRouteMatch{{Path: &prefix}},
			BackendRefs: []gatewayv1.HTTPBackendRef{{BackendRef: gatewayv1.BackendRef{BackendObjectReference: service, Weight: new(int32(1))}}},
		})
	}
	return httpRoute
}
