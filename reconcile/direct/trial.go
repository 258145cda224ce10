package direct

import (
	"context"
	"errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ErrUntouched is for a write that passed without a policy of ours having seen it.
var ErrUntouched = errors.New("a dry run passed untouched, so Kyverno or its policy is gone")

// Trial is what a trivial dry run showed. With neither field set, it failed for another cause, and showed nothing.
type Trial struct {
	// Down is why our policy did not answer.
	Down error
	// Up is whether it did.
	Up bool
}

// Try sends a dry run of a route that has no selector and a damaged state. The policies make no lookup for that, so
// nothing that is slow about the route counts, and they put the stored state back.
func Try(ctx context.Context, client *kube.Client, target *route.Route) Trial {
	const damaged = "?"
	annotations := map[string]*string{}
	for _, key := range target.OwnKeys() {
		annotations[key] = nil
	}
	annotations[target.Config.Key("match-labels")] = new("-")
	annotations[target.Config.StateKey()] = new(damaged)
	change, err := kube.Annotate(target, "", annotations)
	if err != nil {
		return Trial{}
	}
	change.DryRun = true
	reply := target.Kind.New()
	switch err := client.Write(ctx, change, reply); {
	case kube.OwnWebhookFailed(err):
		return Trial{Down: err}
	case err != nil, reply.GetDeletionTimestamp() != nil:
		return Trial{}
	case reply.GetAnnotations()[target.Config.StateKey()] == damaged:
		return Trial{Down: ErrUntouched}
	default:
		return Trial{Up: true}
	}
}
