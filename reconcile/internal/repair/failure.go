package repair

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

var errUnsteady = errors.New("its Services kept changing during the run")

// outcomeOf tells a tenant's doing from the platform's, and both from the end of the run.
func outcomeOf(ctx context.Context, err error) report.Outcome {
	causedByStop := errors.Is(err, kube.ErrStopped) || errors.Is(err, context.Cause(ctx))
	switch {
	case ctx.Err() != nil && causedByStop, errors.Is(err, errUnsteady):
		return report.Deferred
	case source.IsReadError(err), kube.FromProxy(err):
		return report.Failed
	case kube.Refused(err), apierrors.IsAlreadyExists(err):
		return report.Refused
	default:
		return report.Failed
	}
}

// withFailure gives the result of a plan the outcome of an error, unless its own has precedence.
// The error always shows on an invalid or retired route, since it means that a
// bridge still has addresses which it should have lost.
func withFailure(ctx context.Context, p *plan.Plan, result report.Result, err error) report.Result {
	outcome := outcomeOf(ctx, err)
	switch {
	case p.Decision.Invalid != nil:
		result.Outcome = outcome
		result.Reason = kube.Brief(err) + "; " + p.Decision.Invalid.Error()
	case p.Route.Retired(), outcome.Precedes(result.Outcome):
		result.Outcome = outcome
		result.Reason = kube.Brief(err)
	}
	return result
}

// lastingWriteError reports whether a write failed in a way that a retry would not cure.
func lastingWriteError(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil || source.IsReadError(err) {
		return false
	}
	return errors.Is(err, errUnsteady) || !kube.Retriable(err)
}
