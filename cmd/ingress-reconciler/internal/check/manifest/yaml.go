package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// file is one that is being parsed.
type file struct {
	*Set
	name string
	// kustomization is the Kustomize folder that it is in, if any.
	kustomization string
	// current is the part that is being parsed, and before the number of lines above it.
	current   part
	before    int
	expansion int
}

func (f *file) at(node *yaml.Node) Position { return Position{f.name, f.before + node.Line} }

func (f *file) parse(text []byte) {
	enter := func(p part) bool {
		f.before += bytes.Count(text[f.current.offset:p.offset], []byte("\n"))
		f.current = p
		return len(f.Faults) <= MaxFindings && f.values <= maxValues && f.expansion <= maxExpansion
	}
	for document := range documents(text) {
		parts := slices.Values([]part{document})
		if countMarks(document.text) > maxMarks && document.listItems() != nil {
			parts = document.listItems()
		}
		for p := range parts {
			if !enter(p) {
				return
			}
			f.parseCurrent()
		}
	}
}

func (f *file) parseCurrent() {
	text := bytes.TrimRight(f.current.text, " \r\n")
	if countMarks(text) > maxMarks {
		f.fault(Position{f.name, f.before + 1}, fmt.Sprintf("the document has more than %d values and comments: split it, or leave the file out with --exclude", maxMarks))
		return
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); len(text) > 0; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			f.syntaxFault(err)
			return
		case !f.expand(&document, 0):
			f.fault(f.at(&document), fmt.Sprintf("YAML aliases expand to more than %d MiB, or contain themselves", maxExpansion>>20))
			return
		}
		for _, root := range document.Content {
			f.object(root, "", "")
		}
	}
}

var (
	yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	routeKind = regexp.MustCompile(`kind"?: *["']?(Ingress|[A-Z]+Route)\b`)
)

func (f *file) syntaxFault(err error) {
	line, cause := 1, err.Error()
	if match := yamlError.FindStringSubmatch(cause); match != nil {
		number, _ := strconv.Atoi(match[1])
		line, cause = max(1, number), match[2]
	}
	switch text := f.current.text; {
	case f.isTemplate() && !routeKind.Match(text):
		f.passOverTemplate(bytes.Contains(text, []byte("kind: Service")))
		return
	case f.isTemplate():
		cause += "; if this is a template, render it first"
	case bytes.Contains(text, []byte("\n\t")):
		cause += "; YAML is indented with spaces, not tabs"
	}
	f.fault(Position{f.name, f.before + line}, "broken YAML or JSON: "+cause)
}

func (f *file) isTemplate() bool { return bytes.Contains(f.current.text, []byte("{{")) }

func (f *file) passOverTemplate(hasService bool) {
	f.Note(f.name + " has a template with no route in it, which was passed over")
	if hasService {
		f.Uncertain = with(f.Uncertain, f.Namespace, true)
	}
}

// measure counts a node's values, and reports whether one has a ${VARIABLE}.
func measure(node *yaml.Node) (values int, hasVariable bool) {
	if node == nil {
		return 0, false
	}
	values, hasVariable = 1, strings.Contains(node.Value, "${")
	for _, child := range node.Content {
		count, has := measure(child)
		values, hasVariable = values+count, hasVariable || has
	}
	return values, hasVariable
}

func hasVariable(node *yaml.Node) bool {
	_, has := measure(node)
	return has
}

// keyLines gives the line of each key of a mapping, apart from merged ones.
func (f *file) keyLines(mapping *yaml.Node) map[string]int {
	lines := map[string]int{}
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		lines[mapping.Content[i].Value] = f.at(mapping.Content[i]).Line
	}
	return lines
}

// expand replaces each alias by its target, so that any part of a document can
// be decoded alone. depth counts the aliases that lead to the node.
func (f *file) expand(node *yaml.Node, depth int) bool {
	node.Anchor = ""
	if depth > 0 {
		if f.expansion += 1 + len(node.Value); f.expansion > maxExpansion || depth > 100 {
			return false
		}
	}
	for i, child := range node.Content {
		through := depth
		if child.Kind == yaml.AliasNode {
			child, through = child.Alias, depth+1
		}
		if !f.expand(child, through) {
			return false
		}
		node.Content[i] = child
	}
	return true
}

// lookup returns the key and the value of a mapping's entry, or nils. It follows merges.
func lookup(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil, nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		switch k, v := mapping.Content[i], mapping.Content[i+1]; {
		case k.Value == name:
			return k, v
		case k.Tag == "!!merge" && v.Kind == yaml.SequenceNode:
			merged = append(merged, v.Content...)
		case k.Tag == "!!merge":
			merged = append(merged, v)
		}
	}
	for _, other := range merged {
		if key, value = lookup(other, name); key != nil {
			break
		}
	}
	return key, value
}

// child follows a path of keys, and returns nil where it ends.
func child(node *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		_, node = lookup(node, name)
	}
	return node
}

func textOf(node *yaml.Node) string {
	if node == nil {
		return ""
	}
	return node.Value
}
