// Package queue decides when each route that needs a request gets its turn. It
// owns concurrency, the cap on repairs, retries, and fairness between
// namespaces, and knows nothing of what a turn does.
package queue

import (
	"context"
	"sync"
	"time"
)

// Options configure a Queue.
type Options struct {
	// Concurrency is the number of workers of each lane. Zero chooses it.
	Concurrency int
	// MaxRepairs caps the repairs until Renew. Zero means no cap.
	MaxRepairs int
	// MaxLoad bounds the load of a namespace's running turns, unless there is only one.
	MaxLoad int
	// Watching has the queue go on trying tasks after it has reported them.
	Watching bool
	// TurnEnded, if set, is called once Add and Remove work again for a route.
	TurnEnded func(Key)
}

// Queue holds at most one task for each route. It is safe for concurrent use.
type Queue struct {
	ctx     context.Context
	options Options
	turns   sync.WaitGroup

	mutex   sync.Mutex
	entries map[Key]*entry
	// waiting holds the entries that are in line for a turn.
	waiting     [laneCount]Fair[*entry]
	workers     [laneCount]workers
	concurrency concurrency
	cap         repairCap
	outage      outage
	closed      bool
}

// entry is a route's task. It is either in line, running, delayed or parked.
type entry struct {
	key     Key
	task    Task
	need    Need
	retries retries

	running bool
	// cancel ends the turn that is running.
	cancel context.CancelFunc
	// delay is set while the entry waits to join the line again.
	delay *time.Timer
	// parked is whether it waits for an outage to end.
	parked bool
	// scout is whether its next turn tests if the outage has ended.
	scout bool

	// reported is whether the task has had Report, Capped or Blocked.
	reported bool
	// capped is whether it has had Capped since its last turn.
	capped bool
}

func (e *entry) inLine() bool { return !e.running && e.delay == nil && !e.parked }

// yieldsTo keeps a rescue from waiting for the reads that were to confirm that the route has no Service.
func (e *entry) yieldsTo(need Need) bool {
	return e.running && e.need.Yields && !e.scout && need.Lane == Repair
}

func (e *entry) report() {
	e.reported = true
	e.task.Report()
}

// New returns a queue that starts turns until ctx ends.
func New(ctx context.Context, options Options) *Queue {
	return &Queue{
		ctx:         ctx,
		options:     options,
		entries:     map[Key]*entry{},
		workers:     [laneCount]workers{newWorkers(), newWorkers(), newWorkers()},
		concurrency: concurrency{fixed: options.Concurrency},
		cap:         repairCap{limit: options.MaxRepairs, usedBy: map[string]bool{}},
	}
}

// Add queues a task in the place of the route's earlier one, whose place in line it
// keeps. While the earlier one is having a turn that does not yield to it, Add does nothing.
// Otherwise it calls accepted before any method of the task.
func (q *Queue) Add(key Key, task Task, need Need, accepted func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	defer q.dispatch()
	added := &entry{key: key, task: task, need: need}
	earlier := q.entries[key]
	inSameLine := earlier != nil && earlier.inLine() && earlier.need.Lane == need.Lane
	if inSameLine && q.outage.total == nil {
		accepted()
		*earlier = *added
		q.reportIfCapped(earlier)
		return
	}
	if earlier != nil && earlier.yieldsTo(need) {
		earlier.cancel()
	} else if !q.remove(key) {
		return
	}
	accepted()
	q.entries[key] = added
	q.enqueue(added)
}

// Remove drops a route's task, if it has one. While that is having its turn,
// Remove does nothing and returns false.
func (q *Queue) Remove(key Key) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.remove(key)
}

func (q *Queue) remove(key Key) bool {
	e := q.entries[key]
	switch {
	case e == nil:
		return true
	case e.running:
		return false
	case e.delay != nil:
		e.delay.Stop()
	case e.parked:
		q.outage.parked.Remove(key.Namespace, e)
	default:
		q.waiting[e.need.Lane].Remove(key.Namespace, e)
	}
	delete(q.entries, key)
	return true
}

// ReserveCap keeps a quarter of the cap, from now on, for namespaces that have
// had none of it.
func (q *Queue) ReserveCap() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.cap.reserve = q.cap.limit / 4
}

// Renew starts the cap over, and forgets that the policy was found missing.
func (q *Queue) Renew() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.cap.renew()
	q.concurrency.missed = false
	q.dispatch()
}

// Wait starts no more turns, and returns once none is running.
func (q *Queue) Wait() {
	q.mutex.Lock()
	q.closed = true
	q.mutex.Unlock()
	q.turns.Wait()
}

// Drain empties the queue after Wait, and calls Stopped on each task that was never reported.
func (q *Queue) Drain() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, e := range q.entries {
		if e.delay != nil {
			e.delay.Stop()
		}
		if !e.reported {
			e.task.Stopped(q.ctx)
		}
	}
	q.outage.parked = Fair[*entry]{}
	q.entries = map[Key]*entry{}
	q.waiting = [laneCount]Fair[*entry]{}
}
