package manifest

import (
	"iter"

	"go.yaml.in/yaml/v3"
)

// mergeTag marks the key <<, whose value is merged into the mapping around it.
const mergeTag = "!!merge"

// entries returns the keys and values of a mapping as they are written, and none for any other node or nil.
func entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if mapping == nil || mapping.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

// lookup returns the key and the value of a mapping's entry, or nils. It follows merges.
func lookup(mapping *yaml.Node, name string) (*yaml.Node, *yaml.Node) {
	var merged []*yaml.Node
	for key, value := range entries(mapping) {
		switch {
		case key.Value == name:
			return key, value
		case key.Tag == mergeTag:
			merged = append(merged, mergedMappings(value)...)
		}
	}
	for _, other := range merged {
		if key, value := lookup(other, name); key != nil {
			return key, value
		}
	}
	return nil, nil
}

// mergedMappings takes the value of a merge key.
func mergedMappings(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

// child follows a path of keys, and returns nil if one is missing.
func child(node *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, node = lookup(node, name)
	}
	return node
}

// textAt is the text of the child, or empty if there is none.
func textAt(node *yaml.Node, path ...string) string {
	found := child(node, path...)
	if found == nil {
		return ""
	}
	return found.Value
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

// countValues counts a node and all below it.
func countValues(node *yaml.Node) int {
	count := 1
	for _, inner := range node.Content {
		count += countValues(inner)
	}
	return count
}
