// Package explain gives the reasons behind a decision, for people.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Of the Services whose labels do not match, this many are shown.
const maxNearMisses = 3

// Explanation gives the reasons behind the decision for one slot.
type Explanation struct {
	Slot string `json:"slot"`
	// Where is the slot's host and path, or a rule's matches as JSON.
	Where   string          `json:"where"`
	Port    string          `json:"port"`
	Options []route.Setting `json:"options"`
	Stored  string          `json:"stored"`
	// StoredExists is whether the stored Services exist. ReadyEndpoints counts their
	// ready endpoints, and is nil if that is unknown.
	StoredExists   bool `json:"storedExists"`
	ReadyEndpoints *int `json:"readyEndpoints,omitempty"`
	// Home is the Service that a slot with no strategy belongs with.
	Home string `json:"home,omitempty"`
	// Pin is the Service that overrides the choice, if any.
	Pin string `json:"pin,omitempty"`
	// HeldUntil is when time alone ends the hold on a planned move.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Choice is empty if there is none. Note then says why, or else what is unready or held.
	Choice   string    `json:"choice"`
	Note     string    `json:"note"`
	Services []Verdict `json:"services"`
}

// Verdict says why one Service was or was not chosen.
type Verdict struct {
	Name   string `json:"name"`
	Chosen bool   `json:"chosen"`
	Reason string `json:"reason"`
	// ReadyEndpoints is nil if that is unknown, or the Service is an external name.
	ReadyEndpoints *int `json:"readyEndpoints,omitempty"`
}

// Slots describes every slot of a route, governed or not, under a decision of the binary or of admission.
func Slots(r *route.Route, decision selector.Decision, services catalog.Catalog) []Explanation {
	explanations := make([]Explanation, len(r.Slots))
	for i := range r.Slots {
		explanations[i] = explainSlot(r, &r.Slots[i], decision, services)
	}
	return explanations
}

func explainSlot(r *route.Route, slot *route.Slot, decision selector.Decision, services catalog.Catalog) Explanation {
	e := Explanation{
		Slot:     slot.ID,
		Where:    r.Where(slot),
		Stored:   slot.Backends.String(),
		Options:  []route.Setting{},
		Services: []Verdict{},
	}
	if slot.Fixed != "" {
		e.Note = "never rewritten: " + slot.Fixed
		return e
	}
	e.Options = r.Settings(slot)
	d := decision.For(slot.ID)
	e.Port = slot.Port.String()
	e.ReadyEndpoints = selector.ReadyEndpoints(services, r, slot, d)
	if d == nil {
		e.StoredExists = !services.Lacks(r.Namespace, slot.Backends)
		e.Note = whyLeftAlone(r, decision)
		return e
	}
	e.StoredExists = !services.Lacks(r.Namespace, d.Owned(slot.Backends))
	e.Note = cmp.Or(d.NoMatch, d.Unready, d.AwayFromHome())
	if d.Held() {
		e.Note = d.Hold.Reason
		e.HeldUntil = d.Hold.Until
	}
	e.Home = d.Home.Service
	e.Pin = d.Options.Pin
	if d.Options.Selector != nil {
		e.Services = verdicts(d)
	}
	if d.NoMatch == "" {
		e.Choice = d.Want.String()
	}
	return e
}

func whyLeftAlone(r *route.Route, decision selector.Decision) string {
	switch {
	case !r.Annotated():
		return "left alone: the route has no selector"
	case decision.Invalid != nil:
		return "left alone while the annotations are invalid"
	default:
		return "left alone: no selector governs it"
	}
}

