package repair

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// notMutated finds out why a stamp changed nothing. If a Service that changed meanwhile could account for it, it asks for another.
func (t *task) notMutated(ctx context.Context, sent, replied plan.Plan) (report.Result, error) {
	stale := slices.IndexFunc(replied.Decision.Slots, selector.Choice.Stale)
	var cause string
	switch inForce, err := t.policyInForce(ctx, replied.Route, replied.Decision.Slots[stale].Slot); {
	case err != nil:
		return t.plan.Result(), err
	case !inForce:
		cause = "most likely the Kyverno policy is missing, has another annotation prefix, or leaves out this namespace"
	case policyDisagrees(sent, replied):
		cause = "the Kyverno policy chooses otherwise, so most likely it is from another release: run ingress-reconciler doctor"
	default:
		return report.Result{}, errStampAgain
	}
	t.policy = queue.PolicyMissing
	return t.plan.ResultAs(report.NotMutated, "the stamp was accepted but did not bring "+t.plan.Changes()+"; "+cause), nil
}

// madeUpName is one that the policy never leaves in a slot that has a stored name.
const madeUpName = "ingress-reconciler-probe"

// policyInForce sends a dry run of a stamp that also gives a slot the made-up name. The policy replaces that with its choice or else
// with the stored name, whatever Services exist. Unlike direct.Try, this also finds a policy that passes over the route's annotations.
func (r *Repairer) policyInForce(ctx context.Context, route *snapshot.Route, slot *route.Slot) (bool, error) {
	stamp, _ := route.NextStamp(time.Now())
	trial := kube.JSONPatch(&route.Route,
		kube.NewOperation("replace", route.NamePointer(slot), madeUpName),
		kube.NewOperation("add", kube.AnnotationPointer(r.Scope.TimestampKey()), stamp),
	)
	trial.DryRun = true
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
		return !reply.Names(madeUpName), nil
	}
}

// policyDisagrees reports whether admission kept one Service over another though
// neither changed. No third Service can bring that about, unless the slot counts them.
func policyDisagrees(sent, replied plan.Plan) bool {
	if !sameSlots(sent, replied, wantedNames) {
		return false
	}
	changed := func(backend route.Backend) bool {
		then := sent.Snapshot.Catalog.Named(replied.Route.Namespace, backend)
		now := replied.Snapshot.Catalog.Named(replied.Route.Namespace, backend)
		return then == nil || now == nil || then.Version != now.Version
	}
	return slices.ContainsFunc(replied.Decision.Slots, func(d selector.Choice) bool {
		involved := slices.Concat(d.Owned(d.Slot.Backends), d.Owned(d.Want))
		return d.Stale() && !dependsOnOthers(d) && !slices.ContainsFunc(involved, changed)
	})
}

// dependsOnOthers reports whether a Service that is not chosen can make admission turn down a proposal.
func dependsOnOthers(d selector.Choice) bool {
	unsettled := d.Tenancy.Cluster != "" && !d.Tenancy.Settled
	return (d.Options.Strategy == route.Unique || d.Bridge != "" || unsettled) && !d.Pinned()
}
