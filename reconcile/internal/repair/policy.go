package repair

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// whyNotMutated returns the cause for which a stamp changed nothing, or "" if a
// Service that changed meanwhile could account for it.
func (r *Repairer) whyNotMutated(ctx context.Context, before, after plan.Plan) (string, error) {
	stale := slices.IndexFunc(after.Decision.Slots, selector.Choice.Stale)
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

// policyInForce sends a dry run of a stamp that also gives a slot a made-up name.
func (r *Repairer) policyInForce(ctx context.Context, route *snapshot.Route, slot *route.Slot) (bool, error) {
	stamp, _ := route.NextStamp(time.Now())
	trial, err := kube.PolicyTrial(&route.Route, slot, map[string]string{r.Scope.TimestampKey(): stamp})
	if err != nil {
		return false, err
	}
	reply, err := r.patch(ctx, route, trial)
	switch {
	case kube.Denied(err) && !kube.OverLimit(err.Error()):
		// The same stamp without the name has just been admitted, so it is the name that was denied.
		return false, nil
	case apierrors.IsInvalid(err) && !kube.FromProxy(err):
		return false, errUnsteady
	case err != nil:
		return false, err
	case isGone(reply):
		return false, errUnsteady
	default:
		return !reply.Names(kube.MadeUpName), nil
	}
}

// policyDisagrees reports whether admission kept one Service over another though
// neither changed. No third Service can bring that about, unless the slot counts them.
func policyDisagrees(before, after plan.Plan) bool {
	if !sameSlots(before, after, wantedNames) {
		return false
	}
	changed := func(backend route.Backend) bool {
		then := before.Snapshot.Catalog.Named(after.Route.Namespace, backend)
		now := after.Snapshot.Catalog.Named(after.Route.Namespace, backend)
		return then == nil || now == nil || then.Version != now.Version
	}
	return slices.ContainsFunc(after.Decision.Slots, func(d selector.Choice) bool {
		involved := slices.Concat(d.Owned(d.Slot.Backends), d.Owned(d.Want))
		return d.Stale() && !dependsOnOthers(d) && !slices.ContainsFunc(involved, changed)
	})
}

// dependsOnOthers reports whether a Service that is not chosen can make admission turn down a proposal.
func dependsOnOthers(d selector.Choice) bool {
	unsettled := d.Tenancy.Cluster != "" && !d.Tenancy.Settled
	return (d.Options.Strategy == route.Unique || d.Bridge != "" || unsettled) && !d.Pinned()
}
