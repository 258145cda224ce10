// Package reconcile lists annotated routes, decides which have gone stale,
// stamps those so that Kyverno runs again, verifies the replies, and reports.
// It never writes a route's spec. docs/architecture.md follows a route through it.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// Reconciler makes passes over one cluster.
type Reconciler struct {
	options Options
	inputs  inputs
	client  *kube.Client
	log     *slog.Logger
}

// New returns a Reconciler. It makes no request.
func New(config *rest.Config, options Options) (*Reconciler, error) {
	log := cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	client, err := kube.New(config, options.DryRun != DryRunNone, log)
	if err != nil {
		return nil, fmt.Errorf("make an API client: %w", err)
	}
	r := &Reconciler{options: options, client: client, log: log}
	r.inputs = newInputs(&r.options, false)
	return r, nil
}

func (r *Reconciler) newRefresher() *refresher {
	return &refresher{options: &r.options, client: r.client, inputs: r.inputs, reads: map[readKey]*sharedRead{}}
}

// Pass evaluates every annotated route in scope once, and repairs the stale
// ones. When ctx ends it starts no new work and still returns a report.
func (r *Reconciler) Pass(ctx context.Context) Report {
	ctx, stop := withTimeout(ctx, r.options.Timeout)
	run := startRun(ctx, r, false)
	run.awaitPass(ctx)
	cutShort := context.Cause(ctx)
	stop()
	report := run.finish(time.Time{}, cutShort)
	report.Ended = time.Now()
	report.Duration = report.Ended.Sub(run.started)
	return report
}

// Watch makes a pass, and follows Services and routes from its lists on. It ends
// when the pass and the duration are both over; for a duration of zero, when ctx
// ends. It calls publish, one call at a time, with the latest result for every
// route, and returns the last such report.
func (r *Reconciler) Watch(ctx context.Context, duration time.Duration, publish func(context.Context, Report)) Report {
	ctx, stop := context.WithCancelCause(ctx)
	w := &watch{run: startRun(ctx, r, true), endless: duration == 0}
	go w.renewCap(ctx)
	published := make(chan struct{})
	go func() {
		defer close(published)
		w.publish(ctx, publish)
	}()
	cutShort := w.await(ctx, r.options.Timeout, duration)
	stop(errWatchEnded)
	<-published
	return w.dated(w.finish(w.repairsSince(), cutShort))
}

// MissingNamespaces returns those of the scope that do not exist. One that the user
// may not read counts as existing.
func (r *Reconciler) MissingNamespaces(ctx context.Context) (missing []string) {
	for _, name := range r.options.Namespaces {
		if err := r.client.Get(ctx, kube.Ref{Resource: kube.Namespaces, Name: name}, nil); apierrors.IsNotFound(err) && !kube.FromProxy(err) {
			missing = append(missing, name)
		}
	}
	return missing
}
