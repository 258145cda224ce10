package repair

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector"
)

// madeUpName is one that the policy never leaves in a slot that has a stored name.
const madeUpName = "ingress-reconciler-probe"

// whyNotMutated returns the cause for which a stamp changed nothing, or "" if a
// Service that changed meanwhile could account for it.
func (r *Repairer) whyNotMutated(ctx context.Context, before, after plan.Plan) (string, error) {
	stale := slices.IndexFunc(after.Decision.Slots, selector.SlotDecision.Stale)
	inForce, err := r.policyInForce(ctx, after.Route, after.Decision.Slots[stale].Slot)
	switch {
	case err != nil:
		return "", err
	case !inForce:
		return "most likely the Kyverno policy is missing, has another annotation prefix, or leaves out this namespace", nil
	case policyDisagrees(before, after):
		return "the Kyverno policy chooses otherwise, so most likely it is from another release: run ingress-reconciler doctor", nil
	default:
		return "", nil
	}
}

// policyInForce sends a dry run of a stamp that also gives a slot a made-up
// name. The policy replaces that with its choice or else with the stored name, so
// the answer does not depend on any Service.
func (r *Repairer) policyInForce(ctx context.Context, route *snapshot.Route, slot *selector.Slot) (bool, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value"`
	}
	stamp, _ := timestamp(route)
	patch, err := json.Marshal([]operation{
		{"add", "/metadata/annotations/" + strings.ReplaceAll(r.Scope.TimestampKey(), "/", "~1"), stamp},
		{"replace", route.NamePointer(slot), madeUpName},
	})
	if err != nil {
		return false, err
	}
	reply, err := r.patch(ctx, route, kube.Change{Body: patch, PatchType: types.JSONPatchType, DryRun: true})
	switch {
	case kube.Denied(err) && !strings.Contains(err.Error(), "limit exceeded"):
		// The same stamp without the name has just been admitted, so it is the name that was denied.
		return false, nil
	case apierrors.IsInvalid(err) && !kube.FromProxy(err):
		return false, errUnsteady
	case err != nil:
		return false, err
	case isGone(reply):
		return false, errUnsteady
	default:
		return !reply.Names(madeUpName), nil
	}
}

// policyDisagrees reports whether admission kept one Service over another though
// neither changed. No third Service can bring that about, unless the slot counts them.
func policyDisagrees(before, after plan.Plan) bool {
	if !sameSlots(before, after, wantedNames) {
		return false
	}
	changed := func(backend selector.Backend) bool {
		then := before.Snapshot.Catalog.Named(after.Route.Namespace, backend)
		now := after.Snapshot.Catalog.Named(after.Route.Namespace, backend)
		return then == nil || now == nil || then.Version != now.Version
	}
	return slices.ContainsFunc(after.Decision.Slots, func(d selector.SlotDecision) bool {
		involved := slices.Concat(d.Owned(d.Slot.Backends), d.Owned(d.Want))
		return d.Stale() && !d.DependsOnRivals() && !slices.ContainsFunc(involved, changed)
	})
}
