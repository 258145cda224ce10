package direct

import (
	"context"
	"errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ErrUntouched is for a write that passed without a policy of ours having seen it.
var ErrUntouched = errors.New("a dry run passed untouched, so Kyverno or its policy is gone")

// Try returns nil if our policy is in force for a route. It sends a dry run with no selector and a damaged state. The
// policies make no lookup for that, so nothing that is slow about the route counts, and they put the stored state back.
func Try(ctx context.Context, client *kube.Client, target *route.Route) error {
	const damaged = "?"
	annotations := map[string]*string{}
	for _, key := range target.OwnKeys() {
		annotations[key] = nil
	}
	annotations[target.Config.Key("match-labels")] = new("-")
	annotations[target.Config.StateKey()] = new(damaged)
	change := kube.Annotate(target, "", annotations)
	change.DryRun = true
	reply := target.Kind.New()
	switch err := client.Write(ctx, change, reply); {
	case err != nil:
		return err
	case reply.GetDeletionTimestamp() != nil:
		return errors.New("the route is being deleted, so the policies pass over it")
	case reply.GetAnnotations()[target.Config.StateKey()] == damaged:
		return ErrUntouched
	default:
		return nil
	}
}

// ShowsDown reports whether an error of Try shows that our policy did not answer. Any other shows nothing.
func ShowsDown(err error) bool { return errors.Is(err, ErrUntouched) || kube.OwnWebhookFailed(err) }
