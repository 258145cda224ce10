package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// undoPins returns the annotations that pin each slot of the route's last move to the Service
// that it left, and says why any slot cannot go back. It fails if none can.
func undoPins(found Inspection) (pins map[string]string, obstacles []string, err error) {
	if found.Decision.Invalid != nil {
		return nil, nil, found.Decision.Invalid
	}
	moves := found.Moves
	if len(moves) == 0 {
		return nil, nil, errors.New("it has no recorded move")
	}
	pins = map[string]string{}
	for _, change := range moves[0].Changes {
		var stuck []string
		cause := ""
		for _, slotID := range change.Slots {
			if obstacle := undoObstacle(found, slotID, change); obstacle != "" {
				stuck = append(stuck, slotID)
				cause = obstacle
			} else {
				pins[found.Route.Config.PinKey(slotID)] = change.From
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
func undoObstacle(found Inspection, slotID string, change record.Change) string {
	const cure = ": choose a Service with pin --to"
	d := found.Decision.For(slotID)
	switch {
	case d == nil, !isOn(d, change.To), mayBeRenumbered(found.Decision, d, change):
		return "the route has changed since that move" + cure
	case strings.Contains(change.From, ","):
		return "a pin names one Service" + cure
	case d.From != found.Route.Namespace:
		return "a pin cannot lead into another namespace" + cure
	}
	if fault := selector.PinFault(found.Catalog.Service(d.From, change.From), d.Slot.Port); fault != "" {
		return "that Service " + fault + cure
	}
	return ""
}

// mayBeRenumbered reports whether a slot like this one is on the new Service without having moved there. It has
// been added since, so the numbers in the history may now be those of other paths.
func mayBeRenumbered(decision selector.Decision, d *selector.Choice, change record.Change) bool {
	movesSingleSlots := change.Why == record.ByPin || change.Why == record.ByUnpin
	return !movesSingleSlots && slices.ContainsFunc(decision.Slots, func(other selector.Choice) bool {
		isAlike := other.Group == d.Group && other.Options.SelectorText() == d.Options.SelectorText() && other.Options.Pin == d.Options.Pin
		return isAlike && isOn(&other, change.To) && !slices.Contains(change.Slots, other.Slot.ID)
	})
}

// isOn reports whether the slot names these Services, or reaches this one through its bridge.
func isOn(d *selector.Choice, names string) bool {
	behindBridge := d.Bridge != "" && !d.Pinned() && d.Current() == names
	return behindBridge || d.Owned(d.Slot.Backends).Served() == names
}
