package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// file is one that is being parsed.
type file struct {
	*reader
	name string
	// kustomization is the Kustomize folder that it is in, if any.
	kustomization string
	// current is the part that is being parsed, and linesAbove counts the lines before it.
	current    part
	linesAbove int
	// expansion is what aliases have added so far, against maxExpansion.
	expansion int
	// inString is whether the nodes at hand were read from a string. None is read from a string within that.
	inString bool
}

func (f *file) at(node *yaml.Node) Position { return Position{f.name, f.linesAbove + node.Line} }

func (f *file) parse(text []byte) {
	for document := range documents(text) {
		for piece := range document.pieces() {
			if f.overLimit() {
				return
			}
			f.linesAbove += bytes.Count(text[f.current.offset:piece.offset], []byte("\n"))
			f.current = piece
			f.parseCurrent()
		}
	}
}

func (f *file) overLimit() bool {
	return len(f.set.Faults) > MaxFindings || f.values > maxValues || f.expansion > maxExpansion
}

func (f *file) parseCurrent() {
	text := bytes.TrimRight(f.current.text, " \r\n")
	if len(text) == 0 {
		return
	}
	if countMarks(text) > maxMarks {
		const tooLarge = "the document has more than %d values and comments: split it, or leave the file out with --exclude"
		f.fault(Position{f.name, f.linesAbove + 1}, fmt.Sprintf(tooLarge, maxMarks))
		return
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			f.syntaxFault(err)
			return
		}
		if withinLimits := f.expandAliases(&document, 0); !withinLimits {
			f.fault(f.at(&document), fmt.Sprintf("YAML aliases expand to more than %d MiB, or contain themselves", maxExpansion>>20))
			return
		}
		for _, root := range document.Content {
			f.addObject(root, "", "")
		}
	}
}

// routeKind finds a route in text that cannot be parsed.
var routeKind = regexp.MustCompile(`kind"?: *["']?(Ingress|[A-Z]+Route)\b`)

func (f *file) syntaxFault(err error) {
	text := f.current.text
	if f.looksLikeTemplate() && !routeKind.Match(text) {
		f.passOverTemplate(bytes.Contains(text, []byte("kind: Service")))
		return
	}
	line, cause := splitYAMLError(err)
	switch {
	case f.looksLikeTemplate():
		cause += "; if this is a template, render it first"
	case bytes.Contains(text, []byte("\n\t")):
		cause += "; YAML is indented with spaces, not tabs"
	}
	f.fault(Position{f.name, f.linesAbove + line}, "broken YAML or JSON: "+cause)
}

var yamlError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// splitYAMLError gives line 1 to an error that names no line.
func splitYAMLError(err error) (line int, cause string) {
	match := yamlError.FindStringSubmatch(err.Error())
	if match == nil {
		return 1, err.Error()
	}
	line, _ = strconv.Atoi(match[1])
	return max(1, line), match[2]
}

// expandAliases replaces each alias by its target, so that any part of a document can
// be decoded alone. depth counts the aliases that lead to the node.
func (f *file) expandAliases(node *yaml.Node, depth int) (withinLimits bool) {
	node.Anchor = ""
	if depth > 0 {
		f.expansion += 1 + len(node.Value)
		if f.expansion > maxExpansion || depth > maxAliasDepth {
			return false
		}
	}
	for i, inner := range node.Content {
		innerDepth := depth
		if inner.Kind == yaml.AliasNode {
			inner = inner.Alias
			innerDepth++
		}
		if !f.expandAliases(inner, innerDepth) {
			return false
		}
		node.Content[i] = inner
	}
	return true
}

// keyLines gives the line of each key of a mapping, apart from merged ones.
func (f *file) keyLines(mapping *yaml.Node) map[string]int {
	lines := map[string]int{}
	for key := range entries(mapping) {
		lines[key.Value] = f.at(key).Line
	}
	return lines
}
