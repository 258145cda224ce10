package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// maxAttempts bounds the writes of a command that meet a conflict, as they do beside a busy Job.
const maxAttempts = 10

// findCover finds out whether Kyverno is down. It returns false if neither a policy nor a direct write would see to a write of
// the route. That happens in a namespace that Kyverno skips. Routes in other namespaces tell that case from an outage.
func (i *Inspector) findCover(ctx context.Context, target *route.Route) bool {
	cause := direct.Try(ctx, i.client, target)
	isUntouched := errors.Is(cause, direct.ErrUntouched)
	if isUntouched && i.scope.DirectWrites {
		everywhere := *i
		everywhere.scope.Namespaces = nil
		everywhere.listRoutes(ctx, func(r *route.Route, _ metav1.Object) bool {
			i.kyverno.Witness(&snapshot.Route{Route: *r})
			return false
		})
	}
	// Check tries once more, so that one failed call, as to a replica that restarts, causes no direct write.
	return !direct.ShowsDown(cause) || i.kyverno.Check(ctx, target) || !isUntouched
}

// annotate sets annotations of an inspected route under a field manager, and removes those that are nil. It applies only to the spec and
// the pins that were inspected, and returns the route as admission left it. While Kyverno is down, it stores what that would have.
func (i *Inspector) annotate(ctx context.Context, found Inspection, manager string, annotations map[string]*string) (metav1.Object, error) {
	if !i.kyverno.IsDown(found.Route) {
		change := kube.AnnotateSameSpec(found.Route, found.Object, annotations)
		change.FieldManager = manager
		reply := found.Route.Kind.New()
		err := i.client.Write(ctx, change, reply)
		if !kube.OwnWebhookFailed(err) || !i.kyverno.Check(ctx, found.Route) {
			return reply, err
		}
	}
	if found.Unknown != nil {
		return nil, fmt.Errorf("a direct write, which is needed as Kyverno is down, has to read the Services: %w", found.Unknown)
	}
	// A listed route has been stripped of its managed fields.
	stored, err := i.Get(ctx, found.Route.Kind, found.Route.Namespace, found.Route.Name)
	if err != nil {
		return nil, err
	}
	stored.SetResourceVersion(found.Object.GetResourceVersion())
	request := direct.Request{Config: i.scope.Config, Annotations: annotations, Writer: manager, Services: found.Catalog}
	return request.Write(ctx, i.client, stored.(route.Object))
}

// annotateLatest is annotate for annotations that edit works out from the route. After a conflict it inspects
// the route again, and starts over. It also returns the inspection that the write was made from.
func (i *Inspector) annotateLatest(
	ctx context.Context, found Inspection, manager string, edit func(Inspection) (map[string]*string, error),
) (before Inspection, reply metav1.Object, err error) {
	uid := found.Object.GetUID()
	for range maxAttempts {
		annotations, err := edit(found)
		if err != nil {
			return found, nil, err
		}
		reply, err = i.annotate(ctx, found, manager, annotations)
		if !kube.Conflict(err) && !apierrors.IsInvalid(err) {
			return found, reply, err
		}
		latest, readErr := i.Inspect(ctx, found.Route.Kind, found.Route.Namespace, found.Route.Name)
		switch {
		case readErr != nil:
			return found, nil, readErr
		case latest.Object.GetUID() != uid:
			return found, nil, errChanged
		case apierrors.IsInvalid(err) && sameSpec(found.Object, latest.Object) && slices.Equal(found.Route.Pins, latest.Route.Pins):
			// It was no change that made the write invalid.
			return found, nil, err
		}
		found = latest
	}
	return found, nil, errChanged
}
