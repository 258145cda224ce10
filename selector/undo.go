package selector

import (
	"errors"
	"fmt"
	"strings"
)

// Undo returns the annotations that pin each slot of the route's last move to the Service
// that it left, and says why any slot cannot go back. It fails if none can.
func (r Resolver) Undo(route *Route, decision Decision, catalog Catalog) (pins map[string]string, obstacles []string, err error) {
	if decision.Invalid != nil {
		return nil, nil, decision.Invalid
	}
	moves := route.History(decision)
	if len(moves) == 0 {
		return nil, nil, errors.New("it has no recorded move")
	}
	pins = map[string]string{}
	for _, change := range moves[0].Changes {
		var stuck []string
		cause := ""
		for _, slotID := range change.Slots {
			if obstacle := undoObstacle(route, decision.For(slotID), change, catalog); obstacle != "" {
				stuck = append(stuck, slotID)
				cause = obstacle
			} else {
				pins[r.PinKey(slotID)] = change.From
			}
		}
		if len(stuck) > 0 {
			obstacles = append(obstacles, fmt.Sprintf("%s cannot go back to %s: %s", strings.Join(stuck, ","), change.From, cause))
		}
	}
	if len(pins) == 0 {
		return nil, nil, errors.New(strings.Join(obstacles, "; "))
	}
	return pins, obstacles, nil
}

// undoObstacle is empty if a pin takes the slot back. The decision is nil for a slot that is no longer governed.
func undoObstacle(route *Route, d *SlotDecision, change Change, catalog Catalog) string {
	const cure = ": choose a Service with pin --to"
	switch {
	// The slots may have been renumbered since.
	case d == nil || !d.isOn(change.To):
		return "the route has changed since that move" + cure
	case strings.Contains(change.From, ","):
		return "a pin names one Service" + cure
	case d.From != route.Namespace:
		return "a pin cannot lead into another namespace" + cure
	}
	if fault := pinFault(d.Slot, route.Namespace, change.From, catalog); fault != "" {
		return "that Service " + fault + cure
	}
	return ""
}

// isOn reports whether the slot names these Services, or reaches this one through its bridge.
func (d *SlotDecision) isOn(names string) bool {
	behindBridge := d.Bridge != "" && !d.Pinned() && d.currentName() == names
	return behindBridge || d.Owned(d.Slot.Backends).names() == names
}
