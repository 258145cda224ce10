package selector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// Services are compared in four ways. None counts tools' labels.
//
//	             name     labels    decides
//	Alike        masked   exact     which one is a successor
//	Shape.Equal  masked   masked    which one can become home
//	Distance     masked   masked    the order
//	Eligible     ignored  masked    where a slot may go while its Service is a candidate

// NextHome returns a group's home once it is on a candidate, or on none for nil. Home starts as the first
// Service that the group gets, and has the home Service's present shape while that is a candidate.
// It passes to a successor and, once the home Service is no candidate, to any Service of its shape.
func NextHome(m *catalog.Match, home record.Home, inUse *catalog.Service) record.Home {
	if m.Options.Strategy != "" {
		return record.Home{}
	}
	service := m.Candidate(home.Service)
	switch {
	case home.Is(service) && inUse != nil && m.Succeeds(inUse, service):
		return record.NewHome(inUse, m.ShapeOf(inUse))
	case home.Is(service):
		home.Shape = m.ShapeOf(service)
		return home
	case inUse != nil && (home.Service == "" || m.ShapeOf(inUse).Equal(home.Shape)):
		return record.NewHome(inUse, m.ShapeOf(inUse))
	default:
		return home
	}
}

// Distance is the number of labels in which a shape differs from home's, plus one if its name does.
func Distance(shape, home catalog.Shape) int {
	distance := len(shape.Differences(home))
	if shape.Name != home.Name {
		distance++
	}
	return distance
}

// Eligible reports whether a shape has the same labels as that of the Service in use, or labels closer to home.
func Eligible(shape, inUse, home catalog.Shape) bool {
	return slices.Equal(shape.Labels, inUse.Labels) || len(shape.Differences(home)) < len(inUse.Differences(home))
}

// Plainest returns the candidates whose shape's labels all the others have too. Only they can be a new group's first home.
func Plainest(m *catalog.Match) []*catalog.Service {
	common := commonLabels(m)
	return catalog.Filter(m.Candidates, func(s *catalog.Service) bool { return len(m.ShapeOf(s).Labels) == len(common) })
}

func commonLabels(m *catalog.Match) []string {
	common := m.ShapeOf(m.Candidates[0]).Labels
	for _, service := range m.Candidates[1:] {
		labels := m.ShapeOf(service).Labels
		common = slices.DeleteFunc(common, func(label string) bool { return !slices.Contains(labels, label) })
	}
	return common
}

// NoFirstHome is the message for a new group of whose candidates none is the plainest.
func NoFirstHome(m *catalog.Match) string {
	// Admission cannot afford to sort more keys than it reads here.
	const mostRead, mostNamed = 256, 8
	common := commonLabels(m)
	var keys []string
	for _, service := range m.Candidates {
		for _, label := range m.ShapeOf(service).Labels {
			if key, _, _ := strings.Cut(label, "="); !slices.Contains(common, label) && len(keys) < mostRead {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	return fmt.Sprintf("%s matches Services that differ in the labels %s: write the name of one in the backend, or narrow the selector",
		m.Subject(), strings.Join(keys[:min(len(keys), mostNamed)], ", "))
}
