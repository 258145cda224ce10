package inspect

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/events"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// recordNoticed puts the moves that admission has made into the route's record, and sends their
// Events. It moves nothing. Whatever it cannot do is left to the next run, so it has no error.
func (i *Inspector) recordNoticed(ctx context.Context, object metav1.Object, catalog catalog.Catalog) {
	now := time.Now()
	route := snapshot.NewRoute(i.scope.Config, object)
	decision := selector.Notice(&route.Route, catalog, now)
	stamp, advances := route.NextStamp(now)
	if i.dryRun || len(decision.Noticed) == 0 || !advances {
		return
	}
	// No run sends the Event of a move that is in the record, so a user who may not send it writes neither.
	announcements := events.ForNoticed(route, decision.Noticed)
	trial := kube.Create(kube.Events, announcements[0])
	trial.DryRun = true
	if i.client.Write(ctx, trial, nil) != nil {
		return
	}
	if i.client.Write(ctx, kube.Annotate(&route.Route, route.Version, decision.Stamp(&route.Route, stamp)), nil) != nil {
		return
	}
	for _, event := range announcements {
		_ = i.client.Write(ctx, kube.Create(kube.Events, event), nil) // The move has been made and recorded all the same.
	}
}
