// Package repair carries out plans: it writes bridges, stamps routes, and verifies
// the replies. Package queue decides when.
package repair

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Repairer is what the tasks of a run share.
type Repairer struct {
	Scope     *config.Scope
	DryRun    config.DryRun
	Client    *kube.Client
	Refresher *source.Refresher
	Recorder  Recorder
	Kyverno   *direct.Kyverno
	// Observe returns the time, and what probes have found in a namespace.
	Observe func(namespace string) selector.Observation
	// TurnTimeout bounds each turn of a watch. A pass has one deadline for all.
	TurnTimeout time.Duration
}

// Recorder takes each result that stands. It must not block.
type Recorder interface {
	Finish(*snapshot.Route, report.Result, Attempt)
}

// Attempt says how a task came by its result.
type Attempt struct {
	// Stamped is whether a real stamp was accepted.
	Stamped bool
	// OutOfTime is whether the run's timeout ended the task.
	OutOfTime bool
	// Untried is whether the result is that of another route's turn, in an outage.
	Untried bool
	// Noticed is what admission had moved by itself, and this task has put into the record.
	Noticed []record.Move
	// RecordErr is why the route's record could not be written. It has no bearing on the outcome.
	RecordErr error
}

// task carries out the plan for one route, over one or more turns in the queue.
type task struct {
	*Repairer
	// plan is the latest: each refresh and each reply replaces it.
	plan plan.Plan
	// origin is what the slots named before the stamps of this turn, to report the repair against.
	origin selector.Decision
	lane   queue.Lane
	// A refresh must have started after the first plan, and after the task's last write to a bridge.
	freshAfter source.Moment

	// bridgeRepair holds the changes to bridges that have yet to be reported.
	bridgeRepair report.Repair
	// unanswered are the timestamps of the stamps that may have been stored, though they failed.
	unanswered []string
	// policy is what the last turn showed about the policy.
	policy  queue.Policy
	stamped bool
	// wroteDirectly is whether one of them did not go through Kyverno.
	wroteDirectly bool
	// movedSlot is whether one of its stamps has changed the route's spec.
	movedSlot bool
	noticed   []record.Move
	// result is that of the last turn, and err what went wrong in it.
	result report.Result
	err    error
	// recordErr is what went wrong in the last turn, if that kept only the record from being written.
	recordErr error
}

// NewTask returns the task that carries out a plan, and what its first turn needs.
func (r *Repairer) NewTask(p plan.Plan) (queue.Task, queue.Need) {
	lane := queue.Repair
	if p.NeedsRefresh() || r.DryRun == config.DryRunClient {
		lane = queue.Check
	}
	t := &task{Repairer: r, plan: p, lane: lane, freshAfter: r.Refresher.Now()}
	return t, t.need()
}

func (t *task) need() queue.Need {
	if t.lane == queue.Check {
		return queue.Need{Lane: t.lane, Yields: !t.plan.InvolvesBridges()}
	}
	if !t.plan.NeedsStamp() || t.DryRun == config.DryRunClient {
		return queue.Need{Lane: t.lane}
	}
	load := t.plan.Decision.Fetched()
	return queue.Need{Lane: t.lane, Stamps: true, Load: load}
}

// Turn implements queue.Task.
func (t *task) Turn(ctx context.Context, dryRunFirst bool) queue.Ending {
	ctx, cancel := deadline.WithTimeout(ctx, t.TurnTimeout)
	defer cancel()
	t.policy = queue.PolicyUnknown
	t.recordErr = nil
	if t.lane == queue.Check {
		return t.checkTurn(ctx)
	}
	t.result, t.err = t.repair(ctx, dryRunFirst)
	if errors.Is(t.err, errMoreThanUpkeep) {
		t.err = nil
		t.freshAfter = t.Refresher.Now()
		return t.goOnIn(queue.Check)
	}
	return t.end(ctx)
}

