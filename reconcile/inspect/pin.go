package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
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
	// Warning says so if the slot now leads to a Service that cannot answer.
	Warning string `json:"warning,omitempty"`
}

// Pin pins a slot of an inspected route, or for "" all that have a selector, to a
// Service, or for "" to the one that each names.
func (i *Inspector) Pin(ctx context.Context, found Inspection, slotID, service string) ([]PinChange, error) {
	pins, err := i.scope.Pins(found.Route, found.Catalog, slotID, service)
	if err != nil {
		return nil, err
	}
	annotations := map[string]*string{}
	for key, name := range pins {
		annotations[key] = &name
	}
	return i.changePins(ctx, found, annotations)
}

// Unpin removes the pin of a slot of an inspected route, or for "" all its pins.
func (i *Inspector) Unpin(ctx context.Context, found Inspection, slotID string) ([]PinChange, error) {
	keys := i.scope.PinKeys(found.Route, slotID)
	if slotID != "" {
		plain := i.scope.Prefix + "/backend-match-pin"
		if found.Object.GetAnnotations()[plain] != "" {
			return nil, fmt.Errorf("%s pins every slot: leave out --slot", plain)
		}
		exists := slices.ContainsFunc(found.Route.Slots, func(s selector.Slot) bool { return s.ID == slotID })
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
	after, err := i.annotate(ctx, found, annotations)
	if err != nil {
		return nil, err
	}
	pinsBefore := i.pinsBySlot(found.Route, found.Catalog)
	pinsAfter := i.pinsBySlot(after, found.Catalog)
	changes := []PinChange{}
	for position := range min(len(after.Slots), len(found.Route.Slots)) {
		slot := &after.Slots[position]
		change := PinChange{
			Slot:    slot.ID,
			From:    found.Route.Slots[position].Backends.String(),
			To:      slot.Backends.String(),
			Pin:     pinsAfter[slot.ID],
			Warning: found.Catalog.Health(after, slot, nil).Reason,
		}
		if change.Pin != "" && slot.Backends[0].Name != change.Pin {
			const cause = "the Kyverno policy is not in force here, so run ingress-reconciler doctor"
			return nil, fmt.Errorf("the pin was accepted, but %s still names %s: %s", slot.ID, change.To, cause)
		}
		if change.From != change.To || change.Pin != pinsBefore[slot.ID] {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// annotate sets annotations, removes those that are nil, and returns the route as
// admission left it. It applies only to the version that was inspected, in which
// the slots have the numbers that the annotations carry.
func (i *Inspector) annotate(ctx context.Context, found Inspection, annotations map[string]*string) (*selector.Route, error) {
	type metadata struct {
		Annotations     map[string]*string `json:"annotations"`
		ResourceVersion string             `json:"resourceVersion"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {annotations, found.Object.GetResourceVersion()}})
	if err != nil {
		return nil, err
	}
	change := kube.Change{Method: http.MethodPatch, Ref: kube.RefOf(found.Route), Body: patch, FieldManager: pinManager}
	reply := found.Route.Kind.New()
	if err := i.client.Write(ctx, change, reply); err != nil {
		return nil, err
	}
	return new(i.scope.FromObject(reply)), nil
}

func (i *Inspector) pinsBySlot(route *selector.Route, catalog selector.Catalog) map[string]string {
	pins := map[string]string{}
	for _, d := range i.scope.Decide(route, catalog, selector.Observation{}).Slots {
		pins[d.Slot.ID] = d.Options.Pin
	}
	return pins
}
