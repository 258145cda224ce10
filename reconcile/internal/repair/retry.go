package repair

import (
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// retryAfter says whether another turn could end better. The delays are in queue/retry.go.
func retryAfter(outcome report.Outcome, err error) queue.Retry {
	// The client has retried a read already.
	writeFailed := outcome == report.Failed && !source.IsReadError(err)
	refusedByServer := outcome == report.Refused && err != nil
	switch {
	case writeFailed && kube.TimedOut(err):
		return queue.AfterTimeout
	case writeFailed && kube.Retriable(err):
		return queue.Soon
	case outcome.Fault(), refusedByServer, outcome == report.Deferred:
		return queue.Later
	default:
		return queue.Never
	}
}

// outageOf says whether the turn failed for want of Kyverno.
func outageOf(outcome report.Outcome, err error) queue.Outage {
	switch {
	case kube.KyvernoUnreachable(err):
		return queue.Total
	case kube.KyvernoFailed(err), outcome == report.NotMutated:
		return queue.Partial
	default:
		return queue.NoOutage
	}
}
