package queue

import (
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// A fault that may pass is tried again this often before it is reported. A
	// write that timed out is tried only once more.
	maxRetries = 5
	firstDelay = 100 * time.Millisecond
	// A watch goes on trying what it has reported, with delays between these.
	firstWatchDelay = time.Second
	lastWatchDelay  = 2 * time.Minute
)

// Retry says whether another turn could end better.
type Retry int

const (
	// Never is for a result that only a change in the cluster can alter.
	Never Retry = iota
	// Soon is for a fault that may pass, such as a dropped connection.
	Soon
	// AfterTimeout is for a write that got no answer.
	AfterTimeout
	// Later is for a result that a pass accepts and a watch does not, such as a refusal.
	Later
)

// retries is the history of one route's failed turns. A route that waits for its
// next turn has no worker, and then joins the back of its namespace's line.
type retries struct {
	// quick counts the retries toward maxRetries.
	quick int
	// watchDelay is the latest delay after those.
	watchDelay time.Duration
}

// sequel is what follows a turn.
type sequel struct {
	// report is whether the turn's result stands.
	report bool
	// again is whether there is another turn, after the delay.
	again bool
	delay time.Duration
}

// after counts a turn, and decides what follows it.
func (r *retries) after(retry Retry, watching bool) sequel {
	mayPass := retry == Soon || retry == AfterTimeout
	if mayPass && r.quick < maxRetries {
		delay := wait.Jitter((firstDelay<<r.quick)/2, 2)
		if retry == AfterTimeout {
			r.quick = maxRetries
			return sequel{report: watching, again: true, delay: delay}
		}
		r.quick++
		return sequel{again: true, delay: delay}
	}
	if retry == Never || !watching {
		return sequel{report: true}
	}
	r.watchDelay = doubled(r.watchDelay, firstWatchDelay, lastWatchDelay)
	return sequel{report: true, again: true, delay: wait.Jitter(r.watchDelay, 0.2)}
}

// doubled returns twice the delay, within bounds.
func doubled(delay, least, most time.Duration) time.Duration {
	return min(max(least, 2*delay), most)
}

// reportOrRetry may do both in a watch. It drops an entry that gets no further turn.
func (q *Queue) reportOrRetry(e *entry, ending Ending) {
	next := e.retries.after(ending.Retry, q.options.Watching)
	if next.report {
		e.report()
	}
	if !next.again {
		delete(q.entries, e.key)
		return
	}
	e.delay = q.after(next.delay+ending.RetryAfter, func() {
		// The entry may have been removed while the timer waited for the lock.
		if q.entries[e.key] == e {
			q.enqueue(e)
		}
	})
}
