package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
)

// errOvertaken means that someone else, such as an overlapping Job, wrote the route first.
var errOvertaken = errors.New("the route was written since it was read")

// stamp proposes a plan to admission. It returns the route as admission left
// it, or nil if that is gone or no longer ours. A real stamp applies only to the
// version that was read, so of two runs only one makes a repair. The other gets
// errOvertaken, with the route as it is now.
func (t *task) stamp(ctx context.Context, p *plan.Plan, stamp string, dryRun bool) (*snapshot.Route, error) {
	route := p.Route
	if !dryRun && t.Kyverno.IsDown(&route.Route) {
		return t.stampDirectly(ctx, p, stamp)
	}
	version := route.Version
	if dryRun {
		version = ""
	}
	change := kube.Annotate(&route.Route, version, p.Decision.Stamp(&route.Route, stamp))
	change.DryRun = dryRun
	reply, err := t.patch(ctx, route, change)
	if kube.Conflict(err) {
		return t.reread(ctx, route)
	}
	if err != nil && !kube.KyvernoFailed(err) {
		t.unanswered = append(t.unanswered, stamp)
	}
	return reply, err
}

// stampDirectly is stamp while Kyverno is down. It reads the Services again, as the policies would have.
func (t *task) stampDirectly(ctx context.Context, p *plan.Plan, stamp string) (*snapshot.Route, error) {
	fresh, err := t.Refresher.Refresh(ctx, p.Route, t.freshAfter)
	if err != nil {
		return nil, err
	}
	stored, err := t.Client.ReadRoute(ctx, &p.Route.Route)
	switch {
	case err != nil:
		return nil, source.ReadError{Err: err}
	case stored == nil:
		return nil, nil
	case stored.GetResourceVersion() != p.Route.Version:
		return t.standIn(stored)
	}
	request := direct.Request{Config: t.Scope.Config, Annotations: map[string]*string{}, Services: fresh.Catalog}
	for key, text := range p.Decision.Stamp(&p.Route.Route, stamp) {
		request.Annotations[key] = &text
	}
	written, err := request.Write(ctx, t.Client, stored)
	if kube.Conflict(err) {
		return t.reread(ctx, p.Route)
	}
	if err != nil {
		t.unanswered = append(t.unanswered, stamp)
		return nil, err
	}
	t.wroteDirectly = true
	return snapshot.KeepRoute(t.Scope, written), nil
}

// reread stands in for the reply to a stamp that met a conflict.
func (t *task) reread(ctx context.Context, route *snapshot.Route) (*snapshot.Route, error) {
	stored, err := t.Client.ReadRoute(ctx, &route.Route)
	if err != nil {
		return nil, source.ReadError{Err: err}
	}
	if stored == nil {
		return nil, nil
	}
	return t.standIn(stored)
}

// standIn takes a route that has been written since the plan, for the reply to a stamp.
func (t *task) standIn(stored kube.Object) (*snapshot.Route, error) {
	latest := snapshot.KeepRoute(t.Scope, stored)
	stampedByUs := slices.Contains(t.unanswered, stored.GetAnnotations()[t.Scope.TimestampKey()])
	if isGone(latest) || stampedByUs {
		return latest, nil
	}
	return latest, errOvertaken
}

// isGone reports whether a reply shows a route that is deleted, or no longer ours.
func isGone(reply *snapshot.Route) bool { return reply == nil || reply.Retired() }

func (r *Repairer) patch(ctx context.Context, route *snapshot.Route, change kube.Change) (*snapshot.Route, error) {
	reply := route.Kind.New()
	err := r.Client.Write(ctx, change, reply)
	switch {
	case kube.Missing(err) && !kube.Refused(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("stamp: %w", err)
	case reply.GetName() != route.Name:
		return nil, errors.New("the reply is not the object that was stamped")
	default:
		return snapshot.KeepRoute(r.Scope, reply), nil
	}
}