// goOnIn asks for a further turn.
func (t *task) goOnIn(lane queue.Lane) queue.Ending {
	t.lane = lane
	return queue.Ending{Next: new(t.need())}
}

func (t *task) checkTurn(ctx context.Context) queue.Ending {
	t.err = t.check(ctx)
	confirmed := t.err == nil && t.plan.Moves()
	// A bridge that cannot be written must not keep the other slots from their repair.
	onlyBridgeFailed := t.plan.MovesSlot() && lastingWriteError(ctx, t.err)
	if confirmed || onlyBridgeFailed {
		return t.goOnIn(queue.Repair)
	}
	if t.err == nil && t.plan.NeedsStamp() && t.DryRun == config.DryRunNone {
		return t.goOnIn(queue.Upkeep)
	}
	if t.err != nil && t.onlyRecords() {
		t.recordErr = t.err
		t.err = nil
	}
	t.result = t.plan.Result()
	return t.end(ctx)
}

// check confirms the plan by a refresh, and takes out of bridges at once what
// they may no longer lead to.
func (t *task) check(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil {
		return err
	}
	if t.DryRun != config.DryRunNone {
		return nil
	}
	if t.plan.NeedsDisowning() && !t.plan.Moves() {
		t.recordErr = direct.Disown(ctx, t.Client, &t.plan.Route.Route)
	}
	if t.plan.Bridges.Withdraws() {
		return t.writeBridges(ctx)
	}
	return nil
}

// repair writes the bridges, then stamps. The caller adds the error to the result.
func (t *task) repair(ctx context.Context, dryRunFirst bool) (report.Result, error) {
	writes := t.DryRun == config.DryRunNone
	var bridgeErr error
	if writes && t.plan.NeedsBridgeWrites() {
		bridgeErr = t.writeBridges(ctx)
	}
	lacksBridge := writes && t.plan.StampNeedsMissingBridge()
	// The record would say that a bridge has moved, when it has not.
	skipsRecord := !t.plan.MovesSlot() && (!writes || bridgeErr != nil)
	if !t.plan.NeedsStamp() || t.DryRun == config.DryRunClient || lacksBridge || skipsRecord {
		return t.plan.Result(), bridgeErr
	}
	result, err := t.stampOrTry(ctx, dryRunFirst)
	lacksKyverno := kube.OwnWebhookFailed(cmp.Or(err, t.recordErr)) || result.Outcome == report.NotMutated
	if writes && lacksKyverno && t.Kyverno.Check(ctx, &t.plan.Route.Route) {
		t.recordErr = nil
		t.policy = queue.PolicyUnknown
		result, err = t.stampAndVerify(ctx, false)
	}
	if t.wroteDirectly && result.Repair != nil {
		result = result.WithRepair(report.Repair{At: result.Repair.At, Changes: []string{"written directly as Kyverno is down"}})
	}
	return result, cmp.Or(err, bridgeErr)
}

// stampOrTry sends a real stamp unless the run is a dry one, or a dry run comes first and shows that it would not work.
func (t *task) stampOrTry(ctx context.Context, dryRunFirst bool) (report.Result, error) {
	writes := t.DryRun == config.DryRunNone
	triesFirst := !writes || (dryRunFirst && !t.Kyverno.IsDown(&t.plan.Route.Route))
	if t.plan.MovesSlot() && triesFirst {
		result, err := t.stampAndVerify(ctx, true)
		wouldWork := err == nil && t.plan.NeedsStamp() && result.Outcome == report.Stale
		if !wouldWork || !writes {
			return result, err
		}
	}
	return t.stampAndVerify(ctx, false)
}

