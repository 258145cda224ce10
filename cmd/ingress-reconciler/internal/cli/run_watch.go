package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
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

// run returns the last report of the watch.
func (w *watchFlags) run(ctx context.Context, reconciler *reconcile.Reconciler, pusher *metrics.Pusher, log *slog.Logger) report.Report {
	live := metrics.NewLive()
	if w.forever {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", w.address)
		if err != nil {
			return neverBegan(fmt.Errorf("--listen-address: %w", err))
		}
		server := &http.Server{Handler: handler(live), ReadHeaderTimeout: 10 * time.Second}
		defer server.Close()
		go func() { _ = server.Serve(listener) }()
	}
	return reconciler.Watch(ctx, w.duration, func(ctx context.Context, latest report.Report) {
		live.Observe(latest)
		// The next push makes up for this one, so only the last decides the exit code.
		if err := pusher.Update(ctx, latest); err != nil && ctx.Err() == nil {
			log.Warn("Could not push metrics", "error", err)
		}
	})
}

// handler answers the kubelet's probes and Prometheus from the latest report.
func handler(live *metrics.Live) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", live)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !live.Complete() {
			http.Error(w, "not following the cluster", http.StatusServiceUnavailable)
		}
	})
	return mux
}
