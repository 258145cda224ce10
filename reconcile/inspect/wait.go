package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

const (
	waitInterval = time.Second
	// lastLook is the time that the reads at the end of a wait may take.
	lastLook = 5 * time.Second
)

// Wait reads an inspected route again until it meets the goal, or the timeout has passed.
// It returns the route as it was last seen, and what it still lacks, which is empty for success.
func (i *Inspector) Wait(ctx context.Context, found Inspection, goal Goal, timeout time.Duration) (Inspection, string, error) {
	end := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, end.Add(lastLook))
	defer cancel()
	for {
		unmet, err := found.unmet(goal)
		if err != nil || unmet == "" || !time.Now().Before(end) {
			return found, unmet, err
		}
		deadline.Sleep(ctx, min(waitInterval, time.Until(end)))
		latest, err := i.Inspect(ctx, found.Route.Kind, found.Route.Namespace, found.Route.Name)
		switch {
		case err == nil:
			found = latest
		case !kube.Retriable(err), ctx.Err() != nil, !time.Now().Before(end):
			return found, unmet, err
		}
	}
}

// unmet fails where waiting could never show that the goal is met.
func (found Inspection) unmet(goal Goal) (string, error) {
	if err := cmp.Or(found.Unknown, found.lacksSlices); err != nil {
		return "", fmt.Errorf("cannot tell what is ready: %w", err)
	}
	hasSlot := slices.ContainsFunc(found.Slots, func(slot SlotStatus) bool { return slot.Slot == goal.Slot })
	switch outcome := found.Result.Outcome; {
	case outcome == report.Skipped, !found.Route.Annotated():
		return "", errors.New(found.Result.Reason)
	case goal.Slot != "" && !hasSlot:
		return "", fmt.Errorf("%q is not one of its slots: status -o wide shows them", goal.Slot)
	case outcome == report.Invalid, outcome == report.Refused:
		return found.Result.Reason, nil
	}
	unmet := goal.Unmet(found.Route, found.Decision, found.Catalog)
	// A bridge can be out of date while every slot names what it should.
	hasBridge := slices.ContainsFunc(found.Decision.Slots, func(d selector.Choice) bool {
		return d.Bridge != "" && cmp.Or(goal.Slot, d.Slot.ID) == d.Slot.ID
	})
	if unmet == "" && hasBridge && found.Result.Outcome == report.Stale {
		return "no run has made this change yet: " + found.Result.Reason, nil
	}
	return unmet, nil
}
