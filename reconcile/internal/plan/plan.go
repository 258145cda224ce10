// Package plan works out what each route needs. It is pure: routes and a snapshot
// go in, and plans come out.
package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector"
)

// Plan is what one route needs, given one snapshot.
type Plan struct {
	Route    *snapshot.Route
	Snapshot snapshot.Snapshot
	Decision selector.Decision
	Bridges  bridge.Plan
	// Unselected are the slots that are left on the placeholder, and WhyUnselected the reason.
	Unselected    []*selector.Slot
	WhyUnselected string
	// Incomplete is whether the snapshot lacks a namespace that the route looks into,
	// or endpoints that it asks for. Nothing has been decided then.
	Incomplete bool
	// BridgesWritten is whether the bridges have been made right since the snapshot.
	BridgesWritten bool

	// skipped is whether Kyverno ignores the route's namespace.
	skipped bool
}

// New plans a route from a snapshot that has all that it depends on.
func New(scope *config.Scope, route *snapshot.Route, s snapshot.Snapshot) Plan {
	p := Plan{Route: route, Snapshot: s, skipped: scope.Skips(route.Namespace)}
	if p.skipped {
		return p
	}
	if !route.Deleting {
		p.Decision = scope.Decide(&route.Route, s.Catalog)
		p.Unselected, p.WhyUnselected = scope.Unselected(&route.Route, p.Decision, s.Catalog)
	}
	if scope.Bridges && route.Kind == selector.Ingress {
		owner := bridge.Owner{
			Resolver:       scope.Resolver,
			NamespacedName: types.NamespacedName{Namespace: route.Namespace, Name: route.Name},
			UID:            route.UID,
		}
		p.Bridges = owner.Plan(p.Decision, s.Bridges[route.Name])
	}
	return p
}

// FromCache is New for a snapshot that holds only what is in scope.
func FromCache(scope *config.Scope, route *snapshot.Route, s snapshot.Snapshot) Plan {
	lacksEndpoints := !s.HasEndpoints && route.AsksReadiness()
	incomplete := lacksEndpoints || route.LooksOutside(scope)
	if incomplete && !scope.Skips(route.Namespace) {
		return Plan{Route: route, Incomplete: true}
	}
	return New(scope, route, s)
}

// NeedsStamp reports whether admission would change the route, and may be asked to.
func (p *Plan) NeedsStamp() bool { return p.Decision.Stale() && p.Decision.OverLimit == "" }

// NeedsBridgeWrites reports whether a bridge of the route is wrong.
func (p *Plan) NeedsBridgeWrites() bool { return len(p.Bridges.Writes) > 0 && !p.BridgesWritten }

// NeedsWrite reports whether the route needs a stamp, or its bridges a write.
func (p *Plan) NeedsWrite() bool { return p.NeedsStamp() || p.NeedsBridgeWrites() }

// NeedsRefresh reports whether the plan may be wrong in a way that no reply to a
// stamp would show. That is so for a problem that it finds, because the route may
// have been read after the Services.
func (p *Plan) NeedsRefresh() bool {
	if p.Incomplete || p.NeedsBridgeWrites() {
		return true
	}
	if p.NeedsStamp() || p.Decision.OverLimit != "" {
		return false
	}
	hasProblem := func(d selector.SlotDecision) bool { return d.NoMatch != "" || d.Unready != "" }
	return len(p.Unselected) > 0 || slices.ContainsFunc(p.Decision.Slots, hasProblem)
}

// StampNeedsMissingBridge reports whether a stamp would move traffic to a bridge that does not exist.
func (p *Plan) StampNeedsMissingBridge() bool {
	return slices.ContainsFunc(p.Decision.Slots, func(d selector.SlotDecision) bool {
		movesToBridge := d.Stale() && d.Want[0].Name == d.Bridge
		return movesToBridge && !p.wroteBridge(&d) && p.Snapshot.Catalog.Service(p.Route.Namespace, d.Bridge) == nil
	})
}

// wroteBridge reports whether the slot's bridge exists now, whatever the snapshot says.
func (p *Plan) wroteBridge(d *selector.SlotDecision) bool {
	return p.BridgesWritten && d.Bridge != "" && len(d.Chosen) > 0
}
