package explain

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// How far a Service is from satisfying a term.
const (
	wrongCase = 1
	misspelt  = 2
	unrelated = 4
)

func missedBy(s route.Selector, service *catalog.Service) (total int) {
	for _, t := range s {
		if !t.Holds(service.Labels) {
			_, distance := nearest(t, service)
			total += distance
		}
	}
	return total
}

// nearest describes what a Service that fails the term has instead.
func nearest(t route.Term, service *catalog.Service) (found string, distance int) {
	if value, present := service.Labels.Get(t.Key); present {
		found = "it has " + t.Key + "=" + value
		for _, wanted := range t.Values {
			if hint, distance := resemblance(wanted, value); hint != "" && !t.Negated {
				return found + hint, distance
			}
		}
		return found, unrelated
	}
	for _, label := range service.Labels {
		if hint, distance := resemblance(t.Key, label.Key); hint != "" {
			return "it has " + label.Key + "=" + label.Value + hint, distance
		}
	}
	return "it has no label " + t.Key, unrelated
}

func resemblance(wanted, found string) (hint string, distance int) {
	sorted := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	switch edits := levenshtein.ComputeDistance(wanted, found); {
	case strings.EqualFold(wanted, found):
		return " (the letter case differs)", wrongCase
	// Two letters that changed places count as two edits.
	case edits <= min(2, len(wanted)/3), edits == 2 && slices.Equal(sorted(wanted), sorted(found)):
		return " (a misspelling?)", misspelt
	default:
		return "", unrelated
	}
}
