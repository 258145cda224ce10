// Package queue decides when each route that needs a request gets its turn. It
// owns concurrency, pacing, the cap on repairs, retries, and fairness between
// namespaces, and knows nothing of what a turn does.
package queue

import (
	"context"
	"sync"
	"time"
)

// Key identifies a route.
type Key struct{ Namespace, Kind, Name string }

// Lane is a set of slots. Each has its own, so stamps that hang hold up no check.
type Lane int

const (
	// Check is for reads, and for writes that nothing may hold up.
	Check Lane = iota
	// Repair is for the writes that the cap counts.
	Repair
)

// Need is what a task's next turn takes.
type Need struct {
	Lane Lane
	// Stamps is whether it reaches Kyverno, and so is paced.
	Stamps bool
	// Load is its weight against Options.MaxLoad.
	Load int
}

// Ending is how a turn ended.
type Ending struct {
	// Next, if set, asks for a further turn. The other fields are then unused.
	Next *Need
	// Repaired is whether the turn counts toward the cap.
	Repaired bool
	Policy   Policy
	Retry    Retry
	// RetryAfter is what the server asked to add to the delay.
	RetryAfter time.Duration
	// Outage takes the place of Retry in a watch. Cause is set if it is Total.
	Outage Outage
	Cause  error
}

// Task is the work for one route. No two of its methods are called at once, and
// only Turn may call the queue or block.
type Task interface {
	// Turn makes the requests. With dryRunFirst it sends no real stamp unless a
	// dry run shows that it would work.
	Turn(ctx context.Context, dryRunFirst bool) Ending
	// Report says that the last turn's result stands.
	Report()
	// Capped says that the cap keeps the task from its next turn.
	Capped()
	// Blocked says that a total outage keeps the task from its next turn.
	Blocked(cause error)
	// Stopped says that the queue stopped with the task neither reported nor capped.
	Stopped(context.Context)
}

// Options configure a Queue.
type Options struct {
	// Concurrency is the number of slots of each lane. Zero chooses it, and paces stamps.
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

	mutex       sync.Mutex
	entries     map[Key]*entry
	waiting     [2]Fair[*entry]
	slots       [2]slots
	concurrency concurrency
	cap         repairCap
	outage      outage
	// paced is whether a timer will dispatch when the next stamp may start.
	paced  bool
	closed bool
}

type entry struct {
	key     Key
	task    Task
	need    Need
	retries retries
	// delay is set while the entry waits to join the line again.
	delay *time.Timer
	// reported is whether the task has had Report or Capped, and capped whether
	// it has had Capped since its last turn.
	running, reported, capped bool
	// parked is whether it waits for an outage to end, and scout whether its next turn tests that.
	parked, scout bool
}

// New returns a queue that starts turns until ctx ends.
func New(ctx context.Context, options Options) *Queue {
	return &Queue{
		ctx: ctx, options: options, entries: map[Key]*entry{},
		slots:       [2]slots{{held: map[string]holding{}}, {held: map[string]holding{}}},
		concurrency: newConcurrency(options.Concurrency),
		cap:         repairCap{limit: options.MaxRepairs, usedBy: map[string]bool{}},
	}
}

// Add queues a task. It takes the place, also in line, of the route's earlier one.
// While that one is having its turn, Add does nothing. Otherwise it calls accepted
// before any method of the task.
func (q *Queue) Add(key Key, task Task, need Need, accepted func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	switch e := q.entries[key]; {
	case e != nil && e.delay == nil && !e.running && !e.parked && q.outage.total == nil && e.need.Lane == need.Lane:
		accepted()
		*e = entry{key: key, task: task, need: need}
		q.reportIfCapped(e)
	case q.remove(key):
		accepted()
		q.entries[key] = &entry{key: key, task: task, need: need}
		q.enqueue(q.entries[key])
	}
	q.dispatch()
}

// Remove drops a route's task, if it has one. While that is having its turn,
// Remove does nothing and returns false.
func (q *Queue) Remove(key Key) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	return q.remove(key)
}

func (q *Queue) remove(key Key) bool {
	switch e := q.entries[key]; {
	case e == nil:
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

// Drain empties the queue after Wait, and tells the tasks that were left open.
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
	q.entries, q.waiting = map[Key]*entry{}, [2]Fair[*entry]{}
}

func (q *Queue) enqueue(e *entry) {
	e.delay = nil
	if q.outage.total != nil && e.need.Stamps && !e.scout {
		q.park(e)
		return
	}
	q.waiting[e.need.Lane].Push(e.key.Namespace, e)
	q.reportIfCapped(e)
}

func (q *Queue) reportIfCapped(e *entry) {
	if e.need.Lane == Repair && !e.running && e.delay == nil && !e.capped && q.cap.reached(e.key.Namespace) {
		e.reported, e.capped = true, true
		e.task.Capped()
	}
}

// dispatch starts every turn that may start now.
func (q *Queue) dispatch() {
	for _, lane := range []Lane{Check, Repair} {
		for q.ctx.Err() == nil && !q.closed {
			e, found := q.next(lane)
			if !found || e.need.Stamps && !q.takeStamp() {
				break
			}
			q.start(e)
		}
	}
}

// next prefers the namespace that holds the fewest slots.
func (q *Queue) next(lane Lane) (*entry, bool) {
	slots, limit := &q.slots[lane], q.concurrency.limit(lane)
	if slots.taken >= limit {
		return nil, false
	}
	return q.waiting[lane].Next(func(namespace string, e *entry) int {
		if !slots.allows(namespace, limit, e.need.Load, q.options.MaxLoad) || lane == Repair && !q.cap.allows(namespace, slots) {
			return -1
		}
		return slots.held[namespace].slots
	})
}

// takeStamp reports whether the pace allows a stamp now, and else has dispatch
// called again when it does.
func (q *Queue) takeStamp() bool {
	if q.concurrency.pace.Allow() {
		return true
	}
	if !q.paced {
		q.paced = true
		q.after(time.Second/stampRate, func() { q.paced = false })
	}
	return false
}

// after makes a change under the lock once the delay is over.
func (q *Queue) after(delay time.Duration, change func()) *time.Timer {
	return time.AfterFunc(delay, func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		change()
		q.dispatch()
	})
}

func (q *Queue) start(e *entry) {
	slots := &q.slots[e.need.Lane]
	dryRunFirst := q.concurrency.dryRunFirst(slots.taken)
	q.waiting[e.need.Lane].Serve(e.key.Namespace, e)
	slots.add(e.key.Namespace, 1, e.need.Load)
	e.running, e.capped = true, false
	key := e.key
	q.turns.Go(func() {
		q.end(e, e.task.Turn(q.ctx, dryRunFirst))
		if q.options.TurnEnded != nil {
			q.options.TurnEnded(key)
		}
	})
}

func (q *Queue) end(e *entry, ending Ending) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	defer q.dispatch()
	q.slots[e.need.Lane].add(e.key.Namespace, -1, e.need.Load)
	e.running = false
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
	report, again, delay := e.retries.after(ending.Retry, q.options.Watching)
	if report {
		e.reported = true
		e.task.Report()
	}
	if again {
		e.delay = q.after(delay+ending.RetryAfter, func() {
			if q.entries[e.key] == e {
				q.enqueue(e)
			}
		})
	} else {
		delete(q.entries, e.key)
	}
	if ending.Repaired && e.need.Lane == Repair {
		if q.cap.count(e.key.Namespace); q.cap.reached(e.key.Namespace) {
			for _, other := range q.entries {
				q.reportIfCapped(other)
			}
		}
	}
}
