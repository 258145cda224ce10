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

	// matching are the Services whose labels match, and closest is how close the best of them came to being a candidate.
	matching []*Service
	closest  Screening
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

// Find gives each slot of a route its candidates. For a CREATE, stored is nil.
func (c Catalog) Find(slots []route.Governed, stored *route.Route, recorded Recorded) []Match {
	all := make([]Match, len(slots))
	for i := range slots {
		all[i].Governed = slots[i]
	}
	for i := range all {
		m := &all[i]
		if m.Options.Selector == nil {
			continue
		}
		namespace, consents := c.reach(m.Route.Namespace, m.From)
		m.Namespace = namespace
		m.Taken = c.bridgeIsTaken(&m.Governed)
		if !m.copyFrom(all[:i]) {
			m.Tenancy = m.tenancy(all, stored, recorded)
			m.screenAll()
		}
		if cause := m.cause(consents); cause != "" {
			m.Fault = m.Subject() + " " + cause
		}
	}
	return all
}

// copyFrom spares a route of many slots the work that an earlier one has done. It always
// sets the matching Services, and reports whether it could set the candidates too.
func (m *Match) copyFrom(earlier []Match) bool {
	searched := false
	for i := range earlier {
		other := &earlier[i]
		if other.From != m.From || other.Options.SelectorText() != m.Options.SelectorText() {
			continue
		}
		m.matching = other.matching
		searched = true
		if other.Group == m.Group {
			m.Tenancy = other.Tenancy
			m.Candidates = other.Candidates
			m.closest = other.closest
			return true
		}
	}
	if !searched {
		m.matching = m.Namespace.Matching(m.Options.Selector)
	}
	return false
}

func (m *Match) screenAll() {
	for _, service := range m.matching {
		result := m.screenMatching(service)
		m.closest = max(m.closest, result)
		if result == Passed {
			m.Candidates = append(m.Candidates, service)
		}
	}
}

// cause says why the slot can take no Service, or is empty.
func (m *Match) cause(consents bool) string {
	switch {
	case m.Taken:
		return fmt.Sprintf("needs the bridge %s, and another Service has that name: delete it, or rename the Ingress", m.Bridge)
	case !consents:
		const noConsent = "has no consent: ask for %s to be listed in that namespace's annotation %s"
		return fmt.Sprintf(noConsent, m.Route.Namespace, m.Route.Config.ConsentKey())
	case len(m.Candidates) > 0:
		return m.strategyFault()
	case m.closest == OtherCluster:
		return m.Tenancy.noMatch()
	case m.closest == IsHeadless:
		return "matches only headless Services, which cannot be bridged: give one a cluster IP"
	case m.closest >= WrongName && m.Options.Name != "":
		return fmt.Sprintf("matches no Service that is named %s and exposes port %s: correct the name or the port", m.Options.Name, m.Slot.Port)
	case m.closest >= WrongName:
		return fmt.Sprintf("matches no Service that exposes port %s: correct the port of the backend or of the Service", m.Slot.Port)
	case m.Options.Wait:
		return "matches no Service yet"
	default:
		return fmt.Sprintf("matches no Service: create the Service, correct the selector, or set %s: wait", m.Route.Config.Key("on-no-match"))
	}
}
