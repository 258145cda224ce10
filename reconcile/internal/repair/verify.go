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

// stampAndVerify believes only the reply, and stamps again while Services change
// under it. A dry run that shows the right names ends as Stale.
func (t *task) stampAndVerify(ctx context.Context, dryRun bool) (report.Result, error) {
	first := t.plan
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		if err := t.confirm(ctx); err != nil {
			return t.plan.Result(), err
		}
		before := t.plan
		if !before.NeedsStamp() {
			return repairedResult(first, before), nil
		}
		if t.lane == queue.Upkeep && before.Moves() {
			return before.Result(), errMoreThanUpkeep
		}
		stamp, advances := before.Route.NextStamp(time.Now())
		reply, err := t.stamp(ctx, &before, stamp, dryRun)
		overtaken := errors.Is(err, errOvertaken)
		if err != nil && !overtaken {
			return t.failedStamp(first, before, err)
		}
		if isGone(reply) {
			return before.Route.Result(report.Skipped, "it was deleted or lost its annotations during the run"), nil
		}
		if !dryRun && !overtaken {
			t.noteStamp(before, reply)
		}
		after, err := t.planReply(ctx, before, reply)
		if err != nil {
			return t.failedStamp(first, before, err)
		}
		if overtaken {
			// What the other writer changed is not this run's repair.
			if before.MovesSlot() || !t.movedSlot {
				first = after
			}
			t.plan = after
			continue
		}

		rewritten := t.takeReply(before, after, dryRun)
		switch {
		case dryRun && (!after.MovesSlot() || !t.plan.MovesSlot() || !advances):
			return t.plan.Result(), nil
		case !after.NeedsStamp():
			return repairedResult(first, after), nil
		case rewritten, !after.MovesSlot(), !advances:
			continue
		}
		cause, err := t.whyNotMutated(ctx, before, after)
		if err != nil {
			return t.plan.Result(), err
		}
		if cause != "" {
			t.policy = queue.PolicyMissing
			return t.plan.ResultAs(report.NotMutated, "the stamp was accepted but did not bring "+t.plan.Changes()+"; "+cause), nil
		}
	}
	if !t.plan.MovesSlot() {
		return repairedResult(first, t.plan), nil
	}
	return t.plan.Result(), errUnsteady
}

// takeReply goes on from the plan of a reply, and reports whether admission changed a slot.
func (t *task) takeReply(before, after plan.Plan, dryRun bool) (rewritten bool) {
	t.plan = after
	if dryRun {
		t.plan = t.replan(before, before.Route, after.Snapshot)
	}
	rewritten = !sameSlots(before, after, storedNames)
	if rewritten {
		t.policy = queue.PolicyInForce
	}
	return rewritten
}

// failedStamp lets no error hide a repair, or make a working route a failed one, if
// the stamp was only for the record.
func (t *task) failedStamp(first, sent plan.Plan, err error) (report.Result, error) {
	if sent.MovesSlot() {
		return sent.Result(), err
	}
	t.recordErr = err
	return repairedResult(first, sent), nil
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
func (t *task) planReply(ctx context.Context, before plan.Plan, reply *snapshot.Route) (plan.Plan, error) {
	after := t.replan(before, reply, before.Snapshot)
	if !after.NeedsStamp() && sameSlots(before, after, wantedNames) {
		return t.confirmProblem(ctx, after), nil
	}
	fresh, err := t.Refresher.Refresh(ctx, reply, t.Refresher.Now())
	return t.replan(before, reply, t.observe(fresh)), err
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

// repairedResult describes a route that a stamp has made right.
func repairedResult(before, after plan.Plan) report.Result {
	result := after.Result()
	repair := report.Repair{At: time.Now()}
	for i := range after.Decision.Slots {
		d := &after.Decision.Slots[i]
		was := before.Decision.For(d.Slot.ID)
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
