package inspect

import (
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// SlotState says what becomes of the traffic of one slot.
type SlotState string

const (
	// SlotDead names a Service that is missing or lacks the port.
	SlotDead SlotState = "dead"
	// SlotUnready names one with no ready endpoint.
	SlotUnready SlotState = "unready"
	// SlotOverlap names a working candidate, and will move to another.
	SlotOverlap SlotState = "overlap"
	// SlotFixed has no selector.
	SlotFixed SlotState = "fixed"
	// SlotUnknown depends on something that the user may not read.
	SlotUnknown SlotState = "unknown"
)

// Any other state is an outcome of the slot or its route. These are the ones that the code refers to.
const (
	SlotSkipped = SlotState(report.Skipped)
	SlotInvalid = SlotState(report.Invalid)
	SlotRefused = SlotState(report.Refused)
	SlotStale   = SlotState(report.Stale)
	SlotWaiting = SlotState(report.Waiting)
)

// Problem reports whether traffic is lost, or goes where the selector does not point.
func (s SlotState) Problem() bool {
	return s == SlotDead || s == SlotStale || report.Outcome(s).Problem()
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
func slotStatuses(p *plan.Plan, result report.Result) []SlotStatus {
	statuses := []SlotStatus{}
	for i := range p.Route.Slots {
		slot := &p.Route.Slots[i]
		if len(slot.Backends) > 0 || slices.Contains(p.Unselected, slot) {
			statuses = append(statuses, slotStatus(p, slot, result))
		}
	}
	return statuses
}

func slotStatus(p *plan.Plan, slot *route.Slot, result report.Result) SlotStatus {
	route := &p.Route.Route
	d := p.Decision.For(slot.ID)
	status := SlotStatus{
		Slot:           slot.ID,
		Where:          route.Where(slot),
		Service:        slot.Backends.String(),
		ReadyEndpoints: selector.ReadyEndpoints(p.Snapshot.Catalog, route, slot, d),
		State:          SlotFixed,
	}
	if d != nil {
		status.Selector = d.Options.SelectorText()
		status.State, status.Reason = decidedState(p, d)
	}
	if slices.Contains(p.Unselected, slot) {
		status.Reason = p.WhyUnselected
	}
	if holdsForEverySlot(result.Outcome) {
		status.State = SlotState(result.Outcome)
		status.Reason = result.Reason
	}
	status.Reason = strings.TrimPrefix(status.Reason, slot.ID+": ")
	return status.withHealth(selector.HealthOf(p.Snapshot.Catalog, route, slot, d))
}

func holdsForEverySlot(outcome report.Outcome) bool {
	return outcome == report.Skipped || outcome == report.Invalid || outcome == report.Refused
}

// withHealth puts what happens to the traffic before what the selector would choose.
func (s SlotStatus) withHealth(health selector.Health) SlotStatus {
	saysMore := s.State == SlotInvalid || s.State == SlotRefused || s.State == SlotUnready
	switch {
	case health.Dead():
		s.State = SlotDead
	case health.Condition == selector.Unready && !saysMore:
		s.State = SlotUnready
	default:
		return s
	}
	if s.Reason != health.Reason {
		s.Reason = strings.Trim(health.Reason+"; "+s.Reason, "; ")
	}
	return s
}

func decidedState(p *plan.Plan, d *selector.Choice) (SlotState, string) {
	notCandidate := func(b route.Backend) bool {
		return !slices.Contains(d.Candidates, p.Snapshot.Catalog.Named(p.Route.Namespace, b))
	}
	switch {
	case d.Stale() && !d.Pinned() && !slices.ContainsFunc(d.Owned(d.Slot.Backends), notCandidate):
		return SlotOverlap, "the next run moves it to " + d.Want.String()
	case d.Stale():
		return SlotStale, "the next run moves it to " + d.Want.String()
	case d.Bridge != "" && d.NoMatch == "" && p.NeedsBridgeWrites():
		return SlotStale, "the next run changes the route's bridges: " + strings.Join(p.Bridges.Changes, ", ")
	}
	outcome, reason := p.SlotOutcome(d)
	return SlotState(outcome), reason
}

// unknownSlots describes a route whose Services cannot be read.
func unknownSlots(route *route.Route, cause error) []SlotStatus {
	statuses := []SlotStatus{}
	for i := range route.Slots {
		slot := &route.Slots[i]
		if len(slot.Backends) == 0 {
			continue
		}
		statuses = append(statuses, SlotStatus{
			Slot:    slot.ID,
			Where:   route.Where(slot),
			Service: slot.Backends.String(),
			State:   SlotUnknown,
			Reason:  cause.Error(),
		})
	}
	return statuses
}
