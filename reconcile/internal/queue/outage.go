package queue

import "time"

const (
	// In an outage, one task is tried at a time, with delays between these.
	firstScoutDelay = 100 * time.Millisecond
	lastScoutDelay  = 3 * time.Second
	// A total outage is reported once the delay has grown to this.
	lastingScoutDelay = time.Second
)

// Outage says that a turn failed for want of the server that every stamp needs.
type Outage int

const (
	// NoOutage is for any other ending.
	NoOutage Outage = iota
	// Partial is for a failure that may be the route's own, so other routes still get their turn.
	Partial
	// Total is for a failure that every stamp would meet.
	Total
)

// outage holds the tasks of a watch that wait for an Outage to end. They are parked,
// and cost no request. One at a time gets a turn, as a scout. When a scout's turn
// meets no outage, all go back in line.
type outage struct {
	parked Fair[*entry]
	// total is the cause of a Total outage, in which only scouts stamp. Otherwise it is nil.
	total error
	// delay is the wait before the latest scout.
	delay time.Duration
	// timer is set during that wait.
	timer *time.Timer
}

// lasting reports whether the outage is more than a moment's, and so worth reporting.
func (o *outage) lasting() bool { return o.delay >= lastingScoutDelay }

func (q *Queue) park(e *entry) {
	e.parked = true
	q.outage.parked.Push(e.key.Namespace, e)
	q.reportIfBlocked(e)
	q.scheduleScout()
}

func (q *Queue) reportIfBlocked(e *entry) {
	blocked := q.outage.total != nil && q.outage.lasting()
	if blocked && !e.reported {
		e.reported = true
		e.task.Blocked(q.outage.total)
	}
}

// endInOutage parks a task whose turn has met an outage.
func (q *Queue) endInOutage(e *entry, ending Ending) {
	if ending.Outage == Partial || q.outage.lasting() {
		e.report()
	}
	begins := q.outage.total == nil && ending.Outage == Total
	q.outage.total = ending.Cause
	q.park(e)
	if begins {
		q.parkWaitingStamps()
	}
}

func (q *Queue) parkWaitingStamps() {
	for lane := range laneCount {
		for _, e := range q.waiting[lane].All() {
			if e.need.Stamps {
				q.waiting[lane].Remove(e.key.Namespace, e)
				q.park(e)
			}
		}
	}
}

func (q *Queue) scheduleScout() {
	if q.outage.timer == nil {
		q.outage.delay = doubled(q.outage.delay, firstScoutDelay, lastScoutDelay)
		q.outage.timer = q.after(q.outage.delay, q.sendScout)
	}
}

func (q *Queue) sendScout() {
	q.outage.timer = nil
	scout := q.outage.parked.Pop()
	if scout == nil {
		q.outage.total = nil
		q.outage.delay = 0
		return
	}
	scout.parked = false
	scout.scout = true
	q.enqueue(scout)
	for _, e := range q.outage.parked.All() {
		q.reportIfBlocked(e)
	}
	q.scheduleScout()
}

// endOutage puts every parked task back in line.
func (q *Queue) endOutage() {
	parked := q.outage.parked.All()
	q.outage = outage{timer: q.outage.timer}
	for _, e := range parked {
		e.parked = false
		q.enqueue(e)
	}
}