// verdicts covers the Services whose labels match, the stored one, and the
// closest of the rest.
func verdicts(d *selector.Choice) []Verdict {
	all := []Verdict{}
	var misses []*catalog.Service
	distances := map[*catalog.Service]int{}
	for _, service := range d.Namespace.All() {
		isStored := slices.ContainsFunc(d.Stored, func(b route.Backend) bool { return b.Name == service.Name })
		if isStored || d.Screen(service) != catalog.WrongLabels {
			all = append(all, verdict(d, service))
			continue
		}
		distance := missedBy(d.Options.Selector, service)
		isRelated := distance < unrelated*len(d.Options.Selector)
		if isRelated || d.NoMatch != "" {
			misses = append(misses, service)
			distances[service] = distance
		}
	}
	slices.SortStableFunc(misses, func(a, b *catalog.Service) int { return cmp.Compare(distances[a], distances[b]) })
	for _, service := range misses[:min(len(misses), maxNearMisses)] {
		all = append(all, Verdict{Name: service.Name, Reason: reason(d, service)})
	}
	return all
}

func verdict(d *selector.Choice, service *catalog.Service) Verdict {
	v := Verdict{
		Name:           service.Name,
		Chosen:         slices.Contains(d.Chosen, service),
		Reason:         reason(d, service),
		ReadyEndpoints: d.Namespace.ReadyEndpoints(service, d.Slot.Port),
	}
	isOneOfSeveral := len(d.Chosen) > 0 && len(d.Candidates) > 1 && d.Screen(service) == catalog.Passed
	switch {
	case service.Name == d.Options.Pin && d.Screen(service) == catalog.Passed:
		v.Reason = "is pinned"
	case d.Pinned() && v.Chosen:
		v.Reason = "would be chosen without the pin"
	case !isOneOfSeveral:
	case !v.Chosen && d.Options.Ready && d.Namespace.Unready(service, d.Slot.Port) && (d.TakesOne() || d.Unready == ""):
		v.Reason = "is not ready"
	case d.TakesOne():
		v.Reason = cmp.Or(standing(d, service), v.Reason)
	}
	if d.Pinned() {
		v.Chosen = service.Name == d.Options.Pin
	}
	return v
}

// standing says why one of several candidates has or lacks a slot that takes one
// Service. It is empty where the strategy alone explains that.
func standing(d *selector.Choice, service *catalog.Service) string {
	chosen := d.Chosen[0]
	switch {
	case service == chosen:
		return whyChosen(d)
	case service.Drained:
		return "is drained"
	case d.Uses(service) && d.Why == record.Refusing:
		return "has stopped accepting connections"
	case service == d.Hold.Service:
		return "is preferred, and the move to it is held"
	case !d.IsReady(service):
		return "is an ExternalName Service, which comes after the ready ones"
	case d.Options.Strategy == "":
		return againstHome(d, service)
	case d.Outranks(service, chosen):
		return "is preferred by strategy " + string(d.Options.Strategy) + ", and the slot stays for now"
	case d.ByStrategy(service, chosen) == 0 && d.Uses(chosen):
		return "is as old as " + chosen.Name + ", which keeps the slot"
	default:
		return ""
	}
}

// againstHome is standing for a ready candidate that a slot with no strategy has not chosen.
func againstHome(d *selector.Choice, service *catalog.Service) string {
	chosen := d.Chosen[0]
	shape := d.ShapeOf(service)
	switch differences := strings.Join(shape.Differences(d.Home.Shape), ", "); {
	case d.Succeeds(chosen, service):
		return "is replaced by its successor " + chosen.Name
	case d.Home.Service == "":
		return "is not the Service that the slot names"
	case d.Succeeds(service, chosen):
		return "is a successor, which a run may move the slot to"
	case d.Home.Is(service):
		return "is home, which a run may move the slot back to"
	case differences != "":
		return "has other labels than home (" + differences + ")"
	case shape.Name != d.Home.Shape.Name:
		return "has another kind of name than home (" + d.Home.Shape.Name + "), and gets the slot only in a rescue"
	default:
		return "is no successor, and gets the slot only in a rescue"
	}
}

