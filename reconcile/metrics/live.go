package metrics

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// Live serves the metrics of the latest report, with counters that start at
// zero with the process.
type Live struct {
	mutex    sync.Mutex
	since    time.Time
	totals   history
	registry *prometheus.Registry
	complete atomic.Bool
}

// NewLive returns a handler that has no metrics until the first Observe.
func NewLive() *Live { return &Live{since: time.Now(), registry: prometheus.NewRegistry()} }

// Observe counts a report as one pass.
func (l *Live) Observe(results report.Report) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.totals = l.totals.plus(historyOf(results))
	l.registry = gather(results, &l.totals, l.since)
	l.complete.Store(!results.Partial)
}

// Complete reports whether there has been a report, and the latest covered every route.
func (l *Live) Complete() bool { return l.complete.Load() }

func (l *Live) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mutex.Lock()
	registry := l.registry
	l.mutex.Unlock()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}
