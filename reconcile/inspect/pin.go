package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// pinManager owns pins. No apply from Git removes a field of another manager,
// and Flux spares all but kubectl's.
const pinManager = config.Program + "-pin"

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

// Pin pins a slot of an inspected route, or for "" all that have a selector, to a
// Service, or for "" to the one that each names.
func (i *Inspector) Pin(ctx context.Context, found Inspection, slotID, service string) ([]PinChange, error) {
	pins, err := pinsFor(found, slotID, service)
	if err != nil {
		return nil, err
	}
	return i.setPins(ctx, found, pins)
}

// pinsFor returns the annotations of a pin. Their keys carry the slots' numbers, so a path
// that is added later is not pinned, and one that moves is refused.
func pinsFor(found Inspection, slotID, service string) (map[string]string, error) {
	r := found.Route
	if !r.Annotated() {
		return nil, fmt.Errorf("it has no %s annotation, so its backends stay as they are written", r.Config.Key("match-labels"))
	}
	slots, invalid := r.Governed(r)
	if invalid != nil {
		return nil, invalid
	}
	pins := map[string]string{}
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
		pins[r.Config.PinKey(g.Slot.ID)] = name
	}
	switch {
	case len(ids) == 0:
		return nil, errors.New("no slot has a selector")
	case slotID != "" && !slices.Contains(ids, slotID):
		return nil, fmt.Errorf("%q is not a slot with a selector: choose one of %s", slotID, strings.Join(ids, ", "))
	}
	return pins, nil
}

// Undo pins each slot of an inspected route's last move to the Service that it left. It
// says why any of them cannot go back, and fails if none can.
func (i *Inspector) Undo(ctx context.Context, found Inspection) (changes []PinChange, obstacles []string, err error) {
	pins, obstacles, err := undoPins(found)
	if err != nil {
		return nil, nil, err
	}
	changes, err = i.setPins(ctx, found, pins)
	return changes, obstacles, err
}

var errNoPolicy = errors.New("the Kyverno policy is not in force here, so nothing was pinned: run ingress-reconciler doctor")

// setPins leaves no pin that no policy has carried out, since that would move the route by surprise later.
func (i *Inspector) setPins(ctx context.Context, found Inspection, pins map[string]string) ([]PinChange, error) {
	first := slices.IndexFunc(found.Route.Slots, func(slot route.Slot) bool { return pins[i.scope.PinKey(slot.ID)] != "" })
	trial, err := kube.PolicyTrial(found.Route, &found.Route.Slots[first], pins)
	if err != nil {
		return nil, err
	}
	reply, err := i.write(ctx, found.Route.Kind, trial)
	if err != nil {
		return nil, err
	}
	if tried := i.scope.FromObject(reply); tried.Names(kube.MadeUpName) {
		return nil, errNoPolicy
	}

	wanted := map[string]*string{}
	earlier := map[string]*string{}
	for key, name := range pins {
		wanted[key] = &name
		earlier[key] = nil
		if value, had := found.Object.GetAnnotations()[key]; had {
			earlier[key] = &value
		}
	}
	changes, err := i.changePins(ctx, found, wanted)
	if !errors.Is(err, errNoPolicy) {
		return changes, err
	}
	// Kyverno has gone away since the trial.
	if _, err := i.annotate(ctx, found.Route, "", pinManager, earlier); err != nil {
		return nil, fmt.Errorf("no policy carried out the pin, and it could not be removed, so run unpin: %w", err)
	}
	return nil, errNoPolicy
}

// Unpin removes the pin of a slot of an inspected route, or for "" all its pins.
func (i *Inspector) Unpin(ctx context.Context, found Inspection, slotID string) ([]PinChange, error) {
	keys := found.Route.PinKeys(slotID)
	if slotID != "" {
		plain := i.scope.PinKey("")
		if found.Object.GetAnnotations()[plain] != "" {
			return nil, fmt.Errorf("%s pins every slot: leave out --slot", plain)
		}
		exists := slices.ContainsFunc(found.Route.Slots, func(s route.Slot) bool { return s.ID == slotID })
		if !exists && len(keys) == 0 {
			return nil, fmt.Errorf("%q is not one of its slots: status -o wide shows them", slotID)
		}
	}
	if len(keys) == 0 {
		return []PinChange{}, nil
	}
	annotations := map[string]*string{}
	for _, key := range keys {
		annotations[key] = nil
	}
	return i.changePins(ctx, found, annotations)
}

// changePins believes only the reply.
func (i *Inspector) changePins(ctx context.Context, found Inspection, annotations map[string]*string) ([]PinChange, error) {
	// A move that is not yet in the record would be hidden by this one.
	i.recordNoticed(ctx, found.Object, found.Catalog)
	reply, err := i.annotateSameSpec(ctx, found, annotations)
	if err != nil {
		return nil, err
	}
	after := new(i.scope.FromObject(reply))
	changes, err := i.comparePins(found, after, annotations)
	if err != nil {
		return nil, err
	}
	i.recordNoticed(ctx, reply, found.Catalog)
	return changes, nil
}

// comparePins fails if a pin among the written annotations was not carried out.
func (i *Inspector) comparePins(found Inspection, after *route.Route, written map[string]*string) ([]PinChange, error) {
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
		wasSet := written[i.scope.PinKey(slot.ID)] != nil
		if wasSet && slot.Backends[0].Name != change.Pin {
			return nil, errNoPolicy
		}
		if change.From != change.To || change.Pin != pinOf(decisionBefore, slot.ID) {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// maxPinAttempts bounds the writes of a pin that meet a conflict.
const maxPinAttempts = 3

// annotateSameSpec applies only to the spec that was inspected, in which the slots have the
// numbers that the annotations carry. A write that left the spec alone, such as a run's, is no obstacle.
func (i *Inspector) annotateSameSpec(ctx context.Context, found Inspection, annotations map[string]*string) (metav1.Object, error) {
	route := found.Route
	latest := found.Object
	for range maxPinAttempts {
		reply, err := i.annotate(ctx, route, latest.GetResourceVersion(), pinManager, annotations)
		if !apierrors.IsConflict(err) {
			return reply, err
		}
		latest, err = i.Get(ctx, route.Kind, route.Namespace, route.Name)
		if err != nil {
			return nil, err
		}
		if !sameSpec(latest, found.Object) {
			break
		}
	}
	return nil, errChanged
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
