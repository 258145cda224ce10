package selector

import (
	"fmt"
	"path"
	"strings"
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
	otherCluster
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
	case d.Bridge != "" && service.headless():
		return isHeadless
	case !d.tenancy.admits(service) && d.bound():
		return otherCluster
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
	bound   bool
}

func (d *SlotDecision) search() search {
	return search{d.From, trim(d.Options.settings[matchLabels].text)}
}

func (d *SlotDecision) query() query {
	return query{d.search(), d.Options.Name, d.Slot.Port, d.Bridge != "", d.bound()}
}

// finder evaluates each search and query of a route once, however many slots
// have it.
type finder struct {
	// stored is nil for a CREATE.
	route, stored *Route
	slots         []SlotDecision
	state         state
	// knowsPins is false for the classic policies, which read no pin of a stored route.
	knowsPins bool

	matches   map[search][]*Service
	tenancies map[search]tenancy
	answers   map[query]answer
}

type answer struct {
	candidates []*Service
	// closest is how close the best Service came to being one.
	closest screening
}

func (r Resolver) newFinder(route, stored *Route, slots []SlotDecision, remembered state) *finder {
	return &finder{
		route:     route,
		stored:    stored,
		slots:     slots,
		state:     remembered,
		knowsPins: r.Flavor != Classic,
		matches:   map[search][]*Service{},
		tenancies: map[search]tenancy{},
		answers:   map[query]answer{},
	}
}

// findCandidates gives each slot with a selector its candidates and the strategy's
// choice among all of them, or else the cause for which it has no match.
func (r Resolver) findCandidates(f *finder, catalog Catalog) {
	for i := range f.slots {
		d := &f.slots[i]
		if d.Options.Selector == nil {
			continue
		}
		namespace, consents := catalog.reach(f.route.Namespace, d.From)
		d.namespace = namespace
		d.Taken = d.bridgeIsTaken(f.route, catalog)
		found := f.find(d)
		d.Candidates = found.candidates
		var cause string
		switch {
		case d.Taken:
			cause = fmt.Sprintf("needs the bridge %s, and another Service has that name: delete it, or rename the Ingress", d.Bridge)
		case !consents:
			cause = fmt.Sprintf("has no consent: ask for %s to be listed in that namespace's annotation %s", f.route.Namespace, r.consentKey())
		case len(d.Candidates) == 0:
			cause = r.noCandidate(d, found.closest)
		default:
			cause = d.choose(d.Candidates)
		}
		if cause != "" {
			d.NoMatch = d.subject() + " " + cause
		}
	}
}

func (f *finder) matching(d *SlotDecision) []*Service {
	matches, known := f.matches[d.search()]
	if !known {
		matches = d.namespace.matching(d.Options.Selector)
		f.matches[d.search()] = matches
	}
	return matches
}

func (f *finder) find(d *SlotDecision) answer {
	q := d.query()
	if q.bound {
		if _, known := f.tenancies[q.search]; !known {
			f.tenancies[q.search] = f.tenancyOf(d)
		}
		d.tenancy = f.tenancies[q.search]
	}
	found, known := f.answers[q]
	if known {
		return found
	}
	for _, service := range f.matching(d) {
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
	case closest == otherCluster:
		return d.tenancy.noMatch()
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
