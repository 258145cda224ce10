package manifest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// This file deals with what a tool has yet to fill in: a Kustomize folder, Flux's
// ${VARIABLE}, or a {{ template }}, which YAML reads as a map inside a map.

// checkStdin ends the commands that notes suggest for rendered input.
const checkStdin = "ingress-reconciler check -f -"

// whyUnrendered returns the text of Route.Unrendered.
func (f *file) whyUnrendered(node *yaml.Node, route Route) string {
	if f.kustomization != "" {
		return fmt.Sprintf("%s is a Kustomize folder, so only the values of annotations were judged: "+
			"check the rest with kubectl kustomize %[1]s | %s", f.kustomization, checkStdin)
	}
	selectsByVariable := route.selectsBySpec() && hasVariable(child(node, "spec"))
	if selectsByVariable || backendHasVariable(node) {
		return fmt.Sprintf("%s has a ${VARIABLE} that a choice depends on, so only the other annotations were judged: "+
			"check the rest with flux envsubst < %[1]s | %s", f.name, checkStdin)
	}
	return ""
}

// isRendered reports whether an object will be applied just as it is written.
func (f *file) isRendered(node *yaml.Node) bool { return f.kustomization == "" && !hasVariable(node) }

func (f *file) looksLikeTemplate() bool { return bytes.Contains(f.current.text, []byte("{{")) }

func (f *file) passOverTemplate(hasService bool) {
	f.note(f.name + " has a template with no route in it, which was passed over")
	if hasService {
		f.set.Uncertain[f.options.Namespace] = true
	}
}

// isTemplated reports whether a node has a map where a key should be, or a quoted template in a label.
func isTemplated(node *yaml.Node) bool {
	for key := range entries(node) {
		if key.Kind == yaml.MappingNode {
			return true
		}
	}
	if slices.ContainsFunc(node.Content, isTemplated) {
		return true
	}
	labels := child(node, "metadata", "labels")
	return labels != nil && slices.ContainsFunc(labels.Content, func(n *yaml.Node) bool { return strings.Contains(n.Value, "{{") })
}

func isVariable(node *yaml.Node) bool { return strings.Contains(node.Value, "${") }

// hasVariable looks at a node, which may be nil, and all below it.
func hasVariable(node *yaml.Node) bool {
	if node == nil {
		return false
	}
	return isVariable(node) || slices.ContainsFunc(node.Content, hasVariable)
}

// backendHasVariable reports whether a route has one in a backend or in an annotation about backends.
func backendHasVariable(node *yaml.Node) bool {
	for key, value := range entries(node) {
		if strings.Contains(strings.ToLower(key.Value), "backend") && hasVariable(value) {
			return true
		}
	}
	return slices.ContainsFunc(node.Content, backendHasVariable)
}

// withoutVariables returns a copy without the entries whose value has one, apart
// from the name and the namespace. It does not look into lists.
func withoutVariables(node *yaml.Node) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return node
	}
	kept := *node
	kept.Content = nil
	for key, value := range entries(node) {
		identifies := key.Value == "name" || key.Value == "namespace"
		if identifies || !isVariable(value) {
			kept.Content = append(kept.Content, key, withoutVariables(value))
		}
	}
	return &kept
}
