package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// addObject adds an object, or a list of them, to the Set. The items of a typed list
// name no apiVersion and kind, so those are passed down.
func (f *file) addObject(node *yaml.Node, apiVersion, kind string) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			f.addObject(item, apiVersion, kind)
		}
		return
	}
	apiVersion = cmp.Or(textAt(node, "apiVersion"), apiVersion)
	kind = cmp.Or(textAt(node, "kind"), kind)
	itemKind, isList := strings.CutSuffix(kind, "List")
	if items := child(node, "items"); isList && items != nil {
		f.addObject(items, apiVersion, itemKind)
		return
	}
	if key := repeatedKey(node, kind); key != nil {
		f.fault(f.at(key), fmt.Sprintf("the key %q stands twice: remove one, or put --- between two objects", key.Value))
		return
	}
	switch {
	case kind == "Service" && apiVersion == "v1":
		f.addService(node)
	case isRoute(kind) && servesRoute(apiVersion, route.Kind(kind)):
		f.addRoute(node, route.Kind(kind))
	case kind == "Namespace" && apiVersion == "v1":
		f.addNamespace(node)
	case kind == "EndpointSlice" && apiVersion == discoveryv1.SchemeGroupVersion.String():
		f.addEndpointSlice(node)
	case resemblesRouteOrService(apiVersion, kind):
		f.fault(f.at(node), fmt.Sprintf("Kubernetes serves no kind %q at apiVersion %q: an Ingress is networking.k8s.io/v1, "+
			"a Gateway route gateway.networking.k8s.io/v1, and a Service v1", kind, apiVersion))
	case kind == "" && f.kustomization == "" && hasShapeOfRoute(node):
		f.fault(f.at(node), "this looks like an Ingress or an HTTPRoute, but has no kind")
	// In a policy, the text under our keys is a pattern.
	case !strings.Contains(apiVersion, "kyverno.io/"):
		f.addValues(node, strings.TrimSpace(kind+" "+textAt(node, "metadata", "name")), route.AllKinds())
	}
}

func isRoute(kind string) bool { return slices.Contains(route.AllKinds(), route.Kind(kind)) }

// servesRoute allows a Gateway kind its earlier versions, which have the same references.
func servesRoute(apiVersion string, kind route.Kind) bool {
	isGatewayVersion := kind != route.Ingress && strings.HasPrefix(apiVersion, gatewayv1.GroupName+"/v1")
	return isGatewayVersion || apiVersion == kind.Resource().GroupVersion().String()
}

// builtInGroups are those under which a route or a Service is, was, or is mistaken to be.
var builtInGroups = []string{"core", "extensions", "networking", networkingv1.GroupName, gatewayv1.GroupName}

// resemblesRouteOrService recognises one that is outdated or mistyped, which must not
// pass as some other kind. Other API groups have kinds of these names too.
func resemblesRouteOrService(apiVersion, kind string) bool {
	kind = normalize(kind)
	_, isRouteKind := route.ParseKind(kind)
	if !isRouteKind && kind != "service" {
		return false
	}
	group, _, hasGroup := strings.Cut(normalize(apiVersion), "/")
	return !hasGroup || slices.Contains(builtInGroups, group)
}

// normalize undoes capitals, stray punctuation and the odd forms of letters that pasting brings.
func normalize(text string) string {
	return strings.ToLower(strings.Trim(norm.NFKC.String(text), " .,;"))
}

func hasShapeOfRoute(node *yaml.Node) bool {
	return child(node, "metadata", "annotations") != nil && child(node, "spec", "rules") != nil
}

// repeatedKey finds a key that stands twice, as when a --- is missing between two
// objects. Only one of its values would count.
func repeatedKey(object *yaml.Node, kind string) *yaml.Node {
	if kind == "" {
		return nil
	}
	mappings := []*yaml.Node{object}
	if isRoute(kind) || kind == "Service" || kind == "Namespace" {
		metadata := child(object, "metadata")
		mappings = append(mappings, metadata, child(metadata, "annotations"), child(metadata, "labels"))
	}
	for _, mapping := range mappings {
		seen := map[string]bool{}
		for key := range entries(mapping) {
			if seen[key.Value] {
				return key
			}
			// A mapping may have several merges.
			seen[key.Value] = key.Tag != mergeTag
		}
	}
	return nil
}

// addService leaves out a Service whose name or labels may change before it is applied.
func (f *file) addService(node *yaml.Node) {
	if f.looksLikeTemplate() && isTemplated(node) {
		f.passOverTemplate(true)
		return
	}
	metadata := child(node, "metadata")
	mayChange := f.kustomization != "" || hasVariable(child(metadata, "labels")) || hasVariable(child(metadata, "name"))
	if mayChange {
		namespace := cmp.Or(textAt(metadata, "namespace"), f.options.Namespace)
		f.set.Uncertain[namespace] = true
		return
	}
	service := &corev1.Service{}
	known := withoutVariables(node)
	if hasVariable(child(node, "spec", "ports")) {
		// Its ports are not known yet, so let it have any, as an external name without ports has.
		known = only(node, "metadata")
		service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "unknown"}
	}
	if f.decode(known, "Service", service) {
		f.set.Services = append(f.set.Services, service)
	}
}

func (f *file) addRoute(node *yaml.Node, kind route.Kind) {
	route := Route{
		Object: kind.New(),
		place:  place{start: f.at(node), annotationLines: f.keyLines(child(node, "metadata", "annotations"))},
	}
	route.Unrendered = f.whyUnrendered(node, route)
	if route.Unrendered != "" {
		node = only(withoutVariables(node), "metadata")
	}
	if f.decode(node, string(kind), route.Object) {
		f.set.Routes = append(f.set.Routes, route)
	}
}

func (f *file) addNamespace(node *yaml.Node) {
	namespace := &corev1.Namespace{}
	if f.isRendered(node) && f.decode(node, "Namespace", namespace) {
		f.set.Namespaces = append(f.set.Namespaces, namespace)
	}
}

func (f *file) addEndpointSlice(node *yaml.Node) {
	slice := &discoveryv1.EndpointSlice{}
	if f.isRendered(node) && f.decode(node, "EndpointSlice", slice) {
		f.set.endpoints[slice.Namespace] = append(f.set.endpoints[slice.Namespace], catalog.FromEndpointSlice(slice))
	}
}
