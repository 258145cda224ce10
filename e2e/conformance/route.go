package conformance

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// Route is an Ingress in short or, with Rules, an HTTPRoute.
type Route struct {
	// Set holds the annotations, with keys that leave out "myorg.io/backend-".
	Set map[string]string `json:"set"`
	// Paths of one host in a row share a rule. Without Paths and Default there
	// is one path with every default.
	Paths   []Path `json:"paths,omitempty"`
	Default *Path  `json:"default,omitempty"`
	Rules   []Rule `json:"rules,omitempty"`
	// Generated sets generateName in place of the name.
	Generated bool `json:"generated,omitempty"`
}

// Path defaults to a Prefix path / to port 80 of "placeholder".
type Path struct {
	Host     string `json:"host,omitempty"`
	Path     string `json:"path,omitempty"`
	Type     string `json:"type,omitempty"`
	To       string `json:"to,omitempty"`
	Port     string `json:"port,omitempty"`
	Resource bool   `json:"resource,omitempty"`
	// Bare makes a rule with a host and no paths.
	Bare bool `json:"bare,omitempty"`
}

func (r Route) clone() Route {
	r.Set, r.Paths, r.Rules = maps.Clone(r.Set), slices.Clone(r.Paths), slices.Clone(r.Rules)
	return r
}

// Object returns one of the case's routes in full.
func (c Case) Object(r Route) stack.Object {
	var object stack.Object = r.ingress(c.RouteName)
	if r.Rules != nil {
		object = c.httpRoute(r.Rules)
	}
	if object.SetNamespace(c.Namespace); r.Generated {
		object.SetName("")
		object.SetGenerateName(c.RouteName)
	}
	for key, text := range r.Set {
		object.GetAnnotations()[stack.Key(key)] = c.Expand(text)
	}
	return object
}

func (r Route) ingress(name string) *networkingv1.Ingress {
	ingress := stack.Ingress(name, "")
	ingress.Spec.Rules = nil
	if r.Default != nil {
		ingress.Spec.DefaultBackend = ptr.To(r.Default.backend())
	} else if r.Paths == nil {
		r.Paths = []Path{{}}
	}
	for i, path := range r.Paths {
		if i == 0 || path.Bare || r.Paths[i-1].Bare || path.Host != r.Paths[i-1].Host {
			ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: path.Host})
		}
		if path.Bare {
			continue
		}
		rule := &ingress.Spec.Rules[len(ingress.Spec.Rules)-1]
		rule.HTTP = cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{})
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path: cmp.Or(path.Path, "/"), PathType: ptr.To(networkingv1.PathType(cmp.Or(path.Type, "Prefix"))), Backend: path.backend(),
		})
	}
	return ingress
}

func (p Path) backend() networkingv1.IngressBackend {
	name := cmp.Or(p.To, "placeholder")
	if p.Resource {
		return networkingv1.IngressBackend{Resource: &corev1.TypedLocalObjectReference{APIGroup: ptr.To("example.com"), Kind: "Bucket", Name: name}}
	}
	return networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name, Port: backendPort(cmp.Or(p.Port, "80"))}}
}

// Rule defaults to the path prefix / and one reference to port 80 of "placeholder".
type Rule struct {
	Name   string `json:"name,omitempty"`
	Path   string `json:"path,omitempty"`
	Method string `json:"method,omitempty"`
	// To lists references as [NAMESPACE/]NAME[:WEIGHT], with commas between them.
	// The first has the port and the filter, and the others port 80 and none.
	To     string `json:"to,omitempty"`
	Port   int32  `json:"port,omitempty"`
	Filter bool   `json:"filter,omitempty"`
	// Resource makes the first reference one to another kind, and Bare leaves out all.
	Resource bool `json:"resource,omitempty"`
	Bare     bool `json:"bare,omitempty"`
}

func (c Case) httpRoute(rules []Rule) *gatewayv1.HTTPRoute {
	route := stack.HTTPRoute(c.RouteName, "")
	route.Spec.Rules = make([]gatewayv1.HTTPRouteRule, len(rules))
	for i, r := range rules {
		rule := &route.Spec.Rules[i]
		rule.Matches = []gatewayv1.HTTPRouteMatch{{
			Path:   &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: new(cmp.Or(r.Path, "/"))},
			Method: optional(gatewayv1.HTTPMethod(r.Method)),
		}}
		if rule.Name = optional(gatewayv1.SectionName(r.Name)); r.Bare {
			continue
		}
		for text := range strings.SplitSeq(c.Expand(cmp.Or(r.To, "placeholder")), ",") {
			rule.BackendRefs = append(rule.BackendRefs, backendRef(text))
		}
		first := &rule.BackendRefs[0]
		if first.Port = new(cmp.Or(r.Port, 80)); r.Resource {
			first.Group, first.Kind = new(gatewayv1.Group("example.com")), new(gatewayv1.Kind("Bucket"))
		}
		if r.Filter {
			first.Filters = []gatewayv1.HTTPRouteFilter{{
				Type: gatewayv1.HTTPRouteFilterRequestHeaderModifier, RequestHeaderModifier: &gatewayv1.HTTPHeaderFilter{Remove: []string{"x-debug"}},
			}}
		}
	}
	return route
}

// backendRef spells out what the API server would default.
func backendRef(text string) (ref gatewayv1.HTTPBackendRef) {
	text, weight, _ := strings.Cut(text, ":")
	if namespace, name, found := strings.Cut(text, "/"); found {
		text, ref.Namespace = name, new(gatewayv1.Namespace(namespace))
	}
	number, _ := strconv.ParseInt(cmp.Or(weight, "1"), 10, 32)
	ref.Group, ref.Kind, ref.Name = new(gatewayv1.Group("")), new(gatewayv1.Kind("Service")), gatewayv1.ObjectName(text)
	ref.Port, ref.Weight = new(gatewayv1.PortNumber(80)), new(int32(number))
	return ref
}

func optional[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
