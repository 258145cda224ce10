package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// timestamp has milliseconds, so that each stamp differs from the last. That is
// how the policies know it for a stamp.
func timestamp() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

// errOvertaken means that someone else, such as an overlapping Job, wrote the route first.
var errOvertaken = errors.New("the route was written since it was read")

// stamp has admission run again on a route. It returns the route as admission left
// it, or nil if that is gone or no longer ours. A real stamp applies only to the
// version that was read, so of two runs only one makes a repair. The other gets
// errOvertaken, with the route as it is now.
func (t *task) stamp(ctx context.Context, route *route, dryRun bool) (*route, error) {
	type metadata struct {
		Annotations     map[string]string `json:"annotations"`
		ResourceVersion string            `json:"resourceVersion,omitempty"`
	}
	stamp := timestamp()
	change := metadata{Annotations: map[string]string{t.options.TimestampKey(): stamp}}
	if !dryRun {
		change.ResourceVersion = route.version
	}
	patch, err := json.Marshal(map[string]metadata{"metadata": change})
	if err != nil {
		return nil, err
	}
	reply, err := t.patch(ctx, route, kube.Change{Body: patch, DryRun: dryRun})
	if apierrors.IsConflict(err) && !kube.FromProxy(err) && !kube.Refused(err) {
		return t.reread(ctx, route)
	}
	if err != nil && !kube.KyvernoFailed(err) {
		t.unanswered = append(t.unanswered, stamp)
	}
	return reply, err
}

// reread stands in for the reply to a stamp that met a conflict.
func (t *task) reread(ctx context.Context, route *route) (*route, error) {
	items, _, err := kube.Source[kube.Object]{
		Ref: kube.Ref{Resource: kube.ResourceOf(route.Kind), Namespace: route.Namespace}, Name: route.Name, New: route.Kind.New,
		Keep: func(object kube.Object) kube.Object { return object },
	}.List(ctx, t.client)
	if err != nil {
		return nil, readError{err}
	}
	stored := items[route.Namespace][route.Name]
	if stored == nil {
		return nil, nil
	}
	latest := t.options.keepRoute(stored)
	stampedByUs := slices.Contains(t.unanswered, stored.GetAnnotations()[t.options.TimestampKey()])
	if latest == nil || latest.retired() || stampedByUs {
		return latest, nil
	}
	return latest, errOvertaken
}

// probeName is one that the policy never leaves in a slot that has a stored name.
const probeName = "ingress-reconciler-probe"

// policyInForce sends a dry run of a stamp that also gives a slot a made-up
// name. The policy replaces that with its choice or else with the stored name, so
// the answer does not depend on any Service.
func (w *writer) policyInForce(ctx context.Context, route *route, slot *selector.Slot) (bool, error) {
	type operation struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value string `json:"value"`
	}
	patch, err := json.Marshal([]operation{
		{"add", "/metadata/annotations/" + strings.ReplaceAll(w.options.TimestampKey(), "/", "~1"), timestamp()},
		{"replace", route.NamePointer(slot), probeName},
	})
	if err != nil {
		return false, err
	}
	switch reply, err := w.patch(ctx, route, kube.Change{Body: patch, PatchType: types.JSONPatchType, DryRun: true}); {
	// The same stamp without the name has just been admitted, so it is the name that was denied.
	case kube.Denied(err) && !strings.Contains(err.Error(), "limit exceeded"):
		return false, nil
	case apierrors.IsInvalid(err) && !kube.FromProxy(err), err == nil && (reply == nil || reply.retired()):
		return false, errUnsteady
	case err != nil:
		return false, err
	default:
		return !reply.Names(probeName), nil
	}
}

func (w *writer) patch(ctx context.Context, route *route, change kube.Change) (*route, error) {
	change.Method, change.Ref = http.MethodPatch, kube.RefOf(&route.Route)
	reply := route.Kind.New()
	switch err := w.client.Write(ctx, change, reply); {
	case apierrors.IsNotFound(err) && !kube.FromProxy(err) && !kube.Refused(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("stamp: %w", err)
	case reply.GetName() != route.Name:
		return nil, errors.New("the reply is not the object that was stamped")
	default:
		return w.options.keepRoute(reply), nil
	}
}
