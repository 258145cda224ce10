package catalog

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Match is a slot and its candidates. It is the input of every choice, which never changes it.
type Match struct {
	route.Governed
	// Namespace is From in the catalog. It is nil if that is empty, or the route may not look into it.
	Namespace *Namespace
	// Candidates are sorted by name.
	Candidates []*Service
	Tenancy    Tenancy
	// Taken is whether a foreign Service has the name of the slot's bridge.
	Taken bool
	// Fault gives the slot, selector, namespace, cause and cure if the strategy can take none of the candidates.
	Fault string
}

// Candidate returns the one of that name, or nil.
func (m *Match) Candidate(name string) *Service { return findByName(m.Candidates, name) }

// Uses reports whether the Service gets traffic of the slot now.
func (m *Match) Uses(service *Service) bool { return slices.Contains(m.InUse, service.Name) }

// Screening is the first test of a candidate that a Service fails. A higher one came closer to passing.
type Screening int

// The tests, in the order in which they are made.
const (
	WrongLabels Screening = iota
	BeingDeleted
	IsBridge
	IsSolver
	WrongName
	WrongPort
	IsHeadless
	OtherCluster
	Passed
)

// Screen says why a Service is no candidate, or that it is one.
func (m *Match) Screen(service *Service) Screening {
	if !m.Options.Selector.Matches(service.Labels) {
		return WrongLabels
	}
	return m.screenMatching(service)
}

// screenMatching is Screen for a Service whose labels match.
func (m *Match) screenMatching(service *Service) Screening {
	switch {
	case service.Deleting:
		return BeingDeleted
	case service.Bridge != nil:
		return IsBridge
		// A path that names cert-manager's solver is not a slot, so choosing it would lose the slot.
	case strings.HasPrefix(service.Name, route.SolverPrefix):
		return IsSolver
	case m.Options.Name != "" && !nameMatches(m.Options.Name, service.Name):
		return WrongName
	}
	switch port, exposed := service.Port(m.Slot.Port); {
	// A bridge has to declare a number.
	case !exposed, m.Bridge != "" && port.Number == 0:
		return WrongPort
	case m.Bridge != "" && service.headless():
		return IsHeadless
	case !m.Tenancy.admits(service) && m.Bound():
		return OtherCluster
	default:
		return Passed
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
	port    route.Port
	bridged bool
	bound   bool
}

func (m *Match) search() search { return search{m.From, m.Options.SelectorText()} }

// finder evaluates each search and query of a route once, however many slots have it.
type finder struct {
	stored   *route.Route
	recorded Recorded
	slots    []Match

	matches   map[search][]*Service
	tenancies map[search]Tenancy
	answers   map[query]answer
}

type answer struct {
	candidates []*Service
	// closest is how close the best Service came to being one.
	closest Screening
}

// Find gives each slot of a route its candidates. For a CREATE, stored is nil.
func (c Catalog) Find(slots []route.Governed, stored *route.Route, recorded Recorded) []Match {
	f := finder{
		stored:    stored,
		recorded:  recorded,
		slots:     make([]Match, len(slots)),
		matches:   map[search][]*Service{},
		tenancies: map[search]Tenancy{},
		answers:   map[query]answer{},
	}
	for i := range slots {
		f.slots[i].Governed = slots[i]
	}
	for i := range f.slots {
		m := &f.slots[i]
		if m.Options.Selector == nil {
			continue
		}
		own := m.Route.Namespace
		namespace, consents := c.reach(own, m.From)
		m.Namespace = namespace
		m.Taken = c.bridgeIsTaken(&m.Governed)
		found := f.find(m)
		m.Candidates = found.candidates
		var cause string
		switch {
		case m.Taken:
			cause = fmt.Sprintf("needs the bridge %s, and another Service has that name: delete it, or rename the Ingress", m.Bridge)
		case !consents:
			cause = fmt.Sprintf("has no consent: ask for %s to be listed in that namespace's annotation %s", own, m.Route.Config.ConsentKey())
		case len(m.Candidates) == 0:
			cause = m.noCandidate(found.closest)
		default:
			cause = m.strategyFault()
		}
		if cause != "" {
			m.Fault = m.Subject() + " " + cause
		}
	}
	return f.slots
}

func (f *finder) matching(m *Match, key search) []*Service {
	matches, known := f.matches[key]
	if !known {
		matches = m.Namespace.Matching(m.Options.Selector)
		f.matches[key] = matches
	}
	return matches
}

func (f *finder) find(m *Match) answer {
	q := query{m.search(), m.Options.Name, m.Slot.Port, m.Bridge != "", m.Bound()}
	if q.bound {
		if _, known := f.tenancies[q.search]; !known {
			f.tenancies[q.search] = f.tenancyOf(m, f.matching(m, q.search))
		}
		m.Tenancy = f.tenancies[q.search]
	}
	found, known := f.answers[q]
	if known {
		return found
	}
	for _, service := range f.matching(m, q.search) {
		result := m.screenMatching(service)
		found.closest = max(found.closest, result)
		if result == Passed {
			found.candidates = append(found.candidates, service)
		}
	}
	f.answers[q] = found
	return found
}

func (m *Match) noCandidate(closest Screening) string {
	switch {
	case closest == OtherCluster:
		return m.Tenancy.noMatch()
	case closest == IsHeadless:
		return "matches only headless Services, which cannot be bridged: give one a cluster IP"
	case closest >= WrongName && m.Options.Name != "":
		return fmt.Sprintf("matches no Service that is named %s and exposes port %s: correct the name or the port", m.Options.Name, m.Slot.Port)
	case closest >= WrongName:
		return fmt.Sprintf("matches no Service that exposes port %s: correct the port of the backend or of the Service", m.Slot.Port)
	case m.Options.Wait:
		return "matches no Service yet"
	default:
		return fmt.Sprintf("matches no Service: create the Service, correct the selector, or set %s: wait", m.Route.Config.Key("on-no-match"))
	}
}
