package queue

import (
	"context"
	"time"
)

// enqueue puts an entry in line, or parks it if a total outage would fail its turn.
func (q *Queue) enqueue(e *entry) {
	e.delay = nil
	wouldFail := q.outage.total != nil && e.need.Stamps
	if wouldFail && !e.scout {
		q.park(e)
		return
	}
	q.waiting[e.need.Lane].Push(e.key.Namespace, e)
	q.reportIfCapped(e)
}

// dispatch starts every turn that may start now.
func (q *Queue) dispatch() {
	for lane := range laneCount {
		for q.ctx.Err() == nil && !q.closed {
			e, found := q.next(lane)
			if !found {
				break
			}
			q.start(e)
		}
	}
}

// next prefers the namespace that has the fewest workers.
func (q *Queue) next(lane Lane) (*entry, bool) {
	workers := &q.workers[lane]
	limit := q.concurrency.limit(lane)
	if workers.busy >= limit {
		return nil, false
	}
	return q.waiting[lane].Next(func(namespace string, e *entry) int {
		if !workers.allows(namespace, limit, e.need.Load, q.options.MaxLoad) {
			return passOver
		}
		if lane == Repair && !q.cap.allows(namespace, workers) {
			return passOver
		}
		return workers.shares[namespace].workers
	})
}

// after makes a change under the lock once the delay is over, and then dispatches.
func (q *Queue) after(delay time.Duration, change func()) *time.Timer {
	return time.AfterFunc(delay, func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		change()
		q.dispatch()
	})
}

func (q *Queue) start(e *entry) {
	key := e.key
	workers := &q.workers[e.need.Lane]
	dryRunFirst := q.concurrency.dryRunFirst(workers.busy)
	q.waiting[e.need.Lane].Serve(key.Namespace, e)
	workers.take(key.Namespace, e.need.Load)
	e.running = true
	e.capped = false
	ctx, cancel := context.WithCancel(q.ctx)
	e.cancel = cancel
	q.turns.Go(func() {
		defer cancel()
		ending := e.task.Turn(ctx, dryRunFirst)
		q.end(e, ending)
		if q.options.TurnEnded != nil {
			q.options.TurnEnded(key)
		}
	})
}

// end frees the worker of a turn, and decides what becomes of its entry.
func (q *Queue) end(e *entry, ending Ending) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	defer q.dispatch()
	q.workers[e.need.Lane].release(e.key.Namespace, e.need.Load)
	e.running = false
	if hasYielded := q.entries[e.key] != e; hasYielded {
		return
	}
	if ending.Next != nil {
		e.need = *ending.Next
		q.enqueue(e)
		return
	}
	q.concurrency.learn(ending.Policy)
	wasScout := e.scout
	e.scout = false
	if q.options.Watching && ending.Outage != NoOutage {
		q.endInOutage(e, ending)
		return
	}
	if wasScout {
		q.endOutage()
	}
	q.reportOrRetry(e, ending)
	if ending.Repaired && e.need.Lane == Repair {
		q.countRepair(e.key.Namespace)
	}
}
