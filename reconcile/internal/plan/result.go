package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// Result describes the route as the plan finds it. One whose traffic has to move is Stale.
func (p *Plan) Result() report.Result {
	result := p.outcome()
	if back := p.Decision.WayBack; back != "" {
		result.LosesWayBack = true
		note := "it had a way back to " + back + ", and now takes the Service in use as its home"
		result.Reason = strings.TrimPrefix(result.Reason+"; "+note, "; ")
	}
	return result
}

func (p *Plan) outcome() report.Result {
	switch {
	case p.skipped:
		return p.Route.Result(report.Skipped, "Kyverno skips this namespace by default: name it with -n if yours does not")
	case p.Incomplete:
		return p.Route.Result(report.Stale, "what it depends on has yet to be read")
	case p.Moves():
		return p.ResultAs(report.Stale, p.Changes())
	case p.Route.Deleting:
		return p.ResultAs(report.Skipped, "it is being deleted")
	case p.Route.Retired() && len(p.Unselected) == 0:
		return p.ResultAs(report.Skipped, cmp.Or(p.Route.OtherPrefix, "it is gone or no longer annotated"))
	case p.Decision.Invalid != nil:
		return p.ResultAs(report.Invalid, p.Decision.Invalid.Error())
	case p.Snapshot.Forbidden != nil:
		return p.ResultAs(report.Refused, p.Snapshot.Forbidden.Error())
	case p.Decision.OverLimit != "":
		return p.ResultAs(report.Refused, p.Decision.OverLimit)
	default:
		return p.ResultAs(p.worstSlot())
	}
}

// worstSlot returns the slots' outcome that has precedence, and its reason.
func (p *Plan) worstSlot() (worst report.Outcome, reason string) {
	worst = report.Current
	if len(p.Unselected) > 0 {
		worst = report.Unresolved
		reason = p.WhyUnselected
	}
	for i := range p.Decision.Slots {
		outcome, why := p.SlotOutcome(&p.Decision.Slots[i])
		if outcome.Precedes(worst) || (outcome == worst && reason == "") {
			worst = outcome
			reason = why
		}
	}
	return worst, reason
}

// SlotOutcome is the one verdict on a slot that is not to move now, and its reason.
func (p *Plan) SlotOutcome(d *selector.Choice) (report.Outcome, string) {
	health := p.health(d)
	switch {
	case d.Waiting() && health.Dead():
		return report.Waiting, fmt.Sprintf("%s, and has lost its backend %s", d.NoMatch, d.Owned(d.Slot.Backends))
	case d.Waiting():
		return report.Waiting, d.NoMatch
	case d.NoMatch != "":
		return report.Unresolved, d.NoMatch
	case health.Condition == selector.Broken:
		return report.Unresolved, d.Slot.ID + ": " + health.Reason
	case d.Unready != "":
		return report.Unready, d.Unready
	case health.Condition == selector.Unready && d.Bridge == "":
		return report.Unready, d.Slot.ID + ": " + health.Reason
	case d.Pinned():
		return report.Pinned, d.Slot.ID + ": pinned to " + d.Options.Pin
	case d.Held():
		return report.Held, d.Hold.Reason
	case d.AwayFromHome() != "":
		return report.Current, d.AwayFromHome()
	case d.AlsoMatches() != nil:
		const cure = "narrow the selector, or set a strategy such as backend-strategy: newest"
		return report.Current, fmt.Sprintf("%s: ambiguous: %s matches too, and is no successor: %s", d.Slot.ID, d.AlsoMatches().Name, cure)
	default:
		return report.Current, ""
	}
}

// health knows of a bridge that has been written since the snapshot.
func (p *Plan) health(d *selector.Choice) selector.Health {
	if p.wroteBridge(d) && d.Slot.Backends[0].Name == d.Bridge {
		return selector.Health{}
	}
	return selector.HealthOf(p.Snapshot.Catalog, &p.Route.Route, d.Slot, d)
}

// ResultAs describes the route's slots as the plan finds them, under the given outcome.
func (p *Plan) ResultAs(outcome report.Outcome, reason string) report.Result {
	result := p.Route.Result(outcome, reason)
	result.Backends = report.Backends(p.Decision)
	result.Dangling = len(p.Unselected)
	result.RecordDue = p.needsRecord() || p.NeedsDisowning()
	result.Paused = record.Paused(p.Route.Pause, p.Snapshot.Seen.Now) != nil
	for i := range p.Decision.Slots {
		d := &p.Decision.Slots[i]
		if p.health(d).Dead() && !slices.Contains(p.Unselected, d.Slot) {
			result.Dangling++
		}
		if d.AlsoMatches() != nil {
			result.Ambiguous++
		}
		result.AwayFromHome = cmp.Or(result.AwayFromHome, d.AwayFromHome())
		result.Pinned = result.Pinned || d.Pinned()
		result.Held = result.Held || d.Held()
	}
	return result
}

// Changes describes the writes that are needed.
func (p *Plan) Changes() string {
	var changes []string
	for i, backend := range report.Backends(p.Decision) {
		if p.Decision.Slots[i].Stale() {
			changes = append(changes, backend.Change())
		}
	}
	if p.NeedsBridgeWrites() {
		changes = append(changes, p.Bridges.Changes...)
	}
	return strings.Join(changes, ", ")
}
