package reconcile

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

// writer is what the tasks of a run share.
type writer struct {
	options   *Options
	client    *kube.Client
	refresher *refresher
	status    *status
	// turnTimeout bounds each turn of a watch. A pass has one deadline for all.
	turnTimeout time.Duration
}

// task carries out the plan for one route, over one or more turns in the queue.
type task struct {
	*writer
	// plan is the latest: each refresh and each reply replaces it.
	plan plan
	lane queue.Lane
	// A refresh must have started after the first plan, and after the task's last write to a bridge.
	freshAfter moment

	// bridgeChanges are those that the task has made, and bridgesDue when they became due.
	bridgeChanges []string
	bridgesDue    []time.Time
	// unanswered are the timestamps of the stamps that may have been stored, though they failed.
	unanswered []string
	// policy is what the last turn showed, and stamped whether a real stamp was accepted.
	policy  queue.Policy
	stamped bool
	// result is that of the last turn, and err what went wrong in it.
	result Result
	err    error
}

func (w *writer) newTask(p plan) (*task, queue.Need) {
	t := &task{writer: w, plan: p, lane: queue.Repair, freshAfter: w.refresher.now()}
	if p.needsRefresh() || w.options.DryRun == DryRunClient {
		t.lane = queue.Check
	}
	return t, t.need()
}

func (t *task) need() queue.Need {
	if t.lane == queue.Check || !t.plan.needsStamp() || t.options.DryRun == DryRunClient {
		return queue.Need{Lane: t.lane}
	}
	return queue.Need{Lane: t.lane, Stamps: true, Load: t.plan.decision.Fetched(&t.plan.route.Route, t.plan.snapshot.catalog)}
}

// Turn implements queue.Task.
func (t *task) Turn(ctx context.Context, dryRunFirst bool) queue.Ending {
	ctx, cancel := withTimeout(ctx, t.turnTimeout)
	defer cancel()
	t.policy = queue.PolicyUnknown
	if t.lane == queue.Repair {
		t.result, t.err = t.repair(ctx, dryRunFirst)
		return t.ending(ctx)
	}
	t.err = t.check(ctx)
	// A bridge that cannot be written must not keep the other slots from their repair.
	if t.err == nil && t.plan.needsWrite() || t.plan.needsStamp() && lastingWriteError(ctx, t.err) {
		t.lane = queue.Repair
		return queue.Ending{Next: new(t.need())}
	}
	t.result = t.plan.result()
	return t.ending(ctx)
}

// check confirms the plan by a refresh, and takes out of bridges at once what
// they may no longer lead to.
func (t *task) check(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil || t.options.DryRun != DryRunNone || !t.plan.bridges.Withdraws() {
		return err
	}
	return t.writeBridges(ctx)
}

// repair writes the bridges, then stamps. The result leaves the error out of account.
func (t *task) repair(ctx context.Context, dryRunFirst bool) (Result, error) {
	var bridgeErr error
	if t.options.DryRun == DryRunNone && t.plan.needsBridgeWrites() {
		bridgeErr = t.writeBridges(ctx)
	}
	if !t.plan.needsStamp() || t.options.DryRun == DryRunClient || t.options.DryRun == DryRunNone && t.plan.stampNeedsMissingBridge() {
		return t.plan.result(), bridgeErr
	}
	if dryRunFirst || t.options.DryRun == DryRunServer {
		if result, err := t.stampAndVerify(ctx, true); err != nil || !t.plan.needsStamp() || result.Outcome != Stale || t.options.DryRun == DryRunServer {
			return result, cmp.Or(err, bridgeErr)
		}
	}
	result, err := t.stampAndVerify(ctx, false)
	return result, cmp.Or(err, bridgeErr)
}

// refresh replaces the plan by one from a fresh read.
func (t *task) refresh(ctx context.Context) (err error) {
	route := t.plan.route
	var fresh snapshot
	if t.options.Bridges && route.Kind == selector.Ingress && (t.plan.incomplete || t.plan.needsBridgeWrites()) {
		route, fresh, err = t.refresher.refreshWithRoute(ctx, route, t.freshAfter)
	} else {
		fresh, err = t.refresher.refresh(ctx, route, t.freshAfter)
	}
	if err == nil {
		t.plan = newPlan(t.options, route, fresh)
	}
	return err
}

// ending completes the result of a turn, and says what should follow.
func (t *task) ending(ctx context.Context) queue.Ending {
	if t.err != nil {
		t.result = t.result.withFailure(failure(ctx, t.err), t.plan.route.retired())
	} else {
		t.result = t.result.withRepair(t.bridgeChanges, t.bridgesDue)
		t.bridgeChanges, t.bridgesDue = nil, nil
	}
	ending := queue.Ending{Repaired: t.result.Repair != nil || t.result.Outcome == Stale, Policy: t.policy, RetryAfter: kube.RetryAfter(t.err)}
	switch outcome := t.result.Outcome; {
	case outcome == Failed && kube.TimedOut(t.err) && !isReadError(t.err):
		ending.Retry = queue.AfterTimeout
	// The client has retried a read already.
	case outcome == Failed && kube.Retriable(t.err) && !isReadError(t.err):
		ending.Retry = queue.Soon
	case outcome.Fault(), outcome == Refused && t.err != nil, outcome == Deferred:
		ending.Retry = queue.Later
	}
	switch {
	case kube.KyvernoUnreachable(t.err):
		ending.Outage, ending.Cause = queue.Total, t.err
	case kube.KyvernoFailed(t.err), t.result.Outcome == NotMutated:
		ending.Outage = queue.Partial
	}
	return ending
}

// Report implements queue.Task.
func (t *task) Report() {
	t.status.finish(t.plan.route, t.result, attempt{stamped: t.stamped, outOfTime: errors.Is(t.err, errOutOfTime)})
}

// Capped implements queue.Task.
func (t *task) Capped() {
	t.result = t.plan.resultAs(Deferred, "--max-patches was reached")
	if t.err == nil {
		t.result = t.result.withRepair(t.bridgeChanges, t.bridgesDue)
		t.bridgeChanges, t.bridgesDue = nil, nil
	}
	t.Report()
}

// Blocked implements queue.Task.
func (t *task) Blocked(cause error) {
	t.result = t.plan.resultAs(Failed, kube.Brief(cause))
	t.status.finish(t.plan.route, t.result, attempt{untried: true})
}

// Stopped implements queue.Task.
func (t *task) Stopped(ctx context.Context) {
	if !kube.TimedOut(t.err) {
		t.err = kube.Stopped(ctx, t.err)
	}
	t.result = t.plan.resultAs(Stale, "").withFailure(failure(ctx, t.err), false)
	t.Report()
}

var errUnsteady = errors.New("its Services kept changing during the run")

func isReadError(err error) bool {
	_, is := errors.AsType[readError](err)
	return is
}

func lastingWriteError(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !isReadError(err) && (errors.Is(err, errUnsteady) || !kube.Retriable(err))
}

// failure gives an error its outcome. Only Outcome and Reason are set.
func failure(ctx context.Context, err error) Result {
	result := Result{Outcome: Failed, Reason: kube.Brief(err)}
	switch {
	case ctx.Err() != nil && (errors.Is(err, kube.ErrStopped) || errors.Is(err, context.Cause(ctx))), errors.Is(err, errUnsteady):
		result.Outcome = Deferred
	case isReadError(err), kube.FromProxy(err):
	case kube.Refused(err), apierrors.IsAlreadyExists(err):
		result.Outcome = Refused
	}
	return result
}
