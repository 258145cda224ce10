package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/selector"
)

// object takes in an object or a list of them. The items of a typed list get
// their apiVersion and kind from it.
func (f *file) object(node *yaml.Node, apiVersion, kind string) {
	apiVersion, kind = cmp.Or(textOf(child(node, "apiVersion")), apiVersion), cmp.Or(textOf(child(node, "kind")), kind)
	itemKind, isList := strings.CutSuffix(kind, "List")
	switch items := child(node, "items"); {
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			f.object(item, apiVersion, kind)
		}
	case isList && items != nil:
		f.object(items, apiVersion, itemKind)
	case f.repeats(node, kind):
	case kind == "Service" && apiVersion == "v1":
		f.service(node)
	case isRoute(kind) && servesRoute(apiVersion, selector.Kind(kind)):
		f.route(node, selector.Kind(kind))
	case kind == "Namespace" && apiVersion == "v1":
		if namespace := (&corev1.Namespace{}); f.kustomization == "" && !hasVariable(node) && f.decode(node, kind, namespace) {
			f.Namespaces = append(f.Namespaces, namespace)
		}
	case kind == "EndpointSlice" && apiVersion == discoveryv1.SchemeGroupVersion.String():
		if slice := (&discoveryv1.EndpointSlice{}); f.kustomization == "" && !hasVariable(node) && f.decode(node, kind, slice) {
			f.endpoints = with(f.endpoints, slice.Namespace, append(f.endpoints[slice.Namespace], selector.FromEndpointSlice(slice)))
		}
	case meantOurs(apiVersion, kind):
		f.fault(f.at(node), fmt.Sprintf("Kubernetes serves no kind %q at apiVersion %q: an Ingress is networking.k8s.io/v1, a Gateway route gateway.networking.k8s.io/v1, and a Service v1", kind, apiVersion))
	case kind == "" && f.kustomization == "" && child(node, "metadata", "annotations") != nil && child(node, "spec", "rules") != nil:
		f.fault(f.at(node), "this looks like an Ingress or an HTTPRoute, but has no kind")
	}
}

func isRoute(kind string) bool { return slices.Contains(selector.AllKinds(), selector.Kind(kind)) }

// servesRoute allows a Gateway kind its earlier versions, which have the same references.
func servesRoute(apiVersion string, kind selector.Kind) bool {
	return apiVersion == kind.Resource().GroupVersion().String() || kind != selector.Ingress && strings.HasPrefix(apiVersion, gatewayv1.GroupName+"/v1")
}

// meantOurs recognises an outdated or mistyped route or Service, which must not
// pass as some other kind. Other API groups have kinds of these names too.
func meantOurs(apiVersion, kind string) bool {
	plain := func(text string) string { return strings.ToLower(strings.Trim(norm.NFKC.String(text), " .,;")) }
	group, _, grouped := strings.Cut(plain(apiVersion), "/")
	_, isRoute := selector.ParseKind(plain(kind))
	return (isRoute || plain(kind) == "service") &&
		(!grouped || slices.Contains([]string{"core", "extensions", "networking", networkingv1.GroupName, gatewayv1.GroupName}, group))
}

// repeats finds keys that stand twice, as when a --- is missing between two
// objects. Only one of their values would count.
func (f *file) repeats(object *yaml.Node, kind string) bool {
	mappings := []*yaml.Node{object}
	if isRoute(kind) || kind == "Service" || kind == "Namespace" {
		mappings = append(mappings, child(object, "metadata"), child(object, "metadata", "annotations"), child(object, "metadata", "labels"))
	}
	for _, mapping := range mappings {
		seen := map[string]bool{}
		for i := 0; kind != "" && mapping != nil && mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			key := mapping.Content[i]
			if seen[key.Value] {
				f.fault(f.at(key), fmt.Sprintf("the key %q stands twice: remove one, or put --- between two objects", key.Value))
				return true
			}
			seen[key.Value] = key.Tag != "!!merge"
		}
	}
	return false
}

