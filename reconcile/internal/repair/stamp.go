package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
	version := route.Version
	if dryRun {
		version = ""
	}
	change, err := kube.Annotate(&route.Route, version, p.Decision.Stamp(&route.Route, stamp))
	if err != nil {
		return nil, err
	}
	change.DryRun = dryRun
	reply, err := t.patch(ctx, route, change)
	if apierrors.IsConflict(err) && !kube.FromProxy(err) && !kube.Refused(err) {
		return t.reread(ctx, route)
	}
	if err != nil && !kube.KyvernoFailed(err) {
		t.unanswered = append(t.unanswered, stamp)
	}
	return reply, err
}

// reread stands in for the reply to a stamp that met a conflict.
func (t *task) reread(ctx context.Context, route *snapshot.Route) (*snapshot.Route, error) {
	items, _, err := kube.Source[kube.Object]{
		Ref:  kube.Ref{Resource: kube.ResourceOf(route.Kind), Namespace: route.Namespace},
		Name: route.Name,
		New:  route.Kind.New,
		Keep: func(object kube.Object) kube.Object { return object },
	}.List(ctx, t.Client)
	if err != nil {
		return nil, source.ReadError{Err: err}
	}
	stored := items[route.Namespace][route.Name]
	if stored == nil {
		return nil, nil
	}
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
