package reconcile

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
)

// warningReasons gives each problem the reason of its Event.
var warningReasons = map[Outcome]string{
	Invalid:    "BackendAnnotationsInvalid",
	Failed:     "BackendUpdateFailed",
	Refused:    "BackendUpdateRefused",
	NotMutated: "BackendNotMutated",
	Unresolved: "BackendUnresolved",
	Unready:    "BackendUnready",
}

const (
	// eventDrain is how long Events may hold up the end of a run.
	eventDrain     = 3 * time.Second
	eventWriters   = 10
	maxEventLength = 1024
	// sameSighting is how long a watch takes an Event with the same message for its own.
	sameSighting = 20 * time.Second
	// maxEventBacklog bounds what one namespace may have waiting.
	maxEventBacklog = 10_000
)

// events writes Events in the background. They never delay a repair or fail a run.
//
// A run may end before all are written. So namespaces take turns, each in random
// order, and new Events go before adding to the count of old ones: what one run
// leaves out, the next is likely to write.
type events struct {
	client   *kube.Client
	log      *slog.Logger
	watching bool
	ctx      context.Context
	cancel   context.CancelFunc
	writing  sync.WaitGroup
	warned   sync.Once

	mutex          sync.Mutex
	fresh, repeats queue.Fair[*corev1.Event]
	writers        int
}

func startEvents(ctx context.Context, client *kube.Client, log *slog.Logger, watching bool) *events {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &events{client: client, log: log, watching: watching, ctx: ctx, cancel: cancel}
}

func (e *events) finish() {
	defer time.AfterFunc(eventDrain, e.cancel).Stop()
	e.writing.Wait()
	e.cancel()
}

func (e *events) record(route *route, result Result, a attempt) {
	if route.uid == "" {
		return
	}
	if result.Repair != nil {
		e.add(&e.fresh, newEvent(route, corev1.EventTypeNormal, "BackendUpdated", strings.Join(result.Repair.Changes, ", "), result.Repair.At.String()))
		if len(result.Repair.ambiguous) > 0 {
			e.add(&e.fresh, newEvent(route, corev1.EventTypeWarning, "BackendAmbiguous", strings.Join(result.Repair.ambiguous, ", ")+
				": both Services match and no strategy is set, so the lowest name won: set backend-strategy, or narrow the selector", ""))
		}
	}
	// With the policy missing, an Event for each dry run would be the flood of
	// writes that the dry runs are there to prevent. So would one for each route in an outage.
	if result.warning() != "" && (result.Outcome != NotMutated || a.stamped) && !a.untried {
		e.add(&e.fresh, newEvent(route, corev1.EventTypeWarning, result.warning(), result.Reason, ""))
	}
}

func (e *events) add(to *queue.Fair[*corev1.Event], event *corev1.Event) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(to.Line(event.Namespace)) >= maxEventBacklog {
		return
	}
	to.Push(event.Namespace, event)
	line := to.Line(event.Namespace)
	place := rand.IntN(len(line))
	line[place], line[len(line)-1] = event, line[place]
	if e.writers < eventWriters {
		e.writers++
		e.writing.Go(e.work)
	}
}

func (e *events) work() {
	for event := e.next(); event != nil; event = e.next() {
		if err := e.write(event); err != nil {
			e.warned.Do(func() { e.log.Warn("Could not write every Event", "error", err) })
		}
	}
}

// next returns nil to a writer that is no longer needed.
func (e *events) next() *corev1.Event {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, waiting := range []*queue.Fair[*corev1.Event]{&e.fresh, &e.repeats} {
		if event, found := waiting.Next(func(string, *corev1.Event) int { return 0 }); found {
			waiting.Serve(event.Namespace, event)
			return event
		}
	}
	e.writers--
	return nil
}

// newEvent derives the name from the route, the reason and the occasion, so
// that a later run finds the Event of a problem that lasts.
func newEvent(route *route, eventType, reason, message, occasion string) *corev1.Event {
	hash := sha256.Sum256([]byte(string(route.uid) + reason + occasion))
	name := strings.TrimRight(route.Name[:min(len(route.Name), 200)], ".-")
	now := metav1.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: route.Namespace, Name: fmt.Sprintf("%s.%x", name, hash[:8])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: route.Kind.Resource().GroupVersion().String(), Kind: string(route.Kind), Namespace: route.Namespace, Name: route.Name, UID: route.uid,
		},
		Type: eventType, Reason: reason, Message: strings.ToValidUTF8(message[:min(len(message), maxEventLength)], ""),
		Source: corev1.EventSource{Component: kube.FieldManager}, ReportingController: kube.FieldManager,
		Count: 1, FirstTimestamp: now, LastTimestamp: now,
	}
}

func (e *events) write(event *corev1.Event) (err error) {
	ref := kube.Ref{Resource: kube.Events, Namespace: event.Namespace, Name: event.Name}
	change := kube.Change{Method: http.MethodPost, Ref: kube.Ref{Resource: kube.Events, Namespace: event.Namespace}}
	if event.Count > 1 {
		change = kube.Change{Method: http.MethodPatch, Ref: ref}
	} else if event.Type == corev1.EventTypeWarning {
		var earlier corev1.Event
		switch err := e.client.Get(e.ctx, ref, &earlier); {
		// Watches that overlap see each problem at the same time.
		case err == nil && e.watching && earlier.Message == event.Message && event.LastTimestamp.Sub(earlier.LastTimestamp.Time) < sameSighting:
			return nil
		case err == nil:
			event.Count, event.FirstTimestamp = min(max(1, earlier.Count), math.MaxInt32-1)+1, earlier.FirstTimestamp
			e.add(&e.repeats, event)
			return nil
		case !apierrors.IsNotFound(err):
			return err
		}
	}
	if change.Body, err = json.Marshal(event); err != nil {
		return err
	}
	if err := e.client.Retry(e.ctx, func() error { return e.client.Write(e.ctx, change, nil) }); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}