// service leaves out one whose labels may change before it is applied. One whose
// ports are not known yet gets any port, as an external name without ports has.
func (f *file) service(node *yaml.Node) {
	service := &corev1.Service{}
	switch namespace := cmp.Or(textOf(child(node, "metadata", "namespace")), f.Namespace); {
	case f.isTemplate() && isTemplated(node):
		f.passOverTemplate(true)
	case f.kustomization != "" || hasVariable(child(node, "metadata", "labels")) || hasVariable(child(node, "metadata", "name")):
		f.Uncertain = with(f.Uncertain, namespace, true)
	case hasVariable(child(node, "spec", "ports")):
		if f.decode(only(node, "metadata"), "Service", service) {
			service.Spec.ExternalName, service.Spec.Type = "unknown", corev1.ServiceTypeExternalName
			f.Services = append(f.Services, service)
		}
	case f.decode(withoutVariables(node), "Service", service):
		f.Services = append(f.Services, service)
	}
}

func (f *file) route(node *yaml.Node, kind selector.Kind) {
	route := Route{Object: kind.New(), start: f.at(node), annotations: f.keyLines(child(node, "metadata", "annotations"))}
	switch {
	case f.kustomization != "":
		route.Unrendered = fmt.Sprintf("%s is a Kustomize folder, so only the values of annotations were judged: check the rest with kubectl kustomize %[1]s | ingress-reconciler check -f -", f.kustomization)
	case choiceHasVariable(node), hasVariable(child(node, "spec")) && route.hasLines():
		route.Unrendered = f.name + " has a ${VARIABLE} that a choice depends on, so only the other annotations were judged: check the rest with flux envsubst < " + f.name + " | ingress-reconciler check -f -"
	}
	if route.Unrendered != "" {
		node = only(withoutVariables(node), "metadata")
	}
	if f.decode(node, string(kind), route.Object) {
		f.Routes = append(f.Routes, route)
	}
}

// decode converts as kubectl does, to which an unquoted yes is a boolean. Strict
// decoding suits Ingress, whose API is frozen, and not the others, which still grow.
func (f *file) decode(node *yaml.Node, kind string, into metav1.Object) bool {
	subject := strings.TrimSpace(kind+" "+textOf(child(node, "metadata", "name"))) + ": "
	values, _ := measure(node)
	if f.values += min(values, maxObjectValues); values > maxObjectValues || f.values > maxValues {
		f.fault(f.at(node), fmt.Sprintf("%sthe limit is %d values in an object, and %d in all routes and Services: check less at a time", subject, maxObjectValues, maxValues))
		return false
	}
	text, err := yaml.Marshal(node)
	if err == nil {
		text, err = kyaml.YAMLToJSON(text)
	}
	if err != nil && strings.Contains(err.Error(), "map key") {
		err = errors.New("a map stands where a key should: if this is a template, render it first")
	}
	if err == nil && !f.onlyStrings(node, subject, text) {
		return false
	}
	var unknown []error
	if err == nil {
		unknown, err = kjson.UnmarshalStrict(text, into)
	}
	if err == nil && kind == "Ingress" && len(unknown) > 0 {
		err = unknown[0]
	}
	if err == nil && into.GetName()+into.GetGenerateName() == "" && f.kustomization == "" {
		err = errors.New("metadata.name is missing")
	}
	if err != nil {
		f.fault(f.at(node), subject+strings.TrimPrefix(err.Error(), "json: "))
		return false
	}
	into.SetNamespace(cmp.Or(into.GetNamespace(), f.Namespace))
	return true
}

// onlyStrings names each annotation and label whose value is not a string.
func (f *file) onlyStrings(node *yaml.Node, subject string, object []byte) bool {
	var loose struct {
		Metadata struct{ Annotations, Labels map[string]json.RawMessage }
	}
	// Whatever else is wrong, the typed decoding says.
	_ = json.Unmarshal(object, &loose)
	fine := true
	for field, values := range map[string]map[string]json.RawMessage{"annotations": loose.Metadata.Annotations, "labels": loose.Metadata.Labels} {
		lines := f.keyLines(child(node, "metadata", field))
		for _, name := range slices.Sorted(maps.Keys(values)) {
			cause := "is read as " + string(values[name]) + ", not as a string: put it in quotes"
			switch values[name][0] {
			case '"', 'n':
				continue
			case '{':
				cause = "is a map, and must be one string, as in app=web,tier=api"
			case '[':
				cause = "is a list, and must be one string, as in app=web,tier=api"
			}
			fine = false
			f.fault(Position{f.name, cmp.Or(lines[name], f.at(node).Line)}, subject+name+" "+cause)
		}
	}
	return fine
}
