package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

type watchFlags struct {
	forever  bool
	duration time.Duration
	address  string
}

func (w *watchFlags) group() flagGroup {
	return group("Watching", func(f *pflag.FlagSet) {
		f.DurationVar(&w.duration, "watch-for", 0, "make the pass, and follow changes for this long")
		f.BoolVar(&w.forever, "watch", false, "make the pass, and follow changes until stopped")
		f.StringVar(&w.address, "listen-address", ":8080", "where --watch serves /healthz, /readyz and /metrics")
	})
}

func (w *watchFlags) enabled() bool { return w.forever || w.duration > 0 }

func (w *watchFlags) run(ctx context.Context, reconciler *reconcile.Reconciler, publish publisher, log *slog.Logger) (report.Report, error) {
	live := metrics.NewLive()
	var ready atomic.Bool
	if w.forever {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", w.address)
		if err != nil {
			return report.Report{}, fmt.Errorf("--listen-address: %w", err)
		}
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", live)
		mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
		mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
			if !ready.Load() {
				http.Error(w, "not following the cluster", http.StatusServiceUnavailable)
			}
		})
		server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
	}
	return reconciler.Watch(ctx, w.duration, func(ctx context.Context, results report.Report) {
		live.Observe(results)
		ready.Store(!results.Partial)
		// The next push makes up for this one, so only the last decides the exit code.
		if err := publish(ctx, results); err != nil && ctx.Err() == nil {
			log.Warn("Could not push metrics", "error", err)
		}
	}), nil
}