// refresh replaces the plan by one from a fresh read.
func (t *task) refresh(ctx context.Context) error {
	r := t.plan.Route
	mayHaveBridges := t.Scope.Bridges && r.Kind == route.Ingress
	var fresh snapshot.Snapshot
	var err error
	if mayHaveBridges && (t.plan.Incomplete || t.plan.NeedsBridgeWrites()) {
		r, fresh, err = t.Refresher.RefreshWithIngress(ctx, r, t.freshAfter)
	} else {
		fresh, err = t.Refresher.Refresh(ctx, r, t.freshAfter)
	}
	if err != nil {
		return err
	}
	t.plan = plan.New(t.Scope, r, t.observe(fresh))
	return nil
}

// observe completes a snapshot that has just been read.
func (t *task) observe(fresh snapshot.Snapshot) snapshot.Snapshot {
	fresh.Seen = t.Observe(t.plan.Route.Namespace)
	// Only what the cache holds is probed, so this route would wait for its probes for ever.
	if t.plan.Route.LooksOutside(t.Scope) {
		fresh.Seen.Probes = nil
	}
	return fresh
}

// end completes the result of a turn, and says what should follow.
func (t *task) end(ctx context.Context) queue.Ending {
	if t.err != nil {
		t.result = withFailure(ctx, &t.plan, t.result, t.err)
	} else {
		t.addBridgeRepair()
	}
	ending := queue.Ending{
		Repaired:   t.result.Repair != nil || t.result.Outcome == report.Stale,
		Policy:     t.policy,
		Retry:      retryAfter(t.result.Outcome, t.err),
		RetryAfter: kube.RetryAfter(t.err),
		Outage:     outageOf(t.result.Outcome, t.err),
	}
	if t.err == nil && t.recordErr != nil {
		ending.Retry = queue.Later
		ending.Outage = outageOf(t.result.Outcome, t.recordErr)
	}
	if ending.Outage == queue.Total {
		ending.Cause = cmp.Or(t.err, t.recordErr)
	}
	return ending
}

func (t *task) addBridgeRepair() {
	t.bridgeRepair.At = time.Now()
	t.result = t.result.WithRepair(t.bridgeRepair)
	t.bridgeRepair = report.Repair{}
}

// Report implements queue.Task.
func (t *task) Report() {
	attempt := Attempt{
		Stamped:   t.stamped,
		OutOfTime: errors.Is(t.err, deadline.ErrOutOfTime),
		Noticed:   t.noticed,
		RecordErr: t.recordErr,
	}
	t.noticed = nil
	t.Recorder.Finish(t.plan.Route, t.result, attempt)
}

// Capped implements queue.Task.
func (t *task) Capped() {
	t.result = t.plan.ResultAs(report.Deferred, "--max-patches was reached")
	if t.err == nil {
		t.addBridgeRepair()
	}
	t.Report()
}

// Blocked implements queue.Task.
func (t *task) Blocked(cause error) {
	if t.onlyRecords() {
		t.reportWithoutRecord()
		return
	}
	t.result = t.plan.ResultAs(report.Failed, kube.Brief(cause))
	t.Recorder.Finish(t.plan.Route, t.result, Attempt{Untried: true})
}

// Stopped implements queue.Task.
func (t *task) Stopped(ctx context.Context) {
	if t.onlyRecords() {
		t.reportWithoutRecord()
		return
	}
	if !kube.TimedOut(t.err) {
		t.err = kube.Stopped(ctx, t.err)
	}
	t.result = withFailure(ctx, &t.plan, t.plan.ResultAs(report.Stale, ""), t.err)
	t.Report()
}

// onlyRecords reports whether nothing is left to do but write the record: no traffic
// has to move, and no problem has yet to be confirmed.
func (t *task) onlyRecords() bool {
	if t.lane == queue.Upkeep {
		return true
	}
	return t.lane == queue.Check && t.plan.NeedsStamp() && !t.plan.Moves() && !t.plan.Result().Warns()
}

// reportWithoutRecord is for a route that needs no repair. A later run can write its record.
func (t *task) reportWithoutRecord() {
	t.Recorder.Finish(t.plan.Route, t.plan.Result(), Attempt{})
}
