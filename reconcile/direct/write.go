package direct

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Write stores the request, and returns the route as it is then. The write takes the spec from its owners, whose next apply would
// meet a conflict, so a second one gives it back. If that fails, the repair stands, and Disown has to follow in this run or a later one.
func (r Request) Write(ctx context.Context, client *kube.Client, stored kube.Object) (kube.Object, error) {
	patch, err := r.Patch(stored)
	if err != nil {
		return nil, err
	}
	target := r.Config.FromObject(stored)
	written, err := send(ctx, client, &target, patch...)
	if err != nil {
		return nil, fmt.Errorf("write directly: %w", err)
	}
	if written.GetResourceVersion() == stored.GetResourceVersion() {
		// Nothing was stored, as in a dry run, so the reply to a second write would show the old route.
		return written, nil
	}
	restored, err := setOwners(ctx, client, &target, written, stored.GetManagedFields())
	if apierrors.IsConflict(err) {
		_ = Disown(ctx, client, &target) // A later run tries again.
	}
	if err == nil {
		written = restored
	}
	return written, nil
}

// Disown removes the field manager of direct writes from a route. What it had taken then has no owner, until the next apply.
func Disown(ctx context.Context, client *kube.Client, target *route.Route) error {
	stored, err := client.ReadRoute(ctx, target)
	if err != nil || stored == nil || !slices.ContainsFunc(stored.GetManagedFields(), snapshot.IsDirectOwner) {
		return err
	}
	_, err = setOwners(ctx, client, target, stored, stored.GetManagedFields())
	return err
}

func setOwners(
	ctx context.Context, client *kube.Client, target *route.Route, stored kube.Object, owners []metav1.ManagedFieldsEntry,
) (kube.Object, error) {
	owners = slices.DeleteFunc(slices.Clone(owners), snapshot.IsDirectOwner)
	if len(owners) == 0 {
		// The API server takes an empty list for no change, and one empty entry for none.
		owners = []metav1.ManagedFieldsEntry{{}}
	}
	return send(ctx, client, target, onlyVersion(stored), kube.NewOperation("add", "/metadata/managedFields", owners))
}

func send(ctx context.Context, client *kube.Client, target *route.Route, patch ...kube.Operation) (kube.Object, error) {
	reply := target.Kind.New()
	change := kube.JSONPatch(target, patch...)
	change.FieldManager = route.DirectManager
	return reply, client.Write(ctx, change, reply)
}
