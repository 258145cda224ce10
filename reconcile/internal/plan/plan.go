// Package plan works out what each route needs. It is pure: routes and a snapshot
// go in, and plans come out.
package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/hint"
	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Plan is what one route needs, given one snapshot.
type Plan struct {
	Route    *snapshot.Route
	Snapshot snapshot.Snapshot
	Decision selector.Decision
	Bridges  bridge.Plan
	// Unselected are the slots that are left on the placeholder, and WhyUnselected the reason.
	Unselected    []*route.Slot
	WhyUnselected string
	// Incomplete is whether the snapshot lacks a namespace that the route looks into.
	// Nothing has been decided then.
	Incomplete bool
	// BridgesWritten is whether the bridges have been made right since the snapshot.
	BridgesWritten bool

	// skipped is whether Kyverno ignores the route's namespace.
	skipped bool
}

// New plans a route from a snapshot that has all that it depends on.
func New(scope *config.Scope, r *snapshot.Route, s snapshot.Snapshot) Plan {
	p := Plan{Route: r, Snapshot: s, skipped: scope.Skips(r.Namespace)}
	if p.skipped {
		return p
	}
	if !r.Deleting {
		p.Decision = selector.Decide(&r.Route, s.Catalog, s.Seen)
		p.Unselected, p.WhyUnselected = hint.Unselected(&r.Route, p.Decision, s.Catalog, r.NearMiss)
	}
	if scope.Bridges && r.Kind == route.Ingress {
		owner := bridge.Owner{
			Config:         scope.Config,
			NamespacedName: types.NamespacedName{Namespace: r.Namespace, Name: r.Name},
			UID:            r.UID,
		}
		p.Bridges = owner.Plan(p.Decision, s.Bridges[r.Name])
	}
	return p
}

// FromCache is New for a snapshot that holds only what is in scope.
func FromCache(scope *config.Scope, route *snapshot.Route, s snapshot.Snapshot) Plan {
	if route.LooksOutside(scope) && !scope.Skips(route.Namespace) {
		return Plan{Route: route, Incomplete: true}
	}
	return New(scope, route, s)
}

// NeedsStamp reports whether a slot or the record has to change, and admission may be asked to.
func (p *Plan) NeedsStamp() bool { return p.MovesSlot() || p.needsRecord() }

// MovesSlot reports whether a slot has to change, and admission may be asked to.
func (p *Plan) MovesSlot() bool { return p.Decision.Stale() && p.Decision.OverLimit == "" }

// needsRecord is false while a namespace cannot be read, since what is known of it is then not true.
func (p *Plan) needsRecord() bool {
	return p.Decision.Record != nil && p.Decision.OverLimit == "" && p.Snapshot.Forbidden == nil
}

// NeedsDisowning reports whether the field manager of a direct write has to be removed.
func (p *Plan) NeedsDisowning() bool { return p.Route.HasDirectOwner && !p.skipped }

// Moves reports whether traffic has to go elsewhere. A write that only updates the record moves none.
func (p *Plan) Moves() bool { return p.MovesSlot() || p.NeedsBridgeWrites() }

// Leaves lists the Services that the plan takes traffic from because they cannot serve it.
func (p *Plan) Leaves() (left []types.NamespacedName) {
	for _, d := range p.Decision.Slots {
		if d.Why == "" || d.Why.Planned() || d.Bridge != "" {
			continue
		}
		for _, name := range d.InUse {
			service := types.NamespacedName{Namespace: d.From, Name: name}
			stays := slices.Contains(d.Chosen, d.Candidate(name))
			if !stays && route.CouldNameService(name) && !slices.Contains(left, service) {
				left = append(left, service)
			}
		}
	}
	return left
}

// NeedsBridgeWrites reports whether a bridge of the route is wrong.
func (p *Plan) NeedsBridgeWrites() bool { return len(p.Bridges.Writes) > 0 && !p.BridgesWritten }

// InvolvesBridges reports whether the route has a bridge, or may turn out to have one.
func (p *Plan) InvolvesBridges() bool {
	usesBridge := slices.ContainsFunc(p.Decision.Slots, func(d selector.Choice) bool { return d.Bridge != "" })
	return usesBridge || p.Incomplete || p.NeedsBridgeWrites()
}

// NeedsWrite reports whether the route needs a stamp, or its bridges a write.
func (p *Plan) NeedsWrite() bool { return p.NeedsStamp() || p.NeedsBridgeWrites() }

// NeedsRefresh reports whether the plan should come from a fresh read before it is believed.
// That is so for a problem that it finds, because the route may have been read after the
// Services, and for every write that is in no hurry. A rescue confirms only what it leaves.
func (p *Plan) NeedsRefresh() bool {
	switch {
	case p.Incomplete, p.NeedsBridgeWrites():
		return true
	case p.Decision.OverLimit != "":
		return false
	case p.MovesSlot():
		return !slices.ContainsFunc(p.Decision.Slots, func(d selector.Choice) bool { return d.Stale() && !d.Why.Planned() })
	case p.needsRecord(), p.NeedsDisowning():
		return true
	}
	worst, _ := p.worstSlot()
	return worst.Problem() || worst == report.Waiting
}

// StampNeedsMissingBridge reports whether a stamp would move traffic to a bridge that does not exist.
func (p *Plan) StampNeedsMissingBridge() bool {
	return slices.ContainsFunc(p.Decision.Slots, func(d selector.Choice) bool {
		movesToBridge := d.Stale() && d.Want[0].Name == d.Bridge
		return movesToBridge && !p.wroteBridge(&d) && p.Snapshot.Catalog.Service(p.Route.Namespace, d.Bridge) == nil
	})
}

// wroteBridge reports whether the slot's bridge exists now, whatever the snapshot says.
func (p *Plan) wroteBridge(d *selector.Choice) bool {
	return p.BridgesWritten && d.Bridge != "" && len(d.Chosen) > 0
}
