package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/selector"
)

// plan is what one route needs, given one snapshot. Making it takes no request.
type plan struct {
	route    *route
	snapshot snapshot
	decision selector.Decision
	bridges  bridge.Plan
	// unselected are the slots that are left on the placeholder, and whyUnselected the reason.
	unselected    []*selector.Slot
	whyUnselected string
	// skipped is whether Kyverno ignores the route's namespace.
	skipped bool
	// incomplete is whether the snapshot lacks a namespace that the route looks into, or endpoints that it asks for.
	incomplete bool
	// bridgesWritten is whether they have been made right since the snapshot.
	bridgesWritten bool
}

func newPlan(o *Options, route *route, s snapshot) plan {
	p := plan{route: route, snapshot: s, skipped: o.skips(route.Namespace)}
	if p.skipped {
		return p
	}
	if !route.deleting {
		p.decision = o.Decide(&route.Route, s.catalog)
		p.unselected, p.whyUnselected = o.Unselected(&route.Route, p.decision, s.catalog)
	}
	if o.Bridges && route.Kind == selector.Ingress {
		owner := bridge.Owner{Resolver: o.Resolver, NamespacedName: types.NamespacedName{Namespace: route.Namespace, Name: route.Name}, UID: route.uid}
		p.bridges = owner.Plan(p.decision, s.bridges[route.Name])
	}
	return p
}

// planFromCache is newPlan for a snapshot that holds only what is in scope.
func planFromCache(o *Options, route *route, s snapshot) plan {
	if !o.skips(route.Namespace) && (o.readsOutsideScope(route) || !s.hasEndpoints && route.AsksReadiness()) {
		return plan{route: route, incomplete: true}
	}
	return newPlan(o, route, s)
}

// routesToPlan returns the snapshot's routes that are annotated or dead, and the
// Ingresses in scope that have left bridges behind.
func routesToPlan(o *Options, namespace string, s snapshot, ingressesListed bool) []*route {
	routes := slices.DeleteFunc(slices.Clone(s.routes), func(r *route) bool {
		_, hasBridges := s.bridges[r.Name]
		if r.Annotated() || r.otherPrefix != "" || hasBridges && r.Kind == selector.Ingress {
			return false
		}
		dead, _ := o.Unselected(&r.Route, selector.Decision{}, s.catalog)
		return len(dead) == 0
	})
	if o.Bridges && ingressesListed && !o.filtersRoutes() && !o.skips(namespace) {
		for owner := range s.bridges {
			if former := formerIngress(namespace, owner); s.route(former) == nil {
				routes = append(routes, former)
			}
		}
	}
	return routes
}

// needsStamp reports whether admission would change the route, and may be asked to.
func (p *plan) needsStamp() bool { return p.decision.Stale() && p.decision.OverLimit == "" }

func (p *plan) needsBridgeWrites() bool { return len(p.bridges.Writes) > 0 && !p.bridgesWritten }

func (p *plan) needsWrite() bool { return p.needsStamp() || p.needsBridgeWrites() }

// needsRefresh reports whether the plan may be wrong in a way that no reply to a
// stamp would show: the route may have been read after the Services.
func (p *plan) needsRefresh() bool {
	return p.incomplete || p.needsBridgeWrites() || !p.needsStamp() && p.decision.OverLimit == "" &&
		(len(p.unselected) > 0 || slices.ContainsFunc(p.decision.Slots, func(d selector.SlotDecision) bool { return d.NoMatch != "" || d.Unready != "" }))
}

// stampNeedsMissingBridge reports whether a stamp would move traffic to a bridge that does not exist.
func (p *plan) stampNeedsMissingBridge() bool {
	return slices.ContainsFunc(p.decision.Slots, func(d selector.SlotDecision) bool {
		return d.Stale() && d.Want[0].Name == d.Bridge && p.lacks(&d, d.Want)
	})
}

