package repair

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// writeBridges makes the route's bridges right. Each write names the version that
// a refresh has shown, so one that succeeds needs no further check, and one that
// loses a race is planned again.
func (t *task) writeBridges(ctx context.Context) error {
	var last error
	for attempt := 0; ; attempt++ {
		if err := t.refresh(ctx); err != nil {
			return err
		}
		switch {
		case !t.plan.NeedsBridgeWrites():
			return nil
		case attempt == maxAttempts && apierrors.IsAlreadyExists(last):
			// A name that stays in use is held by someone else's EndpointSlice.
			return last
		case attempt == maxAttempts:
			return errUnsteady
		}
		last = t.writeAll(ctx, t.plan.Bridges.Writes)
		t.freshAfter = t.Refresher.Now()
		t.plan.BridgesWritten = last == nil
		if !lostRace(last) {
			return last
		}
	}
}

func lostRace(err error) bool {
	objectChanged := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	return objectChanged && !kube.FromProxy(err)
}

// writeAll returns the first error, after which it only withdraws: a slice must
// not be added to a Service that turned out to be someone else's.
func (t *task) writeAll(ctx context.Context, writes []bridge.Write) error {
	var first error
	for _, write := range writes {
		if first != nil && !write.Withdraws {
			continue
		}
		change := changeFor(t.plan.Route.Namespace, write)
		if err := t.Client.Write(ctx, change, nil); err != nil {
			first = cmp.Or(first, fmt.Errorf("write the bridge's %s: %w", change.Ref.Resource.Name, err))
			continue
		}
		t.noteBridgeChange(write)
	}
	return first
}

func changeFor(namespace string, write bridge.Write) kube.Change {
	ref := kube.Ref{Resource: kube.Services, Namespace: namespace, Name: write.Name}
	if write.Part == bridge.Slice {
		ref.Resource = kube.EndpointSlices
	}
	if write.Method == http.MethodPost {
		ref.Name = ""
	}
	return kube.Change{Method: write.Method, Ref: ref, Body: write.Body, Preconditions: write.Preconditions}
}

// noteBridgeChange counts only the last write to a bridge. Of two runs that share
// the work, the one that finishes it reports the change.
func (t *task) noteBridgeChange(write bridge.Write) {
	if write.Completes == "" {
		return
	}
	t.bridgeRepair.Changes = slices.Compact(append(t.bridgeRepair.Changes, write.Completes))
	if write.Slot != nil {
		t.bridgeRepair.WentWrong = append(t.bridgeRepair.WentWrong, dueSince(write.Slot))
	}
}
