package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Rule defaults to the path prefix / and one reference to port 80 of "placeholder".
// In a GRPCRoute, Method is all that it matches on. The other kinds have no matches or filters.
type Rule struct {
	Name   string `json:"name,omitempty"`
	Path   string `json:"path,omitempty"`
	Method string `json:"method,omitempty"`
	// To lists references as [NAMESPACE/]NAME[:WEIGHT], with commas between them.
	// The first has the port and the filter, and the others port 80 and none.
	To     string `json:"to,omitempty"`
	Port   int32  `json:"port,omitempty"`
	Filter bool   `json:"filter,omitempty"`
	// Core spells the group of the first reference as "core".
	Core bool `json:"core,omitempty"`
	// Resource makes the first reference one to another kind, and Bare leaves out all.
	Resource bool `json:"resource,omitempty"`
	Bare     bool `json:"bare,omitempty"`
}

func (c Case) gatewayRoute(kind route.Kind, rules []Rule) stack.Object {
	object := stack.GatewayRoute(kind, c.RouteName, "")
	rt := asGatewayRoute(object)
	rt.Spec.Rules = make([]gatewayRule, len(rules))
	for i, r := range rules {
		rule := &rt.Spec.Rules[i]
		switch {
		case kind == route.HTTPRoute:
			convertInto([]gatewayv1.HTTPRouteMatch{{
				Path:   &gatewayv1.HTTPPathMatch{Type: new(gatewayv1.PathMatchPathPrefix), Value: new(cmp.Or(r.Path, "/"))},
				Method: optional(gatewayv1.HTTPMethod(r.Method)),
			}}, &rule.Matches)
		case kind == route.GRPCRoute && r.Method != "":
			rule.Matches = fmt.Appendf(nil, `[{"method": {"type": "Exact", "method": %q}}]`, r.Method)
		}
		rule.Name = optional(gatewayv1.SectionName(r.Name))
		if r.Bare {
			continue
		}
		for text := range strings.SplitSeq(c.Expand(cmp.Or(r.To, "placeholder")), ",") {
			rule.BackendRefs = append(rule.BackendRefs, backendRef(text))
		}
		first := &rule.BackendRefs[0]
		first.Port = new(cmp.Or(r.Port, 80))
		if r.Core {
			first.Group = new(gatewayv1.Group("core"))
		}
		if r.Resource {
			first.Group = new(gatewayv1.Group("example.com"))
			first.Kind = new(gatewayv1.Kind("Bucket"))
		}
		if r.Filter {
			first.Filters = []gatewayv1.HTTPRouteFilter{{
				Type:                  gatewayv1.HTTPRouteFilterRequestHeaderModifier,
				RequestHeaderModifier: &gatewayv1.HTTPHeaderFilter{Remove: []string{"x-debug"}},
			}}
		}
	}
	object = kind.New()
	convertInto(rt, object)
	object.SetAnnotations(map[string]string{})
	return object
}

// backendRef spells out what the API server would default.
func backendRef(text string) (ref gatewayv1.HTTPBackendRef) {
	text, weight, _ := strings.Cut(text, ":")
	if namespace, name, found := strings.Cut(text, "/"); found {
		text = name
		ref.Namespace = new(gatewayv1.Namespace(namespace))
	}
	number, _ := strconv.ParseInt(cmp.Or(weight, "1"), 10, 32)
	ref.Group = new(gatewayv1.Group(""))
	ref.Kind = new(gatewayv1.Kind("Service"))
	ref.Name = gatewayv1.ObjectName(text)
	ref.Port = new(gatewayv1.PortNumber(80))
	ref.Weight = new(int32(number))
	return ref
}

func optional[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}

// gatewayRoute is what the cases use of every Gateway kind, which all spell it alike in JSON.
type gatewayRoute struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		ParentRefs json.RawMessage `json:"parentRefs,omitempty"`
		Hostnames  []string        `json:"hostnames,omitempty"`
		Rules      []gatewayRule   `json:"rules"`
	} `json:"spec"`
}

type gatewayRule struct {
	Name        *gatewayv1.SectionName     `json:"name,omitempty"`
	Matches     json.RawMessage            `json:"matches,omitempty"`
	BackendRefs []gatewayv1.HTTPBackendRef `json:"backendRefs,omitempty"`
}

func asGatewayRoute(route stack.Object) gatewayRoute { return convert[gatewayRoute](route) }

func editRules(route stack.Object, edit func([]gatewayRule)) {
	generic := asGatewayRoute(route)
	edit(generic.Spec.Rules)
	reflect.ValueOf(route).Elem().SetZero()
	convertInto(generic, route)
}

func convert[T any](from stack.Object) (to T) {
	convertInto(from, &to)
	return to
}

func convertInto[F, T any](from F, to T) {
	text, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(text, to)
	}
	if err != nil {
		panic(err)
	}
}