// lacks reports whether one of a slot's backends does not exist.
func (p *plan) lacks(d *selector.SlotDecision, backends selector.Backends) bool {
	if p.bridgesWritten && len(d.Chosen) > 0 && backends[0].Name == d.Bridge {
		return false
	}
	return p.snapshot.catalog.Lacks(p.route.Namespace, d.Owned(backends))
}

// result describes the route as the plan finds it. One that needs a write is Stale.
func (p *plan) result() Result {
	switch {
	case p.skipped:
		return p.route.result(Skipped, "Kyverno skips this namespace by default: name it with -n if yours does not")
	case p.incomplete:
		return p.route.result(Stale, "what it depends on has yet to be read")
	case p.needsWrite():
		return p.resultAs(Stale, p.changes())
	case p.route.deleting:
		return p.resultAs(Skipped, "it is being deleted")
	case p.route.retired() && len(p.unselected) == 0:
		return p.resultAs(Skipped, cmp.Or(p.route.otherPrefix, "it is gone or no longer annotated"))
	case p.decision.Invalid != nil:
		return p.resultAs(Invalid, p.decision.Invalid.Error())
	case p.snapshot.forbidden != nil:
		return p.resultAs(Refused, p.snapshot.forbidden.Error())
	case p.decision.OverLimit != "":
		return p.resultAs(Refused, p.decision.OverLimit)
	}
	outcome, reason := Current, ""
	if len(p.unselected) > 0 {
		outcome, reason = Unresolved, p.whyUnselected
	}
	for i := range p.decision.Slots {
		if o, why := p.slotOutcome(&p.decision.Slots[i]); o.precedes(outcome) {
			outcome, reason = o, why
		}
	}
	return p.resultAs(outcome, reason)
}

// slotOutcome is that of a slot which admission would not change.
func (p *plan) slotOutcome(d *selector.SlotDecision) (Outcome, string) {
	switch {
	case d.Waiting() && p.dangles(d):
		return Waiting, fmt.Sprintf("%s, and has lost its backend %s", d.NoMatch, d.Owned(d.Slot.Backends))
	case d.Waiting():
		return Waiting, d.NoMatch
	case d.NoMatch != "":
		return Unresolved, d.NoMatch
	case d.Unready != "":
		return Unready, d.Unready
	case d.Pinned():
		return Pinned, d.Slot.ID + ": pinned to " + d.Options.Pin
	default:
		return Current, ""
	}
}

// dangles reports whether a slot leads nowhere. One that still waits for its first Service does not count.
func (p *plan) dangles(d *selector.SlotDecision) bool {
	if d.Waiting() && d.Slot.Backends[0].Name == selector.Placeholder {
		return false
	}
	emptied := d.Bridge != "" && d.NoMatch != "" && !d.Pinned() && (!d.Waiting() || d.Slot.Backends[0].Name == d.Bridge)
	// Under wait, nothing else would show that its Service has lost the port.
	return emptied || p.lacks(d, d.Slot.Backends) || d.Waiting() && p.snapshot.catalog.Health(&p.route.Route, d.Slot).Dead != ""
}

// resultAs describes the route's slots as the plan finds them, under the given outcome.
func (p *plan) resultAs(outcome Outcome, reason string) Result {
	result := p.route.result(outcome, reason)
	result.Backends, result.Dangling = Backends(p.decision), len(p.unselected)
	for i := range p.decision.Slots {
		d := &p.decision.Slots[i]
		if p.dangles(d) {
			result.Dangling++
		}
		if d.Ambiguous() {
			result.Ambiguous++
		}
		result.Pinned = result.Pinned || d.Pinned()
	}
	return result
}

// changes describes the writes that are needed.
func (p *plan) changes() string {
	var changes []string
	for i, backend := range Backends(p.decision) {
		if p.decision.Slots[i].Stale() {
			changes = append(changes, backend.change())
		}
	}
	if p.needsBridgeWrites() {
		changes = append(changes, p.bridges.Changes...)
	}
	return strings.Join(changes, ", ")
}
