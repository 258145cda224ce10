package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// writeBridges makes the route's bridges right. Each write names the version that
// a refresh has shown, so one that succeeds needs no further check, and one that
// loses a race is planned again.
func (t *task) writeBridges(ctx context.Context) error {
	var raced error
	for attempt := 0; ; attempt++ {
		if err := t.refresh(ctx); err != nil || !t.plan.needsBridgeWrites() {
			return err
		}
		if attempt == maxAttempts {
			// A name that stays in use is held by someone else's EndpointSlice.
			if apierrors.IsAlreadyExists(raced) {
				return raced
			}
			return errUnsteady
		}
		raced = t.writeAll(ctx, t.plan.bridges.Writes)
		t.freshAfter, t.plan.bridgesWritten = t.refresher.now(), raced == nil
		if !lostRace(raced) {
			return raced
		}
	}
}

func lostRace(err error) bool {
	return !kube.FromProxy(err) && (apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err))
}

// writeAll returns the first error, after which it only withdraws: a slice must
// not be added to a Service that turned out to be someone else's.
func (t *task) writeAll(ctx context.Context, writes []bridge.Write) (first error) {
	for _, w := range writes {
		if first != nil && !w.Withdraws {
			continue
		}
		err := t.client.Write(ctx, w.Change, nil)
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("write the bridge's %s: %w", w.Ref.Resource.Name, err))
		}
		if err == nil && w.Completes != "" {
			t.noteBridgeChange(w)
		}
	}
	return first
}

// noteBridgeChange takes the last write to a bridge. Of two runs that share the work,
// only the one that finishes it reports the change.
func (t *task) noteBridgeChange(w bridge.Write) {
	t.bridgeChanges = slices.Compact(append(t.bridgeChanges, w.Completes))
	if w.Slot != nil {
		t.bridgesDue = append(t.bridgesDue, t.plan.snapshot.catalog.DueSince(w.Slot))
	}
}
