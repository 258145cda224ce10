package reconcile

import (
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
)

// SlotState says what becomes of the traffic of one slot.
type SlotState string

// A slot that is in none of these states has the outcome of its route: skipped,
// invalid, refused, stale, unresolved, waiting, pinned or current.
const (
	// SlotDead names a Service that is missing or lacks the port, and SlotUnready one with no ready endpoint.
	SlotDead    SlotState = "dead"
	SlotUnready SlotState = "unready"
	// SlotOverlap names a working candidate, and will move to another.
	SlotOverlap SlotState = "overlap"
	// SlotFixed has no selector.
	SlotFixed SlotState = "fixed"
	// SlotUnknown depends on something that the user may not read.
	SlotUnknown SlotState = "unknown"
)

// Problem reports whether traffic is lost, or goes where the selector does not point.
func (s SlotState) Problem() bool {
	return s == SlotDead || Outcome(s) == Stale || Outcome(s).Problem()
}

// SlotStatus describes one slot of an inspected route.
type SlotStatus struct {
	Slot     string `json:"slot"`
	Where    string `json:"where"`
	Selector string `json:"selector"`
	Service  string `json:"service"`
	// ReadyEndpoints is nil if that is unknown, or the Service is missing or an external name.
	ReadyEndpoints *int      `json:"readyEndpoints"`
	State          SlotState `json:"state"`
	Reason         string    `json:"reason"`
}

// slotStatuses describes the slots that name Services. The result is the route's.
func (p *plan) slotStatuses(resolver selector.Resolver, result Result) []SlotStatus {
	statuses := []SlotStatus{}
	for i, e := range resolver.Explain(&p.route.Route, p.snapshot.catalog) {
		slot := &p.route.Slots[i]
		if len(slot.Backends) == 0 {
			continue
		}
		s := SlotStatus{Slot: e.Slot, Where: e.Where, Service: e.Stored, ReadyEndpoints: e.ReadyEndpoints, State: SlotFixed}
		health := p.snapshot.catalog.Health(&p.route.Route, slot)
		dead := health.Dead != ""
		if at := slices.IndexFunc(p.decision.Slots, func(d selector.SlotDecision) bool { return d.Slot == slot }); at >= 0 {
			d := &p.decision.Slots[at]
			s.Selector, dead = d.Options.SelectorText(), p.dangles(d) || dead && !d.Waiting()
			s.State, s.Reason = p.slotState(d)
		} else if slices.Contains(p.unselected, slot) {
			s.Reason = p.whyUnselected
		}
		if slices.Contains([]Outcome{Skipped, Invalid, Refused}, result.Outcome) {
			s.State, s.Reason = SlotState(result.Outcome), result.Reason
		}
		s.Reason = strings.TrimPrefix(s.Reason, s.Slot+": ")
		// Behind a bridge, only the count tells.
		if health.Unready == "" && s.ReadyEndpoints != nil && *s.ReadyEndpoints == 0 {
			health.Unready = "no Service behind it has a ready endpoint"
		}
		switch {
		case dead:
			s.State, s.Reason = SlotDead, joinReasons(health.Dead, s.Reason)
		case health.Unready != "" && s.State != SlotState(Invalid) && s.State != SlotState(Refused):
			if s.State != SlotUnready {
				s.State, s.Reason = SlotUnready, joinReasons(health.Unready, s.Reason)
			}
		}
		statuses = append(statuses, s)
	}
	return statuses
}

func joinReasons(first, second string) string { return strings.Trim(first+"; "+second, "; ") }

func (p *plan) slotState(d *selector.SlotDecision) (SlotState, string) {
	notCandidate := func(b selector.Backend) bool {
		return !slices.Contains(d.Candidates, p.snapshot.catalog.Named(p.route.Namespace, b))
	}
	switch {
	case d.Stale() && !d.Pinned() && !slices.ContainsFunc(d.Owned(d.Slot.Backends), notCandidate):
		return SlotOverlap, "the next run moves it to " + d.Want.String()
	case d.Stale():
		return SlotState(Stale), "the next run moves it to " + d.Want.String()
	case d.Bridge != "" && d.NoMatch == "" && p.needsBridgeWrites():
		return SlotState(Stale), "the next run changes the route's bridges: " + strings.Join(p.bridges.Changes, ", ")
	case d.Ambiguous():
		return SlotState(Current), "several Services match, and it has no strategy"
	}
	outcome, reason := p.slotOutcome(d)
	return SlotState(outcome), reason
}

// unknownSlots describes a route whose Services cannot be read.
func unknownSlots(resolver selector.Resolver, route *selector.Route, cause error) []SlotStatus {
	statuses := []SlotStatus{}
	for _, e := range resolver.Explain(route, nil) {
		if e.Stored != "" {
			statuses = append(statuses, SlotStatus{Slot: e.Slot, Where: e.Where, Service: e.Stored, State: SlotUnknown, Reason: cause.Error()})
		}
	}
	return statuses
}
