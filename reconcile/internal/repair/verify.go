package repair

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// maxAttempts bounds the writes in one turn for a route whose Services keep changing.
const maxAttempts = 3

// errMoreThanUpkeep means that a write of the record has found traffic to move. That needs a turn which the cap counts.
var errMoreThanUpkeep = errors.New("the route needs a repair")

// errStampAgain means that the route still needs a stamp, for a cause that may have passed.
var errStampAgain = errors.New("the route needs another stamp")

// stampAndVerify believes only the reply, and stamps again while Services change
// under it. A dry run that shows the right names ends as Stale.
func (t *task) stampAndVerify(ctx context.Context, dryRun bool) (report.Result, error) {
	t.origin = t.plan.Decision
	for range maxAttempts {
		switch err := t.confirm(ctx); {
		case err != nil:
			return t.plan.Result(), err
		case !t.plan.NeedsStamp():
			return t.repaired(), nil
		case t.lane == queue.Upkeep && t.plan.Moves():
			return t.plan.Result(), errMoreThanUpkeep
		}
		result, err := t.stampOnce(ctx, dryRun)
		if !errors.Is(err, errStampAgain) {
			return result, err
		}
	}
	if !t.plan.MovesSlot() {
		return t.repaired(), nil
	}
	return t.plan.Result(), errUnsteady
}

// stampOnce sends the task's plan, and replaces it by one for the route that came back.
func (t *task) stampOnce(ctx context.Context, dryRun bool) (report.Result, error) {
	sent := t.plan
	stamp, advances := sent.Route.NextStamp(time.Now())
	reply, err := t.stamp(ctx, &sent, stamp, dryRun)
	overtaken := errors.Is(err, errOvertaken)
	switch {
	case err != nil && !overtaken:
		return t.failedStamp(err)
	case isGone(reply):
		return sent.Route.Result(report.Skipped, "it was deleted or lost its annotations during the run"), nil
	case !dryRun && !overtaken:
		t.noteStamp(sent, reply)
	}
	replied, err := t.planReply(ctx, sent, reply)
	if err != nil {
		return t.failedStamp(err)
	}
	t.plan = replied
	if overtaken {
		// What the other writer changed is not this run's repair.
		if sent.MovesSlot() || !t.movedSlot {
			t.origin = replied.Decision
		}
		return report.Result{}, errStampAgain
	}
	if dryRun {
		// Nothing was stored, so the route is still as it was sent.
		t.plan = t.replan(sent, sent.Route, replied.Snapshot)
	}
	rewritten := !sameSlots(sent, replied, storedNames)
	if rewritten {
		t.policy = queue.PolicyInForce
	}
	switch {
	case dryRun && (!replied.MovesSlot() || !t.plan.MovesSlot() || !advances):
		return t.plan.Result(), nil
	case !replied.NeedsStamp():
		return t.repaired(), nil
	case rewritten, !replied.MovesSlot(), !advances:
		return report.Result{}, errStampAgain
	default:
		return t.notMutated(ctx, sent, replied)
	}
}

// failedStamp lets no error hide a repair, or make a working route a failed one, if
// the stamp was only for the record.
func (t *task) failedStamp(err error) (report.Result, error) {
	if t.plan.MovesSlot() {
		return t.plan.Result(), err
	}
	t.recordErr = err
	return t.repaired(), nil
}

// noteStamp is for a real stamp that was stored.
func (t *task) noteStamp(sent plan.Plan, reply *snapshot.Route) {
	// What admission moved at an earlier stamp of this task is reported as its repair.
	movedByUs := t.movedSlot
	t.stamped = true
	t.movedSlot = t.movedSlot || reply.Generation != sent.Route.Generation
	if movedByUs {
		return
	}
	if record := sent.Decision.Record; record != nil && record.State == reply.Record.State {
		t.noticed = append(t.noticed, sent.Decision.Noticed...)
	}
}

// planReply plans the route that came back. Unless that is as expected, it does
// so from a new read.
func (t *task) planReply(ctx context.Context, sent plan.Plan, reply *snapshot.Route) (plan.Plan, error) {
	replied := t.replan(sent, reply, sent.Snapshot)
	if !replied.NeedsStamp() && sameSlots(sent, replied, wantedNames) {
		return t.confirmProblem(ctx, replied), nil
	}
	fresh, err := t.Refresher.Refresh(ctx, reply, t.Refresher.Now())
	return t.replan(sent, reply, t.observe(fresh)), err
}

// confirmProblem plans a repaired route from a read if it seems to have a problem. The
// cache can show a new Service before its endpoints.
func (t *task) confirmProblem(ctx context.Context, repaired plan.Plan) plan.Plan {
	if repaired.NeedsBridgeWrites() || !repaired.Result().Outcome.Problem() {
		return repaired
	}
	fresh, err := t.Refresher.Refresh(ctx, repaired.Route, t.freshAfter)
	if err != nil {
		// The repair has been made, so a read that fails must not hide it.
		return repaired
	}
	return t.replan(repaired, repaired.Route, t.observe(fresh))
}

// replan does not plan again the bridges that the task has written.
func (t *task) replan(before plan.Plan, route *snapshot.Route, s snapshot.Snapshot) plan.Plan {
	p := plan.New(t.Scope, route, s)
	p.BridgesWritten = before.BridgesWritten
	if !before.NeedsBridgeWrites() {
		p.Bridges.Writes = nil
	}
	// A snapshot from before a bridge was written would have the record say that it moved back.
	if before.BridgesWritten && route != before.Route && !p.MovesSlot() {
		p.Decision.Record = nil
	}
	return p
}

func storedNames(d *selector.Choice) route.Backends { return d.Slot.Backends }
func wantedNames(d *selector.Choice) route.Backends { return d.Want }

func sameSlots(a, b plan.Plan, names func(*selector.Choice) route.Backends) bool {
	return slices.EqualFunc(a.Decision.Slots, b.Decision.Slots, func(a, b selector.Choice) bool {
		return slices.Equal(names(&a), names(&b))
	})
}

// repaired describes a route that the stamps have made right.
func (t *task) repaired() report.Result {
	result := t.plan.Result()
	repair := report.Repair{At: time.Now()}
	for i := range t.plan.Decision.Slots {
		d := &t.plan.Decision.Slots[i]
		was := t.origin.For(d.Slot.ID)
		if was == nil || slices.Equal(was.Slot.Backends, d.Slot.Backends) {
			continue
		}
		result.Backends[i].From = was.Slot.Backends.String()
		change := result.Backends[i].Change()
		repair.Changes = append(repair.Changes, change)
		repair.WentWrong = append(repair.WentWrong, dueSince(d))
	}
	return result.WithRepair(repair)
}

// dueSince returns the earliest time from which the objects could have called for a slot's choice: when the last
// chosen Service was made or, if the slot looks at readiness, when the endpoints of a candidate last changed. It is zero for a pin.
func dueSince(d *selector.Choice) (since time.Time) {
	if d.Pinned() {
		return since
	}
	for _, service := range d.Candidates {
		changed := time.Time{}
		if slices.Contains(d.Chosen, service) {
			changed = service.Created
		}
		if tally := d.Namespace.Tally(service, d.Slot.Port); d.Options.Ready && tally.Changed.After(service.Created) {
			changed = tally.Changed
		}
		if changed.After(since) {
			since = changed
		}
	}
	return since
}
