// Package reconcile lists annotated routes, decides which have gone stale,
// stamps those so that Kyverno runs again, verifies the replies, and reports.
// It writes a route's spec only while Kyverno is down.
// docs/architecture.md follows a route through it.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/probe"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// Options configure a Reconciler.
type Options struct {
	config.Scope
	DryRun config.DryRun
	// Concurrency is the number of repairs in flight. Zero starts with 5, and goes up
	// to 20 once the policy has shown itself in force.
	Concurrency int
	// MaxPatches caps the repairs of a pass, or of a minute of watching. Zero means no cap.
	MaxPatches int
	// Timeout bounds a pass and, while watching, each attempt at a route. Zero means no bound.
	Timeout time.Duration
	// Probe has the run connect to the candidates of a slot that has several.
	Probe bool
	// Log may be nil.
	Log *slog.Logger
	// Progress, if set, is called as a pass finishes the routes that need a request.
	Progress func(done, total int)
}

// Reconciler makes passes over one cluster.
type Reconciler struct {
	options Options
	client  *kube.Client
	dial    probe.Dialer
}

// New returns a Reconciler. It makes no request.
func New(cluster *rest.Config, options Options) (*Reconciler, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	client, err := kube.New(cluster, options.DryRun != config.DryRunNone, options.Log)
	if err != nil {
		return nil, fmt.Errorf("make an API client: %w", err)
	}
	return &Reconciler{options: options, client: client, dial: probe.Dial}, nil
}

// Pass evaluates every annotated route in scope once, and repairs the stale
// ones. When ctx ends it starts no new work and still returns a report.
func (r *Reconciler) Pass(ctx context.Context) report.Report {
	ctx, stop := deadline.WithTimeout(ctx, r.options.Timeout)
	run := r.newRun(ctx, false)

	run.startListing(ctx)
	run.startPlanning(ctx)
	cutShort := run.awaitRepairs(ctx)
	stop()
	run.close()

	result := run.report(time.Time{}, cutShort)
	result.Duration = result.Ended.Sub(run.started)
	return result
}

// MissingNamespaces returns those of the scope that do not exist. One that the user
// may not read counts as existing.
func (r *Reconciler) MissingNamespaces(ctx context.Context) []string {
	return source.MissingNamespaces(ctx, r.client, r.options.Namespaces)
}
