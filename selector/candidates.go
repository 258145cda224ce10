package selector

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// screening is the first test of a candidate that a Service fails. A higher one
// came closer to passing.
type screening int

const (
	wrongLabels screening = iota
	beingDeleted
	isBridge
	isSolver
	wrongName
	wrongPort
	isHeadless
	passed
)

func (d *SlotDecision) screen(service *Service) screening {
	if d.Options.Selector.firstFailing(service) != nil {
		return wrongLabels
	}
	return d.screenMatch(service)
}

// screenMatch is screen for a Service whose labels match.
func (d *SlotDecision) screenMatch(service *Service) screening {
	switch {
	case service.deleting:
		return beingDeleted
	case service.Bridge != nil:
		return isBridge
		// A path that names cert-manager's solver is not a slot, so choosing it would lose the slot.
	case strings.HasPrefix(service.Name, solverPrefix):
		return isSolver
	case d.Options.Name != "" && !nameMatches(d.Options.Name, service.Name):
		return wrongName
	}
	switch port, exposed := service.Port(d.Slot.Port); {
	// A bridge has to declare a number.
	case !exposed, d.Bridge != "" && port.Number == 0:
		return wrongPort
	case d.Bridge != "" && service.ClusterIP == corev1.ClusterIPNone:
		return isHeadless
	default:
		return passed
	}
}

// nameMatches relies on validation to keep path.Match's other wildcards out.
func nameMatches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name)
	return matched
}

// search is a selector in a namespace.
type search struct{ namespace, selector string }

// query is everything that a slot's candidates depend on.
type query struct {
	search
	name    string
	port    Port
	bridged bool
}

// finder evaluates each search and query of a route once, however many slots
// have it.
type finder struct {
	matches map[search][]*Service
	answers map[query]answer
}

type answer struct {
	candidates []*Service
	// closest is how close the best Service came to being one.
	closest screening
}

func (f finder) find(d *SlotDecision, namespace *Namespace) answer {
	q := query{search{d.From, d.Options.settings[matchLabels].text}, d.Options.Name, d.Slot.Port, d.Bridge != ""}
	found, known := f.answers[q]
	if known {
		return found
	}
	matches, known := f.matches[q.search]
	if !known {
		matches = namespace.matching(d.Options.Selector)
		f.matches[q.search] = matches
	}
	for _, service := range matches {
		result := d.screenMatch(service)
		found.closest = max(found.closest, result)
		if result == passed {
			found.candidates = append(found.candidates, service)
		}
	}
	f.answers[q] = found
	return found
}

func (r Resolver) noCandidate(d *SlotDecision, closest screening) string {
	switch {
	case closest == isHeadless:
		return "matches only headless Services, which cannot be bridged: give one a cluster IP"
	case closest >= wrongName && d.Options.Name != "":
		return fmt.Sprintf("matches no Service that is named %s and exposes port %s: correct the name or the port", d.Options.Name, d.Slot.Port)
	case closest >= wrongName:
		return fmt.Sprintf("matches no Service that exposes port %s: correct the port of the backend or of the Service", d.Slot.Port)
	case d.Options.Wait:
		return "matches no Service yet"
	default:
		return fmt.Sprintf("matches no Service: create the Service, correct the selector, or set %s: wait", r.fullKey("on-no-match"))
	}
}

// choose applies the strategy to one or more candidates. If it picks none, it says
// why and changes nothing. MinFunc and MaxFunc return the first of equals: the lowest name.
func (d *SlotDecision) choose(pool []*Service) (cause string) {
	chosen := pool[:1]
	count := len(pool)
	byAge := func(a, b *Service) int { return a.Created.Compare(b.Created) }
	without := func(drop func(*Service) bool) []*Service { return slices.DeleteFunc(slices.Clone(pool), drop) }
	switch strategy := d.Options.Strategy; {
	case strategy == onlyOne && count > 1:
		return fmt.Sprintf("matches %d Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services", count)
	case d.Options.Ready && d.Bridge == "" && count > maxReadinessChecks:
		return fmt.Sprintf("matches %d Services, and readiness is checked for at most %d: narrow the selector", count, maxReadinessChecks)
	case strategy == newest:
		chosen = []*Service{slices.MaxFunc(pool, byAge)}
	case strategy == oldest:
		chosen = []*Service{slices.MinFunc(pool, byAge)}
	case strategy == sticky && len(d.inUse) > 0:
		namespace, name, _ := strings.Cut(d.inUse[0], "/")
		if i := slices.IndexFunc(pool, func(s *Service) bool { return s.Name == name }); i >= 0 && namespace == d.From {
			chosen = pool[i : i+1]
		}
	case strategy == roundRobin:
		// An EndpointSlice holds addresses, and a bridge one external name at most.
		chosen = without(func(s *Service) bool { return d.Bridge != "" && count > 1 && s.ExternalName != "" })
		if len(chosen) == 0 {
			return fmt.Sprintf("matches %d ExternalName Services, and a bridge can carry only one: narrow the selector", count)
		}
	case strategy == weighted:
		chosen = without(func(s *Service) bool { return d.Options.entryOf(s) < 0 })
	}
	if d.Bridge == "" {
		d.eligible = len(chosen)
		chosen = chosen[:min(len(chosen), maxBackends)]
	}
	if d.Options.Strategy == weighted && !slices.ContainsFunc(d.Options.shares(chosen), func(share int32) bool { return share > 0 }) {
		return "matches no Service that has a weight above 0: correct the weights, or the Services' labels"
	}
	d.Chosen = chosen
	return ""
}
