package selector

import (
	"cmp"
	"fmt"
	"slices"
)

// SlotDecision is the decision for one slot that has a selector or a pin.
type SlotDecision struct {
	Slot    *Slot
	Options Options
	// From is the namespace that the candidates are in.
	From string
	// Stored is what the slot names in the stored route, if anything.
	Stored Backends
	// Candidates are sorted by name.
	Candidates []*Service
	// Chosen are the candidates that are to get the traffic. None means no match.
	Chosen []*Service
	// Want is what the slot names after admission.
	Want Backends
	// Why is the cause of the binary's move, if it makes one.
	Why Why
	// Hold says what keeps the slot from a planned move, if anything does.
	Hold Hold
	// Next is the Service that a slot which stays would move to, whether that is ready yet or not.
	Next *Service
	// LookAlike is a candidate that is no successor, if the slot has no strategy to choose.
	LookAlike *Service
	// NoMatch gives the slot, selector, namespace, cause and cure if nothing
	// was chosen, or the pinned Service is of no use.
	NoMatch string
	// Unready says which backend has no ready endpoint, unless the slot takes any.
	Unready string
	// Bridge is the name of the Service through which the slot reaches the
	// chosen ones, if it cannot name them itself.
	Bridge string
	// Taken is whether a foreign Service has that name.
	Taken bool

	kind Kind
	// namespace is From in the catalog, or nil if the route may not look into it.
	namespace *Namespace
	// key is set if the slot takes one Service.
	key     groupKey
	tenancy tenancy
	// keeps is whether the stored name stands in for a missing match.
	keeps bool
	// wasPinned is whether the stored slot has a pin, and wasSpread whether its strategy writes a list.
	wasPinned, wasSpread bool
	// inUse names the Services of From that get the slot's traffic now. For a new
	// slot, those that the request names count.
	inUse []string
	// spreads is whether admission writes a rule's whole list of references, and
	// shrinks whether it cuts the list to one. Otherwise it changes only the first name.
	spreads, shrinks bool
	// spreadAsStored is whether the list is as such a strategy stored it.
	spreadAsStored bool
	// eligible counts what the strategy would pick if a rule had room for all.
	eligible int
	// own is the Service of a canary slot, even while a rescue or a pin has it elsewhere.
	own identity
	// stray is a Service that a new slot names, though it is no candidate.
	stray string
	// passedOver says why a ready candidate was left out of the binary's choice.
	passedOver map[*Service]string
}

// Stale reports whether the slot is to name something else.
func (d SlotDecision) Stale() bool { return !slices.Equal(d.Slot.Backends, d.Want) }

// Waiting reports whether the slot has no match, and has asked to wait for one.
func (d SlotDecision) Waiting() bool {
	return d.NoMatch != "" && d.Options.Wait && !d.Taken && !d.Pinned()
}

// Held reports whether a planned move has to wait.
func (d SlotDecision) Held() bool { return d.Hold.Reason != "" && !d.Pinned() }

// Ambiguous reports whether a look-alike matches too, and no strategy says which is meant.
func (d SlotDecision) Ambiguous() bool { return d.LookAlike != nil && !d.Pinned() }

// Destination returns the Service that a run is to move the slot to, now or later, or nil.
func (d SlotDecision) Destination() *Service {
	switch {
	case d.Pinned() || !d.takesOne():
		return nil
	case d.Why != "":
		return d.Chosen[0]
	default:
		return cmp.Or(d.Hold.Service, d.Next)
	}
}

// Abandons names the Services in use that the slot is to leave for another than a planned move.
func (d SlotDecision) Abandons() []string {
	if d.Why == "" || d.Why.Planned() || d.Bridge != "" {
		return nil
	}
	return filter(d.inUse, func(name string) bool { return findByName(d.Chosen, name) == nil && couldNameService(name) })
}

// DependsOnRivals reports whether a Service that is not chosen can make admission turn down a proposal.
func (d SlotDecision) DependsOnRivals() bool {
	unsettled := d.tenancy.cluster != "" && !d.tenancy.settled
	return (d.Options.Strategy == onlyOne || d.Bridge != "" || unsettled) && !d.Pinned()
}

// Owned returns those of a slot's backends that admission chooses. The rest of a
// rule's references are its author's.
func (d SlotDecision) Owned(backends Backends) Backends {
	if d.spreads {
		return backends
	}
	return backends[:min(1, len(backends))]
}

// takesOne reports whether the slot's selector is to give one Service, and not a list.
func (d *SlotDecision) takesOne() bool {
	return d.Options.Selector != nil && !d.Options.Strategy.spreads()
}

// namesIn returns the names of those backends of a route in namespace own that are in From.
func (d *SlotDecision) namesIn(own string, backends Backends) (names []string) {
	for _, backend := range backends {
		if cmp.Or(backend.Namespace, own) == d.From {
			names = append(names, backend.Name)
		}
	}
	return names
}

func (d *SlotDecision) uses(service *Service) bool { return slices.Contains(d.inUse, service.Name) }

// currentName is that of the first Service in use, or "".
func (d *SlotDecision) currentName() string {
	if len(d.inUse) == 0 {
		return ""
	}
	return d.inUse[0]
}

// current returns the first Service in use if it is a candidate, or else nil.
func (d *SlotDecision) current() *Service { return d.candidate(d.currentName()) }

func (d *SlotDecision) candidate(name string) *Service { return findByName(d.Candidates, name) }

// backends returns the references that lead to the chosen Services.
func (d *SlotDecision) backends(route *Route) Backends {
	if d.Bridge != "" {
		return d.naming(Backend{Name: d.Bridge})
	}
	namespace := ""
	if d.From != route.Namespace {
		namespace = d.From
	}
	if !d.spreads {
		return d.naming(Backend{Name: d.Chosen[0].Name, Namespace: namespace})
	}
	backends := make(Backends, len(d.Chosen))
	for i, service := range d.Chosen {
		backends[i] = Backend{Name: service.Name, Namespace: namespace, Weight: 1}
	}
	if d.Options.Strategy == weighted {
		for i, share := range d.Options.shares(d.Chosen) {
			backends[i].Weight = share
		}
	}
	return backends
}

// subject opens every message about a slot's Services.
func (d *SlotDecision) subject() string {
	return fmt.Sprintf(`%s: selector "%s" in namespace %s`, d.Slot.ID, d.Options.SelectorText(), d.From)
}
