package selector

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
)

// Of the Services whose labels do not match, this many are shown.
const maxNearMisses = 3

// Explanation gives the reasons behind the decision for one slot.
type Explanation struct {
	Slot string `json:"slot"`
	// Where is the slot's host and path, or a rule's matches as JSON.
	Where   string    `json:"where"`
	Port    string    `json:"port"`
	Options []Setting `json:"options"`
	Stored  string    `json:"stored"`
	// StoredExists is whether the stored Services exist. ReadyEndpoints counts their
	// ready endpoints, and is nil if that is unknown.
	StoredExists   bool `json:"storedExists"`
	ReadyEndpoints *int `json:"readyEndpoints,omitempty"`
	// Pin is the Service that overrides the choice, if any.
	Pin string `json:"pin,omitempty"`
	// HeldUntil is when time alone ends the hold on a planned move.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Choice is empty if there is none. Note then says why, or else what is unready or held.
	Choice   string    `json:"choice"`
	Note     string    `json:"note"`
	Services []Verdict `json:"services"`
}

// Setting is an annotation that governs a slot.
type Setting struct {
	Annotation string `json:"annotation"`
	Value      string `json:"value"`
}

// Verdict says why one Service was or was not chosen.
type Verdict struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	Reason string `json:"reason"`
	// ReadyEndpoints is nil if that is unknown, or the Service is an external name.
	ReadyEndpoints *int `json:"readyEndpoints,omitempty"`
}

// Explain describes every slot of a route, governed or not, under a decision of Decide or Admit.
func (r Resolver) Explain(route *Route, decision Decision, catalog Catalog) []Explanation {
	explanations := make([]Explanation, len(route.Slots))
	for i := range route.Slots {
		explanations[i] = r.explainSlot(route, &route.Slots[i], decision, catalog)
	}
	return explanations
}

func (r Resolver) explainSlot(route *Route, slot *Slot, decision Decision, catalog Catalog) Explanation {
	e := Explanation{
		Slot:     slot.ID,
		Where:    route.Where(slot),
		Stored:   slot.Backends.String(),
		Options:  []Setting{},
		Services: []Verdict{},
	}
	if slot.fixed != "" {
		e.Note = "never rewritten: " + slot.fixed
		return e
	}
	for _, a := range route.settings(slot) {
		if a.key != "" {
			e.Options = append(e.Options, Setting{r.fullKey(a.key), a.text})
		}
	}
	d := decision.For(slot.ID)
	e.Port = slot.Port.String()
	e.ReadyEndpoints = catalog.ReadyEndpoints(route, slot, d)
	if d == nil {
		e.StoredExists = !catalog.lacks(route.Namespace, slot.Backends)
		e.Note = whyLeftAlone(route, decision)
		return e
	}
	e.StoredExists = !catalog.lacks(route.Namespace, d.Owned(slot.Backends))
	e.Note = cmp.Or(d.NoMatch, d.Unready)
	if d.Held() {
		e.Note = d.Hold.Reason
		e.HeldUntil = d.Hold.Until
	}
	e.Pin = d.Options.Pin
	if d.Options.Selector != nil {
		e.Services = d.verdicts(route)
	}
	if d.NoMatch == "" {
		e.Choice = d.Want.String()
	}
	return e
}

func whyLeftAlone(route *Route, decision Decision) string {
	switch {
	case !route.Annotated():
		return "left alone: the route has no selector"
	case decision.Invalid != nil:
		return "left alone while the annotations are invalid"
	default:
		return "left alone: no selector governs it"
	}
}

// verdicts covers the Services whose labels match, the stored one, and the
// closest of the rest.
func (d *SlotDecision) verdicts(route *Route) []Verdict {
	verdicts := []Verdict{}
	var misses []*Service
	distances := map[*Service]int{}
	for _, service := range d.namespace.all() {
		isStored := slices.ContainsFunc(d.Stored, func(b Backend) bool { return b.Name == service.Name })
		if isStored || d.screen(service) != wrongLabels {
			verdicts = append(verdicts, d.verdict(route, service))
			continue
		}
		distance := d.Options.Selector.distance(service)
		isRelated := distance < unrelated*len(d.Options.Selector)
		if isRelated || d.NoMatch != "" {
			misses = append(misses, service)
			distances[service] = distance
		}
	}
	slices.SortStableFunc(misses, func(a, b *Service) int { return cmp.Compare(distances[a], distances[b]) })
	for _, service := range misses[:min(len(misses), maxNearMisses)] {
		verdicts = append(verdicts, Verdict{Name: service.Name, Reason: d.reason(service)})
	}
	return verdicts
}

func (d *SlotDecision) verdict(route *Route, service *Service) Verdict {
	v := Verdict{
		Name:           service.Name,
		Chosen:         slices.Contains(d.Chosen, service),
		Reason:         d.reason(service),
		ReadyEndpoints: d.namespace.readyEndpoints(service, d.Slot.Port),
	}
	contested := len(d.Chosen) > 0 && len(d.Candidates) > 1 && d.screen(service) == passed
	switch {
	case service.Name == d.Options.Pin && d.screen(service) == passed:
		v.Reason = "is pinned"
	case d.Pinned() && v.Chosen:
		v.Reason = "would be chosen without the pin"
	case !contested:
	case !v.Chosen && d.Options.Ready && d.namespace.unready(service, d.Slot.Port) && (d.takesOne() || d.Unready == ""):
		v.Reason = "is not ready"
	case d.takesOne():
		v.Reason = cmp.Or(d.standing(route, service), v.Reason)
	}
	if d.Pinned() {
		v.Chosen = service.Name == d.Options.Pin
	}
	return v
}

