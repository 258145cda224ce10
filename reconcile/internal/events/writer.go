// Package events writes Kubernetes Events in the background. They never delay a
// repair or fail a run. What they say is up to the caller.
package events

import (
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
)

const (
	// drainTime is how long Events may hold up the end of a run.
	drainTime  = 3 * time.Second
	maxWorkers = 10
	// sameSighting is how long a watch takes an Event with the same message for its own.
	sameSighting = 20 * time.Second
	// maxBacklog bounds what one namespace may have waiting.
	maxBacklog = 10_000
)

// Writer is safe for concurrent use.
//
// A run may end before all Events are written. So namespaces take turns, each in
// random order, and new Events go before adding to the count of old ones: what one
// run leaves out, the next is likely to write.
type Writer struct {
	client   *kube.Client
	log      *slog.Logger
	watching bool
	ctx      context.Context
	cancel   context.CancelFunc
	writing  sync.WaitGroup
	warned   sync.Once

	mutex   sync.Mutex
	fresh   queue.Fair[*corev1.Event]
	repeats queue.Fair[*corev1.Event]
	workers int
}

// NewWriter returns a Writer that outlives ctx until it is closed.
func NewWriter(ctx context.Context, client *kube.Client, watching bool, log *slog.Logger) *Writer {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &Writer{client: client, log: log, watching: watching, ctx: ctx, cancel: cancel}
}

// Add has an Event written. A Warning that exists already has its count raised.
func (w *Writer) Add(event *corev1.Event) { w.add(&w.fresh, event) }

// Close returns once every Event is written, or the time for that is up.
func (w *Writer) Close() {
	giveUp := time.AfterFunc(drainTime, w.cancel)
	w.writing.Wait()
	giveUp.Stop()
	w.cancel()
}

func (w *Writer) add(to *queue.Fair[*corev1.Event], event *corev1.Event) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(to.Line(event.Namespace)) >= maxBacklog {
		return
	}
	to.Push(event.Namespace, event)
	line := to.Line(event.Namespace)
	place := rand.IntN(len(line))
	line[len(line)-1] = line[place]
	line[place] = event
	if w.workers < maxWorkers {
		w.workers++
		w.writing.Go(w.work)
	}
}

func (w *Writer) work() {
	for event := w.next(); event != nil; event = w.next() {
		if err := w.write(event); err != nil {
			w.warned.Do(func() { w.log.Warn("Could not write every Event", "error", err) })
		}
	}
}

// next returns nil to a worker that is no longer needed.
func (w *Writer) next() *corev1.Event {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, waiting := range []*queue.Fair[*corev1.Event]{&w.fresh, &w.repeats} {
		if event := waiting.Pop(); event != nil {
			return event
		}
	}
	w.workers--
	return nil
}

func (w *Writer) write(event *corev1.Event) error {
	named := kube.Ref{Resource: kube.Events, Namespace: event.Namespace, Name: event.Name}
	if event.Count > 1 {
		return w.send(kube.MergePatch(named, event))
	}
	if event.Type != corev1.EventTypeWarning {
		return w.send(kube.Create(kube.Events, event))
	}
	var earlier corev1.Event
	err := w.client.Get(w.ctx, named, &earlier)
	if apierrors.IsNotFound(err) {
		return w.send(kube.Create(kube.Events, event))
	}
	if err == nil {
		w.repeat(event, &earlier)
	}
	return err
}

// repeat has the count of an earlier Event raised, unless an overlapping watch has just done so.
func (w *Writer) repeat(event, earlier *corev1.Event) {
	justSeen := event.LastTimestamp.Sub(earlier.LastTimestamp.Time) < sameSighting
	if w.watching && justSeen && earlier.Message == event.Message {
		return
	}
	event.Count = min(max(1, earlier.Count), math.MaxInt32-1) + 1
	event.FirstTimestamp = earlier.FirstTimestamp
	w.add(&w.repeats, event)
}

func (w *Writer) send(change kube.Change) error {
	err := w.client.Retry(w.ctx, func() error { return w.client.Write(w.ctx, change, nil) })
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
