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
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/selector"
)

// Route is a route of any kind, and where it stands.
type Route struct {
	Object      metav1.Object
	start       Position
	annotations map[string]Position
}

// At returns where an annotation stands, or else where the route starts.
func (r Route) At(annotation string) Position { return cmp.Or(r.annotations[annotation], r.start) }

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
		if service := (&corev1.Service{}); f.decode(node, kind, service) {
			f.Services = append(f.Services, service)
		}
	// The Gateway API still serves HTTPRoute as v1beta1.
	case isRoute(kind) && (apiVersion == selector.Kind(kind).Resource().GroupVersion().String() ||
		kind == string(selector.HTTPRoute) && apiVersion == gatewayv1.GroupName+"/v1beta1"):
		f.route(node, kind, selector.Kind(kind).New())
	case kind == "Namespace" && apiVersion == "v1":
		if namespace := (&corev1.Namespace{}); f.decode(node, kind, namespace) {
			f.Namespaces = append(f.Namespaces, namespace)
		}
	case meantOurs(apiVersion, kind):
		f.fault(f.at(node), fmt.Sprintf("Kubernetes serves no kind %q at apiVersion %q: an Ingress is networking.k8s.io/v1, a Gateway route gateway.networking.k8s.io/v1, and a Service v1", kind, apiVersion))
	case kind == "" && child(node, "metadata", "annotations") != nil && child(node, "spec", "rules") != nil:
		f.fault(f.at(node), "this looks like an Ingress or an HTTPRoute, but has no kind")
	}
}

func isRoute(kind string) bool { return slices.Contains(selector.AllKinds(), selector.Kind(kind)) }

// meantOurs recognises an outdated or mistyped route or Service, which must not
// pass as some other kind. Other API groups have kinds of these names too.
func meantOurs(apiVersion, kind string) bool {
	plain := func(text string) string { return strings.ToLower(strings.Trim(norm.NFKC.String(text), " .,;")) }
	group, _, grouped := strings.Cut(plain(apiVersion), "/")
	return slices.Contains([]string{"ingress", "httproute", "service"}, plain(kind)) &&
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

func (f *file) route(node *yaml.Node, kind string, object metav1.Object) {
	if !f.decode(node, kind, object) {
		return
	}
	route := Route{object, f.at(node), map[string]Position{}}
	for name := range object.GetAnnotations() {
		if key, _ := lookup(child(node, "metadata", "annotations"), name); key != nil {
			route.annotations[name] = f.at(key)
		}
	}
	f.Routes = append(f.Routes, route)
}

// decode converts as kubectl does, to which an unquoted yes is a boolean. Strict
// decoding suits Ingress, whose API is frozen, and not the others, which still grow.
func (f *file) decode(node *yaml.Node, kind string, into metav1.Object) bool {
	subject := strings.TrimSpace(kind+" "+textOf(child(node, "metadata", "name"))) + ": "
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
	if err == nil && into.GetName()+into.GetGenerateName() == "" {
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
	faults := len(f.Faults)
	for field, values := range map[string]map[string]json.RawMessage{"annotations": loose.Metadata.Annotations, "labels": loose.Metadata.Labels} {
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
			key, _ := lookup(child(node, "metadata", field), name)
			f.fault(f.at(cmp.Or(key, node)), subject+name+" "+cause)
		}
	}
	return len(f.Faults) == faults
}