func whyChosen(d *selector.Choice) string {
	outranksChosen := func(s *catalog.Service) bool { return d.Outranks(s, d.Chosen[0]) }
	switch {
	case d.Why == record.ByDrain:
		return "takes over from the drained " + d.Current()
	case d.Why == record.ToSuccessor:
		return "is the successor of " + d.Current()
	case d.Why == record.Return && d.Home.Is(d.Chosen[0]):
		return "is home"
	case d.Why == record.Return:
		return "is closer to home than " + d.Current()
	case d.Options.Strategy != "" && !slices.ContainsFunc(d.Candidates, outranksChosen):
		return ""
	case d.Uses(d.Chosen[0]):
		return "is in use"
	case slices.Equal(catalog.Filter(d.Candidates, d.IsReady), d.Chosen):
		return "is the only candidate that is ready"
	case d.Options.Strategy == "":
		return "is the closest to home"
	default:
		return "is the best that can be had"
	}
}

// Exclusion says why a Service is no candidate of a slot, or is empty.
func Exclusion(d *catalog.Match, service *catalog.Service) string {
	switch d.Screen(service) {
	case catalog.WrongLabels:
		term := d.Options.Selector.FirstFailing(service.Labels)
		found, _ := nearest(*term, service)
		return fmt.Sprintf("fails %s: %s", route.OneLine(term.Text), found)
	case catalog.BeingDeleted:
		return "is being deleted"
	case catalog.IsBridge:
		return "carries the bridge label"
	case catalog.IsSolver:
		return "is cert-manager's solver"
	case catalog.IsHeadless:
		return "is headless, and so cannot be bridged"
	case catalog.OtherCluster:
		return "belongs to the tenant cluster " + service.Cluster()
	case catalog.WrongName:
		return "is not named " + d.Options.Name
	case catalog.WrongPort:
		ports := make([]string, len(service.Ports))
		for i, port := range service.Ports {
			ports[i] = strings.TrimPrefix(fmt.Sprintf("%s:%d", port.Name, port.Number), ":")
		}
		if service.HasOtherPorts {
			ports = append(ports, "ports that are not TCP")
		}
		return fmt.Sprintf("does not expose port %s: it has %s", d.Slot.Port, cmp.Or(strings.Join(ports, ", "), "none"))
	default:
		return ""
	}
}

func reason(d *selector.Choice, service *catalog.Service) string {
	strategy := cmp.Or(d.Options.Strategy, route.First)
	entry := d.EntryOf(service)
	switch chosen := slices.Index(d.Chosen, service); {
	case d.Screen(service) != catalog.Passed:
		return Exclusion(d.Match, service)
	case entry < 0:
		return "satisfies no entry of the weights"
	case service.Drained && chosen < 0:
		return "is drained"
	case strategy == route.Weighted && chosen >= 0:
		return fmt.Sprintf("gets weight %d by %s", d.Shares(d.Chosen)[chosen], route.OneLine(d.Options.Weights[entry].Text))
	case strategy == route.Weighted && len(d.Chosen) == 0:
		return "is a candidate, and none has a weight above 0"
	case d.Taken:
		return "is a candidate, and the bridge's name is taken"
	case len(d.Candidates) == 1:
		return "is the only candidate"
	case strategy == route.Unique:
		return "is one of several candidates, and the strategy is unique"
	case strategy == route.RoundRobin && chosen >= 0:
		return "gets an equal share"
	case strategy == route.RoundRobin && d.Bridge != "":
		return "is an ExternalName Service, which cannot share a bridge"
	case strategy == route.RoundRobin, strategy == route.Weighted:
		return fmt.Sprintf("comes after the %d names that a rule holds", route.MaxBackends)
	case chosen >= 0:
		return fmt.Sprintf("wins by strategy %s", strategy)
	case len(d.Chosen) == 0:
		return "is a candidate"
	default:
		return fmt.Sprintf("loses to %s by strategy %s", d.Chosen[0].Name, strategy)
	}
}
