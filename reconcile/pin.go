package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// pinManager owns pins. No apply from Git removes a field of another manager,
// and Flux spares all but kubectl's.
const pinManager = kube.FieldManager + "-pin"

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
func (r *Reconciler) Pin(ctx context.Context, found Inspection, slotID, service string) ([]PinChange, error) {
	pins, err := r.options.Pins(found.Route, found.Catalog, slotID, service)
	if err != nil {
		return nil, err
	}
	annotations := map[string]*string{}
	for key, name := range pins {
		annotations[key] = &name
	}
	return r.annotate(ctx, found, annotations)
}

// Unpin removes the pin of a slot of an inspected route, or for "" all its pins.
func (r *Reconciler) Unpin(ctx context.Context, found Inspection, slotID string) ([]PinChange, error) {
	if plain := r.options.Prefix + "/backend-match-pin"; slotID != "" && found.Object.GetAnnotations()[plain] != "" {
		return nil, fmt.Errorf("%s pins every slot: leave out --slot", plain)
	}
	if slotID != "" && !slices.ContainsFunc(found.Route.Slots, func(s selector.Slot) bool { return s.ID == slotID }) && len(r.options.PinKeys(found.Route, slotID)) == 0 {
		return nil, fmt.Errorf("%q is not one of its slots: status -o wide shows them", slotID)
	}
	annotations := map[string]*string{}
	for _, key := range r.options.PinKeys(found.Route, slotID) {
		annotations[key] = nil
	}
	if len(annotations) == 0 {
		return []PinChange{}, nil
	}
	return r.annotate(ctx, found, annotations)
}

// annotate applies only to the version that was inspected, in which the slots have
// the numbers that the annotations carry. It believes only the reply.
func (r *Reconciler) annotate(ctx context.Context, found Inspection, annotations map[string]*string) ([]PinChange, error) {
	type metadata struct {
		Annotations     map[string]*string `json:"annotations"`
		ResourceVersion string             `json:"resourceVersion"`
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": {annotations, found.Object.GetResourceVersion()}})
	if err != nil {
		return nil, err
	}
	reply := found.Route.Kind.New()
	if err := r.client.Write(ctx, kube.Change{Method: http.MethodPatch, Ref: kube.RefOf(found.Route), Body: patch, FieldManager: pinManager}, reply); err != nil {
		return nil, err
	}
	after := r.options.FromObject(reply)
	pinsBefore, pinsAfter := r.pinsBySlot(found.Route, found.Catalog), r.pinsBySlot(&after, found.Catalog)
	changes := []PinChange{}
	for i, slot := range after.Slots[:min(len(after.Slots), len(found.Route.Slots))] {
		change := PinChange{Slot: slot.ID, From: found.Route.Slots[i].Backends.String(), To: slot.Backends.String(), Pin: pinsAfter[slot.ID]}
		if change.Pin != "" && slot.Backends[0].Name != change.Pin {
			return nil, fmt.Errorf("the pin was accepted, but %s still names %s: the Kyverno policy is not in force here, so run ingress-reconciler doctor", slot.ID, change.To)
		}
		if health := found.Catalog.Health(&after, &slot); health != (selector.Health{}) {
			change.Warning = cmp.Or(health.Dead, health.Unready)
		}
		if change.From != change.To || change.Pin != pinsBefore[slot.ID] {
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (r *Reconciler) pinsBySlot(route *selector.Route, catalog selector.Catalog) map[string]string {
	pins := map[string]string{}
	for _, d := range r.options.Decide(route, catalog).Slots {
		pins[d.Slot.ID] = d.Options.Pin
	}
	return pins
}
