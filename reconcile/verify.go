package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

// maxAttempts bounds the writes in one turn for a route whose Services keep changing.
const maxAttempts = 3

// stampAndVerify believes only the reply, and stamps again while Services change
// under it. A dry run that shows the right names ends as Stale.
func (t *task) stampAndVerify(ctx context.Context, dryRun bool) (Result, error) {
	first := t.plan
	for attempt := 1; ; attempt++ {
		before := t.plan
		reply, err := t.stamp(ctx, before.route, dryRun)
		switch {
		case errors.Is(err, errOvertaken):
			if t.plan, err = t.planOvertaken(ctx, before, reply); err != nil || !t.plan.needsStamp() {
				return t.plan.result(), err
			}
			if attempt == maxAttempts {
				return t.plan.result(), errUnsteady
			}
			first = t.plan
			continue
		case err != nil:
			return before.result(), err
		case reply == nil || reply.retired():
			return before.route.result(Skipped, "it was deleted or lost its annotations during the run"), nil
		}
		t.stamped = t.stamped || !dryRun
		after, err := t.planReply(ctx, before, reply)
		if err != nil {
			return before.result(), err
		}
		if t.plan = after; dryRun {
			t.plan = t.replan(before, before.route, after.snapshot)
		}
		rewritten := !sameSlots(before, after, storedNames)
		if rewritten {
			t.policy = queue.PolicyInForce
		}
		switch {
		case !after.needsStamp() && !dryRun:
			return repairedResult(first, after), nil
		// A cached lookup that is behind gives every dry run the same wrong name. A
		// real stamp gets past it.
		case !after.needsStamp(), !t.plan.needsStamp(), dryRun && rewritten && attempt == maxAttempts:
			return t.plan.result(), nil
		case !rewritten:
			if cause, err := t.whyNotMutated(ctx, before, after); err != nil {
				return t.plan.result(), err
			} else if cause != "" {
				t.policy = queue.PolicyMissing
				return t.plan.resultAs(NotMutated, "the stamp was accepted but did not bring "+t.plan.changes()+"; "+cause), nil
			}
		}
		if attempt == maxAttempts {
			return t.plan.result(), errUnsteady
		}
	}
}

// planReply plans the route that came back. Unless that is as expected, it does
// so from a new read.
func (t *task) planReply(ctx context.Context, before plan, reply *route) (plan, error) {
	after := t.replan(before, reply, before.snapshot)
	if !after.needsStamp() && sameSlots(before, after, wantedNames) {
		return after, nil
	}
	fresh, err := t.refresher.refresh(ctx, reply, t.refresher.now())
	return t.replan(before, reply, fresh), err
}

// planOvertaken plans the route as someone else has left it. It keeps the earlier plan if a read fails.
func (t *task) planOvertaken(ctx context.Context, before plan, latest *route) (plan, error) {
	after, err := t.planReply(ctx, before, latest)
	if err != nil {
		return before, err
	}
	return after, nil
}

// replan does not plan again the bridges that the task has written.
func (t *task) replan(before plan, route *route, s snapshot) plan {
	p := newPlan(t.options, route, s)
	if p.bridgesWritten = before.bridgesWritten; !before.needsBridgeWrites() {
		p.bridges.Writes = nil
	}
	return p
}

// whyNotMutated returns the cause for which a stamp changed nothing, or "" if a
// Service that changed meanwhile could account for it.
func (t *task) whyNotMutated(ctx context.Context, before, after plan) (string, error) {
	slots := after.decision.Slots
	switch inForce, err := t.policyInForce(ctx, after.route, slots[slices.IndexFunc(slots, selector.SlotDecision.Stale)].Slot); {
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

// policyDisagrees reports whether admission kept one Service over another though
// neither changed. No third Service can bring that about, unless the slot counts them.
func policyDisagrees(before, after plan) bool {
	if !sameSlots(before, after, wantedNames) {
		return false
	}
	changed := func(backend selector.Backend) bool {
		then, now := before.snapshot.catalog.Named(after.route.Namespace, backend), after.snapshot.catalog.Named(after.route.Namespace, backend)
		return then == nil || now == nil || then.Version != now.Version
	}
	return slices.ContainsFunc(after.decision.Slots, func(d selector.SlotDecision) bool {
		return d.Stale() && !d.DependsOnRivals() && !slices.ContainsFunc(slices.Concat(d.Owned(d.Slot.Backends), d.Owned(d.Want)), changed)
	})
}

func storedNames(d *selector.SlotDecision) selector.Backends { return d.Slot.Backends }
func wantedNames(d *selector.SlotDecision) selector.Backends { return d.Want }

func sameSlots(a, b plan, names func(*selector.SlotDecision) selector.Backends) bool {
	return slices.EqualFunc(a.decision.Slots, b.decision.Slots, func(a, b selector.SlotDecision) bool { return slices.Equal(names(&a), names(&b)) })
}

// repairedResult describes a route that a stamp has made right.
func repairedResult(before, after plan) Result {
	result, was := after.result(), before.decision.Slots
	for i := range after.decision.Slots {
		d := &after.decision.Slots[i]
		j := slices.IndexFunc(was, func(b selector.SlotDecision) bool { return b.Slot.ID == d.Slot.ID })
		if j >= 0 && !slices.Equal(was[j].Slot.Backends, d.Slot.Backends) {
			result.Backends[i].From = was[j].Slot.Backends.String()
			result = result.withRepair([]string{result.Backends[i].change()}, []time.Time{after.snapshot.catalog.DueSince(d)})
			if d.Ambiguous() && slices.ContainsFunc(d.Candidates, func(s *selector.Service) bool { return s.Name == was[j].Slot.Backends[0].Name }) {
				result.Repair.ambiguous = append(result.Repair.ambiguous, result.Backends[i].change())
			}
		}
	}
	return result
}
