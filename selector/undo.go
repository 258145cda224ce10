package selector

import (
	"errors"
	"fmt"
	"slices"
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
			if obstacle := undoObstacle(route, decision, slotID, change, catalog); obstacle != "" {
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

// undoObstacle is empty if a pin takes the slot back.
func undoObstacle(route *Route, decision Decision, slotID string, change Change, catalog Catalog) string {
	const cure = ": choose a Service with pin --to"
	d := decision.For(slotID)
	switch {
	case d == nil, !d.isOn(change.To), mayBeRenumbered(decision, d, change):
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

// mayBeRenumbered reports whether a slot like this one is on the new Service without having moved there. It has
// been added since, so the numbers in the history may now be those of other paths.
func mayBeRenumbered(decision Decision, d *SlotDecision, change Change) bool {
	movesSingleSlots := change.Why == ByPin || change.Why == ByUnpin
	return !movesSingleSlots && slices.ContainsFunc(decision.Slots, func(other SlotDecision) bool {
		isAlike := other.Options.settings == d.Options.settings && other.Slot.Port == d.Slot.Port
		return isAlike && other.isOn(change.To) && !slices.Contains(change.Slots, other.Slot.ID)
	})
}

// isOn reports whether the slot names these Services, or reaches this one through its bridge.
func (d *SlotDecision) isOn(names string) bool {
	behindBridge := d.Bridge != "" && !d.Pinned() && d.currentName() == names
	return behindBridge || d.Owned(d.Slot.Backends).served() == names
}
