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
)

// maxAttempts bounds the writes in one turn for a route whose Services keep changing.
const maxAttempts = 3

// stampAndVerify believes only the reply, and stamps again while Services change
// under it. A dry run that shows the right names ends as Stale.
func (t *task) stampAndVerify(ctx context.Context, dryRun bool) (report.Result, error) {
	first := t.plan
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		before := t.plan
		reply, err := t.stamp(ctx, before.Route, dryRun)
		overtaken := errors.Is(err, errOvertaken)
		if err != nil && !overtaken {
			return before.Result(), err
		}
		if isGone(reply) {
			return before.Route.Result(report.Skipped, "it was deleted or lost its annotations during the run"), nil
		}
		if !dryRun && !overtaken {
			t.stamped = true
		}
		after, err := t.planReply(ctx, before, reply)
		if err != nil {
			return before.Result(), err
		}
		if overtaken {
			// What the other writer changed is not this run's repair.
			first = after
			t.plan = after
			if !after.NeedsStamp() {
				return after.Result(), nil
			}
			continue
		}

		t.plan = after
		if dryRun {
			t.plan = t.replan(before, before.Route, after.Snapshot)
		}
		rewritten := !sameSlots(before, after, storedNames)
		if rewritten {
			t.policy = queue.PolicyInForce
		}
		// A cached lookup that is behind gives every dry run the same wrong name. A
		// real stamp gets past it.
		dryRunsStayWrong := dryRun && rewritten && attempt == maxAttempts
		switch {
		case !after.NeedsStamp() && !dryRun:
			return repairedResult(first, after), nil
		case !after.NeedsStamp(), !t.plan.NeedsStamp(), dryRunsStayWrong:
			return t.plan.Result(), nil
		case rewritten:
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
	return t.plan.Result(), errUnsteady
}

// planReply plans the route that came back. Unless that is as expected, it does
// so from a new read.
func (t *task) planReply(ctx context.Context, before plan.Plan, reply *snapshot.Route) (plan.Plan, error) {
	after := t.replan(before, reply, before.Snapshot)
	if !after.NeedsStamp() && sameSlots(before, after, wantedNames) {
		return after, nil
	}
	fresh, err := t.Refresher.Refresh(ctx, reply, t.Refresher.Now())
	return t.replan(before, reply, fresh), err
}

// replan does not plan again the bridges that the task has written.
func (t *task) replan(before plan.Plan, route *snapshot.Route, s snapshot.Snapshot) plan.Plan {
	p := plan.New(t.Scope, route, s)
	p.BridgesWritten = before.BridgesWritten
	if !before.NeedsBridgeWrites() {
		p.Bridges.Writes = nil
	}
	return p
}

func storedNames(d *selector.SlotDecision) selector.Backends { return d.Slot.Backends }
func wantedNames(d *selector.SlotDecision) selector.Backends { return d.Want }

func sameSlots(a, b plan.Plan, names func(*selector.SlotDecision) selector.Backends) bool {
	return slices.EqualFunc(a.Decision.Slots, b.Decision.Slots, func(a, b selector.SlotDecision) bool {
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
		repair.WentWrong = append(repair.WentWrong, after.Snapshot.Catalog.DueSince(d))
		wasLeft := func(s *selector.Service) bool { return s.Name == was.Slot.Backends[0].Name }
		if d.Ambiguous() && slices.ContainsFunc(d.Candidates, wasLeft) {
			repair.Ambiguous = append(repair.Ambiguous, change)
		}
	}
	return result.WithRepair(repair)
}
