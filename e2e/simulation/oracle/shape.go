package oracle

import (
	"maps"
	"regexp"
	"strings"
)

var (
	toolLabel = regexp.MustCompile(`^(app\.kubernetes\.io/version|helm\.sh/chart|chart|tags\.datadoghq\.com/version|` +
		`skaffold\.dev/run-id|kapp\.k14s\.io/association|moniker\.spinnaker\.io/sequence|velero\.io/.*|myorg\.io/drain)$`)
	generatedPart = regexp.MustCompile(`[0-9]|^[^aeiouy]{5,}$|^blue$|^green$`)
)

// shape is a name and labels, without what changes from one release to the next.
type shape struct {
	name   string
	labels map[string]string
}

// shapeOf takes labels that are written as a=b,c=d.
func shapeOf(name, labels string) shape {
	s := shape{name: withoutGenerated(name), labels: map[string]string{}}
	for label := range strings.SplitSeq(labels, ",") {
		if key, value, _ := strings.Cut(label, "="); !toolLabel.MatchString(key) {
			s.labels[key] = withoutGenerated(value)
		}
	}
	return s
}

func withoutGenerated(text string) string {
	var kept []string
	for part := range strings.SplitSeq(text, "-") {
		if generatedPart.MatchString(part) {
			part = "?"
		}
		kept = append(kept, part)
	}
	return strings.Join(kept, "-")
}

// distance is the number of labels in which two shapes differ, plus one if their names do.
func (s shape) distance(home shape) (distance int) {
	for key, value := range s.labels {
		if other, found := home.labels[key]; !found || other != value {
			distance++
		}
	}
	for key := range home.labels {
		if _, found := s.labels[key]; !found {
			distance++
		}
	}
	if s.name != home.name {
		distance++
	}
	return distance
}

func (s shape) hasLabelsOf(other shape) bool { return maps.Equal(s.labels, other.labels) }

// isWithin reports whether the other shape has all the labels of this one.
func (s shape) isWithin(other shape) bool {
	for key, value := range s.labels {
		if other.labels[key] != value {
			return false
		}
	}
	return true
}
