package manifest

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Values is a map of annotations that stands outside a route: in the values of a Flux
// HelmRelease or an Argo CD Application, in a chart's values file, or in a patch.
type Values struct {
	// Owner is the kind and the name of the object that it stands in, if that has them.
	Owner string
	// Kinds are those of the routes that it could be meant for.
	Kinds []route.Kind
	// Annotations holds those that are about backends, and have no variable or template.
	Annotations map[string]string
	place
}

// addValues looks through a node, and through YAML that is written as a string in it, as Argo CD's values are.
func (f *file) addValues(node *yaml.Node, owner string, kinds []route.Kind) {
	switch node.Kind {
	case yaml.MappingNode:
		for key, value := range entries(node) {
			name := strings.ToLower(key.Value)
			// Charts have extraAnnotations and ingressAnnotations too.
			if strings.HasSuffix(name, "annotations") && value.Kind == yaml.MappingNode {
				f.addAnnotations(value, owner, kindsUnder(name, kinds))
			} else {
				f.addValues(value, owner, kindsUnder(name, kinds))
			}
		}
	case yaml.ScalarNode:
		if inner := f.parseString(node); inner != nil {
			f.inString = true
			f.addValues(inner, owner, kinds)
			f.inString = false
		}
	default:
		for _, item := range node.Content {
			f.addValues(item, owner, kinds)
		}
	}
}

// kindsUnder goes by the words that charts use for the section of a route.
func kindsUnder(key string, above []route.Kind) []route.Kind {
	switch {
	case strings.Contains(key, "route"), strings.Contains(key, "gateway"):
		return route.AllKinds()
	case key == "ingress", key == "ingresses", key == "ingressannotations":
		return []route.Kind{route.Ingress}
	default:
		return above
	}
}

// parseString returns nil for a string that is no YAML with annotations about backends.
func (f *file) parseString(node *yaml.Node) *yaml.Node {
	mayHoldValues := strings.Contains(node.Value, "nnotations") && strings.Contains(node.Value, "/backend-")
	if !mayHoldValues || f.inString {
		return nil
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(node.Value), &document) == nil {
		placeBelow(&document, node)
		if f.expandAliases(&document, 0) {
			return &document
		}
	}
	f.note(f.name + " has annotations in a string that cannot be read as YAML, which was passed over")
	return nil
}

// placeBelow gives the nodes that were read from a string their lines in the file.
func placeBelow(node, text *yaml.Node) {
	if text.Style&yaml.LiteralStyle != 0 {
		node.Line += text.Line
	} else {
		node.Line = text.Line
	}
	for _, inner := range node.Content {
		placeBelow(inner, text)
	}
}

func (f *file) addAnnotations(mapping *yaml.Node, owner string, kinds []route.Kind) {
	values := Values{Owner: cmp.Or(owner, "values"), Kinds: kinds, Annotations: map[string]string{}}
	values.place = place{start: f.at(mapping), annotationLines: map[string]int{}}
	f.collectAnnotations(mapping, &values)
	if len(values.Annotations) > 0 {
		f.set.Values = append(f.set.Values, values)
	}
}

// collectAnnotations lets a mapping's own entries win over those that it merges.
func (f *file) collectAnnotations(mapping *yaml.Node, into *Values) {
	for key, value := range entries(mapping) {
		if key.Tag == mergeTag {
			for _, merged := range mergedMappings(value) {
				f.collectAnnotations(merged, into)
			}
		}
	}
	for key, value := range entries(mapping) {
		// To Helm, null takes a key away.
		unknown := value.Tag == "!!null" || hasVariable(value) || isTemplated(value) || strings.Contains(value.Value, "{{")
		if unknown || !strings.Contains(strings.ToLower(key.Value), "backend") {
			continue
		}
		into.annotationLines[key.Value] = f.at(key).Line
		into.Annotations[key.Value] = value.Value
		if value.Kind != yaml.ScalarNode {
			into.Annotations[key.Value] = notAString
		}
	}
}

// notAString stands for a map or a list. It is what no option accepts, and says why in the message.
const notAString = "(a map or a list, where one string belongs)"
