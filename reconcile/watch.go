package reconcile

import (
	"context"
	"errors"
	"time"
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

// watch is a run that goes on after its first pass.
type watch struct {
	*run
	endless bool
}

// await returns when the watch should end, with what cut its first pass short, if
// anything did. A first pass that outlasts the timeout is no longer waited for.
func (w *watch) await(ctx context.Context, timeout, duration time.Duration) (cutShort error) {
	passing, cancel := withTimeout(ctx, timeout)
	defer cancel()
	if !w.awaitPass(passing) {
		cutShort = context.Cause(passing)
	}
	<-w.listed
	if ctx.Err() != nil || !w.followed.Load() {
		return cutShort
	}
	w.queue.ReserveCap()
	w.reader.log.Info("Watching for changes")
	if w.endless {
		<-ctx.Done()
	} else {
		pause(ctx, duration-time.Since(w.started))
	}
	select {
	case <-w.passed:
		return nil
	default:
		return cutShort
	}
}

// publish returns when ctx ends.
func (w *watch) publish(ctx context.Context, publish func(context.Context, Report)) {
	<-w.listed
	waiting, cancel := context.WithTimeout(ctx, firstReportDelay)
	defer cancel()
	w.awaitPass(waiting)
	for last := (time.Time{}); ctx.Err() == nil && w.followed.Load(); pause(ctx, publishPause) {
		if w.status.takeChanged() || time.Since(last) >= heartbeat {
			last = time.Now()
			publish(ctx, w.dated(w.status.report(w.repairsSince())))
		}
	}
}

// renewCap returns when ctx ends.
func (w *watch) renewCap(ctx context.Context) {
	for pause(ctx, time.Minute) {
		w.queue.Renew()
	}
}

func (w *watch) repairsSince() time.Time {
	if w.endless {
		return time.Now().Add(-repairMemory)
	}
	return w.started
}

// dated has the report end now, and last as long as the first pass has.
func (w *watch) dated(report Report) Report {
	report.Ended = time.Now()
	select {
	case <-w.passed:
		report.Duration = w.passTook
	default:
		report.Duration = report.Ended.Sub(w.started)
	}
	return report
}