// standing says why one of several candidates has or lacks a slot that takes one
// Service. It is empty where the strategy alone explains that.
func (d *SlotDecision) standing(route *Route, service *Service) string {
	chosen := d.Chosen[0]
	strategy := d.Options.Strategy
	switch {
	case service == chosen:
		return d.whyChosen()
	case service == d.Hold.Service:
		return "is preferred, and the move to it is held"
	case d.uses(service) && d.Why == Refusing:
		return "has stopped accepting connections"
	case !d.isReady(service):
		return "is an ExternalName Service, which comes after the ready ones"
	case d.passedOver[service] != "":
		return d.passedOver[service]
	case strategy == "" && route.succeeds(chosen, service.identity()):
		return "is replaced by its successor " + chosen.Name
	case strategy == "" && !route.succeeds(service, chosen.identity()):
		return "is a look-alike, which gets the slot only in a rescue"
	case strategy == "":
		return "is a successor, which a run may move the slot to"
	case d.outranksChosen(service):
		return "is preferred by strategy " + string(strategy) + ", and the slot stays for now"
	case strategy.compare(service, chosen) == 0 && d.uses(chosen):
		return "is as old as " + chosen.Name + ", which keeps the slot"
	default:
		return ""
	}
}

// outranksChosen reports whether the strategy alone would take the Service over the chosen one.
func (d *SlotDecision) outranksChosen(service *Service) bool {
	return service != d.Chosen[0] && d.best([]*Service{d.Chosen[0], service}) == service
}

func (d *SlotDecision) whyChosen() string {
	switch {
	case d.Why == ToSuccessor:
		return "is the successor of " + d.currentName()
	case d.Why == FromLookAlike:
		return "takes the slot back from the look-alike " + d.currentName()
	case d.Options.Strategy != "" && !slices.ContainsFunc(d.Candidates, d.outranksChosen):
		return ""
	case d.uses(d.Chosen[0]):
		return "is in use"
	case slices.Equal(filter(d.Candidates, d.isReady), d.Chosen):
		return "is the only candidate that is ready"
	default:
		return "is the best that can be had"
	}
}

func (d *SlotDecision) reason(service *Service) string {
	strategy := cmp.Or(d.Options.Strategy, first)
	switch d.screen(service) {
	case wrongLabels:
		term := d.Options.Selector.firstFailing(service)
		found, _ := term.nearest(service)
		return fmt.Sprintf("fails %s: %s", oneLine(term.text), found)
	case beingDeleted:
		return "is being deleted"
	case isBridge:
		return "carries the bridge label"
	case isSolver:
		return "is cert-manager's solver"
	case isHeadless:
		return "is headless, and so cannot be bridged"
	case otherCluster:
		return "belongs to the tenant cluster " + service.cluster()
	case wrongName:
		return "is not named " + d.Options.Name
	case wrongPort:
		ports := make([]string, len(service.Ports))
		for i, port := range service.Ports {
			ports[i] = strings.TrimPrefix(fmt.Sprintf("%s:%d", port.Name, port.Number), ":")
		}
		if service.hasOtherPorts {
			ports = append(ports, "ports that are not TCP")
		}
		return fmt.Sprintf("does not expose port %s: it has %s", d.Slot.Port, cmp.Or(strings.Join(ports, ", "), "none"))
	}
	switch chosen := slices.Index(d.Chosen, service); {
	case strategy == weighted && d.Options.entryOf(service) < 0:
		return "satisfies no entry of the weights"
	case strategy == weighted && chosen >= 0:
		entry := d.Options.weights[d.Options.entryOf(service)]
		return fmt.Sprintf("gets weight %d by %s", d.Options.shares(d.Chosen)[chosen], oneLine(entry.text))
	case strategy == weighted && len(d.Chosen) == 0:
		return "is a candidate, and none has a weight above 0"
	case d.Taken:
		return "is a candidate, and the bridge's name is taken"
	case len(d.Candidates) == 1:
		return "is the only candidate"
	case strategy == onlyOne:
		return "is one of several candidates, and the strategy is unique"
	case strategy == roundRobin && chosen >= 0:
		return "gets an equal share"
	case strategy == roundRobin && d.Bridge != "":
		return "is an ExternalName Service, which cannot share a bridge"
	case strategy == roundRobin, strategy == weighted:
		return fmt.Sprintf("comes after the %d names that a rule holds", maxBackends)
	case chosen >= 0:
		return fmt.Sprintf("wins by strategy %s", strategy)
	case len(d.Chosen) == 0:
		return "is a candidate"
	default:
		return fmt.Sprintf("loses to %s by strategy %s", d.Chosen[0].Name, strategy)
	}
}

// How far a Service is from satisfying a term.
const (
	wrongCase = 1
	misspelt  = 2
	unrelated = 4
)

func (s Selector) distance(service *Service) (total int) {
	for _, t := range s {
		if !t.holds(service) {
			_, distance := t.nearest(service)
			total += distance
		}
	}
	return total
}

// nearest describes what a Service that fails the term has instead.
func (t term) nearest(service *Service) (found string, distance int) {
	if value, present := service.label(t.key); present {
		found = "it has " + t.key + "=" + value
		for _, wanted := range t.values {
			if hint, distance := resemblance(wanted, value); hint != "" && !t.negated {
				return found + hint, distance
			}
		}
		return found, unrelated
	}
	for _, label := range service.Labels {
		if hint, distance := resemblance(t.key, label.Key); hint != "" {
			return "it has " + label.Key + "=" + label.Value + hint, distance
		}
	}
	return "it has no label " + t.key, unrelated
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
