package inspect

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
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
	if i.createEvent(ctx, announcements[0], true) != nil {
		return
	}
	change, err := kube.Annotate(&route.Route, route.Version, decision.Stamp(&route.Route, stamp))
	if err != nil || i.client.Write(ctx, change, nil) != nil {
		return
	}
	for _, event := range announcements {
		_ = i.createEvent(ctx, event, false) // The move has been made and recorded all the same.
	}
}

func (i *Inspector) createEvent(ctx context.Context, event *corev1.Event, dryRun bool) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	ref := kube.Ref{Resource: kube.Events, Namespace: event.Namespace}
	return i.client.Write(ctx, kube.Change{Method: http.MethodPost, Ref: ref, Body: body, DryRun: dryRun}, nil)
}
