package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// undoPins returns the pins that take each slot of the route's last move to the Service
// that it left, and says why any slot cannot go back. It fails if none can.
func undoPins(found Inspection) (pins route.Pins, obstacles []string, err error) {
	if found.Decision.Invalid != nil {
		return nil, nil, found.Decision.Invalid
	}
	moves := found.Moves
	if len(moves) == 0 {
		return nil, nil, errors.New("it has no recorded move")
	}
	for _, change := range moves[0].Changes {
		var stuck []string
		cause := ""
		for _, slotID := range change.Slots {
			if obstacle := undoObstacle(found, slotID, change); obstacle != "" {
				stuck = append(stuck, slotID)
				cause = obstacle
			} else {
				choice := found.Decision.For(slotID)
				pins = append(pins, choice.NewPin(change.From, movedWithGroup(found, choice, change)))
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

// movedWithGroup reports whether a change took along every slot of a slot's group, canaries aside.
func movedWithGroup(found Inspection, slot *selector.Choice, change record.Change) bool {
	return !slices.ContainsFunc(found.Decision.Slots, func(other selector.Choice) bool {
		return other.Group == slot.Group && !other.Canary && !slices.Contains(change.Slots, other.Slot.ID)
	})
}

// undoObstacle is empty if a pin takes the slot back.
func undoObstacle(found Inspection, slotID string, change record.Change) string {
	const cure = ": choose a Service with pin --to"
	d := found.Decision.For(slotID)
	switch {
	case d == nil, !isOn(d, change.To), mayBeRenumbered(found.Decision, d, change), pinMayBeRenumbered(found, d, change):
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

// pinMayBeRenumbered is mayBeRenumbered for a pin, which can put slots of any group on one Service. Its signs are a slot
// that has joined a pinned group, and one whose selector matches what another slot has left, and not what it has left itself.
func pinMayBeRenumbered(found Inspection, d *selector.Choice, change record.Change) bool {
	if change.Why != record.ByPin {
		return false
	}
	hasJoined := func(other selector.Choice) bool {
		_, _, hasMoved := record.LastChange(found.Moves[:1], other.Slot.ID)
		return other.CommandPin.Group != "" && other.CommandPin.Service == change.To && !hasMoved
	}
	fitsSlot := func(c record.Change) bool { return c.To == change.To && d.Candidate(c.From) != nil }
	fitsAnotherChange := !fitsSlot(change) && slices.ContainsFunc(found.Moves[0].Changes, fitsSlot)
	return fitsAnotherChange || slices.ContainsFunc(found.Decision.Slots, hasJoined)
}

// isOn reports whether the slot names these Services, or reaches this one through its bridge.
func isOn(d *selector.Choice, names string) bool {
	behindBridge := d.Bridge != "" && !d.Pinned() && d.Current() == names
	return behindBridge || d.Owned(d.Slot.Backends).Served() == names
}
