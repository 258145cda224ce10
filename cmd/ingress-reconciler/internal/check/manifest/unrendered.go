package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// These functions deal with what a tool has yet to fill in: Flux's ${VARIABLE}, or a
// {{ template }}, which YAML reads as a map inside a map.

// isTemplated reports whether a node has a map where a key should be, or a quoted template in a label.
func isTemplated(node *yaml.Node) bool {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.MappingNode || isTemplated(child) {
			return true
		}
	}
	labels := child(node, "metadata", "labels")
	return labels != nil && slices.ContainsFunc(labels.Content, func(n *yaml.Node) bool { return strings.Contains(n.Value, "{{") })
}

// choiceHasVariable reports whether a route has one in a backend or in an annotation about backends.
func choiceHasVariable(node *yaml.Node) bool {
	for i, key := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && strings.Contains(strings.ToLower(key.Value), "backend") && hasVariable(node.Content[i+1]) || choiceHasVariable(key) {
			return true
		}
	}
	return false
}

// withoutVariables returns a copy without the entries whose value has one, apart
// from the name and the namespace.
func withoutVariables(node *yaml.Node) *yaml.Node {
	kept := *node
	kept.Content = nil
	for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
		if key, value := node.Content[i], node.Content[i+1]; !strings.Contains(value.Value, "${") || key.Value == "name" || key.Value == "namespace" {
			kept.Content = append(kept.Content, key, withoutVariables(value))
		}
	}
	if node.Kind != yaml.MappingNode {
		return node
	}
	return &kept
}

// only returns a copy of a mapping with just one entry, if it has that.
func only(mapping *yaml.Node, name string) *yaml.Node {
	kept := *mapping
	kept.Content = nil
	if key, value := lookup(mapping, name); key != nil {
		kept.Content = []*yaml.Node{key, value}
	}
	return &kept
}
