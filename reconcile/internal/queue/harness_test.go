package queue

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var (
	checking = Need{Lane: Check}
	stamping = Need{Lane: Repair, Stamps: true}
	repaired = Ending{Repaired: true, Policy: PolicyInForce}
)

// harness is a queue on synctest's clock, with a log of the calls to its tasks.
type harness struct {
	*testing.T
	*Queue
	cancel context.CancelFunc

	logMutex sync.Mutex
	log      []string
}

func withQueue(t *testing.T, options Options, test func(*harness)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		h := &harness{T: t, Queue: New(ctx, options), cancel: cancel}
		defer h.stop()
		test(h)
	})
}

func (h *harness) stop() {
	h.cancel()
	h.Wait()
	h.Drain()
}

// calls lets everything run that can, and returns the calls since the last time.
func (h *harness) calls() []string {
	synctest.Wait()
	h.logMutex.Lock()
	defer h.logMutex.Unlock()
	calls := h.log
	h.log = nil
	return calls
}

func (h *harness) callsWithin(duration time.Duration) []string {
	<-time.After(duration)
	return h.calls()
}

// add queues a task for NAMESPACE/NAME. Its turns have the given endings, and any
// further turn lasts until the test ends it.
func (h *harness) add(id string, need Need, endings ...Ending) *fakeTask {
	task := &fakeTask{harness: h, id: id, endings: make(chan Ending, len(endings))}
	for _, ending := range endings {
		task.endings <- ending
	}
	h.Add(keyOf(id), task, need, func() { task.accepted = true })
	synctest.Wait()
	return task
}

func (h *harness) addMany(namespace string, count int, need Need, endings ...Ending) []*fakeTask {
	tasks := make([]*fakeTask, count)
	for i := range tasks {
		tasks[i] = h.add(fmt.Sprint(namespace, "/", i), need, endings...)
	}
	return tasks
}

func keyOf(id string) Key {
	namespace, name, _ := strings.Cut(id, "/")
	return Key{Namespace: namespace, Name: name}
}

type fakeTask struct {
	harness  *harness
	id       string
	endings  chan Ending
	accepted bool
}

// end ends the turn that is running.
func (f *fakeTask) end(ending Ending) {
	f.endings <- ending
	synctest.Wait()
}

func (f *fakeTask) note(call string) {
	f.harness.logMutex.Lock()
	defer f.harness.logMutex.Unlock()
	f.harness.log = append(f.harness.log, call+" "+f.id)
}

func (f *fakeTask) Turn(ctx context.Context, dryRunFirst bool) Ending {
	if dryRunFirst {
		f.note("dry-run")
	} else {
		f.note("turn")
	}
	select {
	case ending := <-f.endings:
		return ending
	case <-ctx.Done():
		return Ending{}
	}
}

func (f *fakeTask) Report()                 { f.note("report") }
func (f *fakeTask) Capped()                 { f.note("capped") }
func (f *fakeTask) Blocked(cause error)     { f.note("blocked by " + cause.Error()) }
func (f *fakeTask) Stopped(context.Context) { f.note("stopped") }
