package reconcile

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

const (
	// A watch publishes at most and at least this often.
	publishPause = time.Second
	heartbeat    = 30 * time.Second
	// firstReportDelay is how long the first report waits for the repairs of the first pass.
	firstReportDelay = 3 * time.Second
	// repairMemory is how long an endless watch goes on reporting a repair, so
	// that a scrape sees it.
	repairMemory = 5 * time.Minute
)

var errWatchEnded = errors.New("the watch ended")

// Watch makes a pass, and follows Services and routes from its lists on. It ends
// when the pass and the duration are both over; for a duration of zero, when ctx
// ends. It calls publish, one call at a time, with the latest result for every
// route, and returns the last such report.
func (r *Reconciler) Watch(ctx context.Context, duration time.Duration, publish func(context.Context, report.Report)) report.Report {
	ctx, stop := context.WithCancelCause(ctx)
	w := &watch{run: r.newRun(ctx, true), options: &r.options, duration: duration}

	w.startListing(ctx)
	w.startPlanning(ctx)
	var background sync.WaitGroup
	background.Go(func() { w.renewCap(ctx) })
	background.Go(func() { w.publish(ctx, publish) })
	cutShort := w.await(ctx)
	stop(errWatchEnded)
	background.Wait()
	w.close()

	return w.report(w.repairsSince(), cutShort)
}

// watch is a run that goes on after its first pass.
type watch struct {
	*run
	options *Options
	// duration is zero for a watch without end.
	duration time.Duration
}

// await returns when the watch should end, with what cut its first pass short, if
// anything did. A first pass that outlasts the timeout is no longer waited for.
func (w *watch) await(ctx context.Context) error {
	passing, cancel := deadline.WithTimeout(ctx, w.options.Timeout)
	defer cancel()
	cutShort := w.awaitRepairs(passing)
	<-w.listed
	if ctx.Err() != nil || !w.followed.Load() {
		return cutShort
	}
	w.queue.ReserveCap()
	w.options.Log.Info("Watching for changes")
	if w.duration == 0 {
		<-ctx.Done()
	} else {
		deadline.Sleep(ctx, w.duration-time.Since(w.started))
	}
	if w.firstPass.isOver() {
		return nil
	}
	return cutShort
}

// publish returns when ctx ends.
func (w *watch) publish(ctx context.Context, publish func(context.Context, report.Report)) {
	<-w.listed
	waiting, cancel := context.WithTimeout(ctx, firstReportDelay)
	defer cancel()
	_ = w.awaitRepairs(waiting) // A pass that takes longer is reported as far as it has come.

	var last time.Time
	for ctx.Err() == nil && w.followed.Load() {
		resultsChanged := w.ledger.takeChanged()
		feedsChanged := w.feeds.Down.TakeChanged()
		if resultsChanged || feedsChanged || time.Since(last) >= heartbeat {
			last = time.Now()
			publish(ctx, w.report(w.repairsSince(), nil))
		}
		deadline.Sleep(ctx, publishPause)
	}
}

// renewCap returns when ctx ends.
func (w *watch) renewCap(ctx context.Context) {
	for deadline.Sleep(ctx, time.Minute) {
		w.queue.Renew()
	}
}

func (w *watch) repairsSince() time.Time {
	if w.duration == 0 {
		return time.Now().Add(-repairMemory)
	}
	return w.started
}
