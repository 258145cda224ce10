package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// PinChange is what pinning or unpinning did to one slot.
type PinChange struct {
	Slot string `json:"slot"`
	// From and To are what the slot named before and after.
	From string `json:"from"`
	To   string `json:"to"`
	// Pin is empty for a slot that is no longer pinned.
	Pin string `json:"pin"`
	// Next is the Service that a run is to move an unpinned slot to, if there is one.
	Next string `json:"next,omitempty"`
	// Warning says so if the slot now leads to a Service that cannot answer.
	Warning string `json:"warning,omitempty"`
}

var errNoPolicy = errors.New("no Kyverno policy that knows these pins is in force here, so nothing was pinned: " +
	"run ingress-reconciler doctor")

// unconfirmed ends the pins that a command sends. Only a policy that knows them takes it away,
// which nothing else shows for a slot that is pinned where it is.
const unconfirmed = "\n?"

// Pin pins a slot of an inspected route, or for "" all that have a selector, to a
// Service, or for "" to the one that each names.
func (i *Inspector) Pin(ctx context.Context, found Inspection, slotID, service string) ([]PinChange, error) {
	return i.addPins(ctx, found, func(latest Inspection) (route.Pins, error) {
		if !sameSlot(found.Route, latest.Route, slotID) {
			return nil, errChanged
		}
		return pinsFor(latest, slotID, service)
	})
}

// Undo pins each slot of an inspected route's last move to the Service that it left. It
// says why any of them cannot go back, and fails if none can.
func (i *Inspector) Undo(ctx context.Context, found Inspection) (changes []PinChange, obstacles []string, err error) {
	pins, obstacles, err := undoPins(found)
	if err != nil {
		return nil, nil, err
	}
	changes, err = i.addPins(ctx, found, func(latest Inspection) (route.Pins, error) {
		// A later move is not the one that the user has seen.
		if !sameSpec(found.Object, latest.Object) {
			return nil, errChanged
		}
		return pins, nil
	})
	return changes, obstacles, err
}

// Unpin removes the pin of a slot of an inspected route, or for "" all its pins, whether a command or a user wrote them.
func (i *Inspector) Unpin(ctx context.Context, found Inspection, slotID string) ([]PinChange, error) {
	isNamed := func(pin route.Pin) bool { return slotID == "" || pin.Slot == slotID }
	hasPin := slices.ContainsFunc(found.Route.Pins, isNamed) || len(found.Route.PinKeys(slotID)) > 0
	exists := slices.ContainsFunc(found.Route.Slots, func(s route.Slot) bool { return s.ID == slotID })
	switch plain := i.scope.PinKey(""); {
	case slotID != "" && found.Object.GetAnnotations()[plain] != "":
		return nil, fmt.Errorf("%s pins every slot: leave out --slot", plain)
	case slotID != "" && !exists && !hasPin:
		return nil, fmt.Errorf("%q is not one of its slots: status -o wide shows them", slotID)
	case !hasPin:
		return []PinChange{}, nil
	}
	_ = i.findCover(ctx, found.Route) // A pin that no policy carries out can still be removed.
	return i.changePins(ctx, found, func(latest Inspection) (map[string]*string, error) {
		if !sameSlot(found.Route, latest.Route, slotID) {
			return nil, errChanged
		}
		annotations := i.pinAnnotation(slices.DeleteFunc(slices.Clone(latest.Route.Pins), isNamed))
		for _, key := range latest.Route.PinKeys(slotID) {
			annotations[key] = nil
		}
		return annotations, nil
	})
}

// sameSlot reports whether a slot's number, unless that is "", stands for the same host and path in both versions of a route.
func sameSlot(a, b *route.Route, slotID string) bool {
	where := func(r *route.Route) string {
		if at := slices.IndexFunc(r.Slots, func(s route.Slot) bool { return s.ID == slotID }); at >= 0 {
			return r.Where(&r.Slots[at])
		}
		return ""
	}
	return where(a) == where(b)
}

// pinsFor returns the pins of Pin. Without a slot they belong to the groups, except that of a canary which stays where it is.
func pinsFor(found Inspection, slotID, service string) (route.Pins, error) {
	r := found.Route
	if !r.Annotated() {
		return nil, fmt.Errorf("it has no %s annotation, so its backends stay as they are written", r.Config.Key("match-labels"))
	}
	slots, invalid := r.Governed(r)
	if invalid != nil {
		return nil, invalid
	}
	var pins route.Pins
	ids := []string{}
	for _, g := range slots {
		name := service
		ids = append(ids, g.Slot.ID)
		if slotID != "" && slotID != g.Slot.ID {
			continue
		}
		if name == "" {
			stored := g.Owned(g.Slot.Backends)
			usesBridge := g.Bridge != "" && !g.Pinned()
			namesOneLocalService := len(stored) == 1 && stored[0].Namespace == "" && !usesBridge
			if !namesOneLocalService {
				return nil, fmt.Errorf("%s has a bridge, several backends or one in another namespace: name a Service with --to", g.Slot.ID)
			}
			name = stored[0].Name
		}
		if fault := selector.PinFault(found.Catalog.Service(r.Namespace, name), g.Slot.Port); fault != "" {
			return nil, fmt.Errorf("%s: Service %s %s: name another with --to", g.Slot.ID, name, fault)
		}
		staysApart := service == "" && isApart(found, &g)
		pins = append(pins, g.NewPin(name, slotID == "" && !staysApart))
	}
	switch {
	case len(ids) == 0:
		return nil, errors.New("no slot has a selector")
	case slotID != "" && !slices.Contains(ids, slotID):
		return nil, fmt.Errorf("%q is not a slot with a selector: choose one of %s", slotID, strings.Join(ids, ", "))
	}
	return pins, nil
}

