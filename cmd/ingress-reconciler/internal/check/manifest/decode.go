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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "sigs.k8s.io/json"
	kyaml "sigs.k8s.io/yaml"
)

// decode fills an object from a node, or records why it cannot and returns false.
func (f *file) decode(node *yaml.Node, kind string, into metav1.Object) bool {
	faults := f.tryDecode(node, kind, into)
	subject := strings.TrimSpace(kind + " " + textAt(node, "metadata", "name"))
	for _, fault := range faults {
		f.fault(fault.Position, subject+": "+fault.Message)
	}
	return len(faults) == 0
}

func (f *file) tryDecode(node *yaml.Node, kind string, into metav1.Object) []Fault {
	failure := func(err error) []Fault {
		return []Fault{{f.at(node), strings.TrimPrefix(err.Error(), "json: ")}}
	}
	if err := f.countAgainstLimits(node); err != nil {
		return failure(err)
	}
	text, err := toJSON(node)
	if err != nil {
		return failure(err)
	}
	if faults := f.nonStrings(node, text); len(faults) > 0 {
		return faults
	}
	unknownFields, err := kjson.UnmarshalStrict(text, into)
	if err != nil {
		return failure(err)
	}
	// The API of Ingress is frozen. The other kinds may have fields that are newer than this binary.
	if kind == "Ingress" && len(unknownFields) > 0 {
		return failure(unknownFields[0])
	}
	hasName := into.GetName() != "" || into.GetGenerateName() != ""
	if !hasName && f.kustomization == "" {
		return failure(errors.New("metadata.name is missing"))
	}
	into.SetNamespace(cmp.Or(into.GetNamespace(), f.options.Namespace))
	return nil
}

func (f *file) countAgainstLimits(node *yaml.Node) error {
	values := countValues(node)
	f.values += min(values, maxObjectValues)
	if values > maxObjectValues || f.values > maxValues {
		const tooMany = "the limit is %d values in an object, and %d in all routes and Services: check less at a time"
		return fmt.Errorf(tooMany, maxObjectValues, maxValues)
	}
	return nil
}

// toJSON converts as kubectl does, to which an unquoted yes is a boolean.
func toJSON(node *yaml.Node) ([]byte, error) {
	text, err := yaml.Marshal(node)
	if err == nil {
		text, err = kyaml.YAMLToJSON(text)
	}
	if err != nil && strings.Contains(err.Error(), "map key") {
		return nil, errors.New("a map stands where a key should: if this is a template, render it first")
	}
	return text, err
}

// nonStrings names each annotation and label whose value is not a string. It takes
// an object both as a node, for the lines, and as JSON, for the types.
func (f *file) nonStrings(node *yaml.Node, text []byte) []Fault {
	var object struct {
		Metadata struct{ Annotations, Labels map[string]json.RawMessage }
	}
	_ = json.Unmarshal(text, &object) // The typed decoding reports whatever else is wrong.
	return slices.Concat(
		f.nonStringsIn(node, "annotations", object.Metadata.Annotations),
		f.nonStringsIn(node, "labels", object.Metadata.Labels),
	)
}

func (f *file) nonStringsIn(node *yaml.Node, field string, values map[string]json.RawMessage) []Fault {
	var faults []Fault
	lines := f.keyLines(child(node, "metadata", field))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if cause := whyNotString(values[key]); cause != "" {
			line := cmp.Or(lines[key], f.at(node).Line)
			faults = append(faults, Fault{Position{f.name, line}, key + " " + cause})
		}
	}
	return faults
}

// whyNotString is empty for a string, and for null, which is read as an empty string.
func whyNotString(value json.RawMessage) string {
	switch value[0] {
	case '"', 'n':
		return ""
	case '{':
		return "is a map, and must be one string, as in app=web,tier=api"
	case '[':
		return "is a list, and must be one string, as in app=web,tier=api"
	default:
		return "is read as " + string(value) + ", not as a string: put it in quotes"
	}
}
