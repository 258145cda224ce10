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
// next turn holds no slot, and joins the back of its namespace's line.
type retries struct {
	quick      int
	watchDelay time.Duration
}

// after decides what follows a turn: whether its result is reported, and whether
// and when there is another.
func (r *retries) after(retry Retry, watching bool) (report, again bool, delay time.Duration) {
	if (retry == Soon || retry == AfterTimeout) && r.quick < maxRetries {
		delay = wait.Jitter(firstDelay<<r.quick/2, 2)
		if r.quick++; retry == AfterTimeout {
			r.quick = maxRetries
		}
		return retry == AfterTimeout && watching, true, delay
	}
	if retry == Never || !watching {
		return true, false, 0
	}
	r.watchDelay = min(max(firstWatchDelay, 2*r.watchDelay), lastWatchDelay)
	return true, true, wait.Jitter(r.watchDelay, 0.2)
}