// isApart reports whether a slot is on a Service of its own: as a canary, or by a pin of that slot alone.
func isApart(found Inspection, g *route.Governed) bool {
	choice := found.Decision.For(g.Slot.ID)
	return (choice != nil && choice.Canary) || (g.CommandPin.Service != "" && g.CommandPin.Group == "")
}

func (i *Inspector) pinAnnotation(pins route.Pins) map[string]*string {
	if len(pins) == 0 {
		return map[string]*string{i.scope.PinsKey(): nil}
	}
	return map[string]*string{i.scope.PinsKey(): new(pins.String())}
}

// addPins leaves no pin that nothing has carried out, since that would move the route by surprise later.
func (i *Inspector) addPins(ctx context.Context, found Inspection, added func(Inspection) (route.Pins, error)) ([]PinChange, error) {
	if _, err := added(found); err != nil {
		return nil, err
	}
	if i.scope.Flavor == route.Classic {
		return nil, errors.New("the classic policies have no pins: use drain, or move to the cel policies")
	}
	if !i.findCover(ctx, found.Route) {
		return nil, errNoPolicy
	}
	earlier := found.Route.Pins
	changes, err := i.changePins(ctx, found, func(latest Inspection) (map[string]*string, error) {
		pins, err := added(latest)
		earlier = latest.Route.Pins
		kept := slices.DeleteFunc(slices.Clone(earlier), func(pin route.Pin) bool { return pins.Of(pin.Slot).Service != "" })
		return map[string]*string{i.scope.PinsKey(): new(append(kept, pins...).String() + unconfirmed)}, err
	})
	if !errors.Is(err, errNoPolicy) || i.dryRun {
		return changes, err
	}
	takeBack := func(Inspection) (map[string]*string, error) { return i.pinAnnotation(earlier), nil }
	if _, _, err := i.annotateLatest(ctx, found, route.PinManager, takeBack); err != nil {
		return nil, fmt.Errorf("no policy carried out the pin, and it could not be removed, so run unpin: %w", err)
	}
	return nil, errNoPolicy
}

// changePins believes only the reply.
func (i *Inspector) changePins(
	ctx context.Context, found Inspection, edit func(Inspection) (map[string]*string, error),
) ([]PinChange, error) {
	found, reply, err := i.annotateLatest(ctx, found, route.PinManager, edit)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(reply.GetAnnotations()[i.scope.PinsKey()], unconfirmed) {
		return nil, errNoPolicy
	}
	changes, err := comparePins(found, new(i.scope.FromObject(reply)))
	if err == nil && !i.kyverno.IsDown(found.Route) {
		i.recordNoticed(ctx, reply, found.Catalog)
	}
	return changes, err
}

// comparePins fails if a new pin was not carried out.
func comparePins(found Inspection, after *route.Route) ([]PinChange, error) {
	seen := selector.Observation{Now: time.Now()}
	decisionBefore := selector.Decide(found.Route, found.Catalog, seen)
	decisionAfter := selector.Decide(after, found.Catalog, seen)
	changes := []PinChange{}
	for position := range min(len(after.Slots), len(found.Route.Slots)) {
		slot := &after.Slots[position]
		change := PinChange{
			Slot: slot.ID,
			From: found.Route.Slots[position].Backends.String(),
			To:   slot.Backends.String(),
			Pin:  pinOf(decisionAfter, slot.ID),
		}
		if found.Unknown == nil {
			change.Warning = selector.HealthOf(found.Catalog, after, slot, nil).Reason
			change.Next = destinationOf(decisionAfter, slot.ID)
		}
		pinChanged := change.Pin != pinOf(decisionBefore, slot.ID)
		if pinChanged && change.Pin != "" && slot.Backends[0].Name != change.Pin {
			return nil, errNoPolicy
		}
		if change.From != change.To || pinChanged {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func pinOf(decision selector.Decision, slotID string) string {
	if d := decision.For(slotID); d != nil {
		return d.Options.Pin
	}
	return ""
}

func destinationOf(decision selector.Decision, slotID string) string {
	if d := decision.For(slotID); d != nil && d.Destination() != nil {
		return d.Destination().Name
	}
	return ""
}
