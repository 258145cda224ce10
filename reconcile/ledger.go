package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/internal/plan"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/repair"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// ledger holds the state and the latest result of each route. It is safe for concurrent use.
type ledger struct {
	firstPass *firstPass
	announcer announcer

	mutex   sync.Mutex
	entries map[string]map[entryKey]*entry
	changed bool
}

// entryKey identifies a route within its namespace.
type entryKey struct {
	kind route.Kind
	name string
}

func (k entryKey) in(namespace string) queue.Key {
	return queue.Key{Namespace: namespace, Kind: string(k.kind), Name: k.name}
}

func newLedger(pass *firstPass, announcer announcer) *ledger {
	return &ledger{firstPass: pass, announcer: announcer, entries: map[string]map[entryKey]*entry{}}
}

// entry starts afresh for a route that has been re-created.
func (l *ledger) entry(route *snapshot.Route) *entry {
	if l.entries[route.Namespace] == nil {
		l.entries[route.Namespace] = map[entryKey]*entry{}
	}
	key := entryKey{route.Kind, route.Name}
	e := l.entries[route.Namespace][key]
	if e == nil || (route.UID != "" && e.uid != route.UID) {
		e = &entry{uid: route.UID, result: noResult}
		l.entries[route.Namespace][key] = e
	}
	return e
}

// isNew reports whether a plan from the cache has yet to be acted on.
func (l *ledger) isNew(route *snapshot.Route, planned report.Result, now time.Time) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	e := l.entry(route)
	if e.plan.expires != 0 && e.plan.expires <= instantOf(now) {
		return true
	}
	cacheLacksOurStamp := route.UID != "" && route.Generation < e.plan.generation
	if cacheLacksOurStamp {
		return false
	}
	if planned.Outcome != report.Stale {
		e.rightAt = instantOf(now)
	}
	return e.plan.digest != digest(route, planned)
}

// showPending reports a plan before its task has run, so that a dangling backend counts at once.
func (l *ledger) showPending(p *plan.Plan, planned report.Result, cause source.Cause) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if cause.FirstPass {
		l.firstPass.expectRoute(keyOf(p.Route))
	}
	e := l.entry(p.Route)
	stale := planned.Outcome == report.Stale
	if stale && e.staleAt == 0 && !cause.At.IsZero() {
		e.staleAt = instantOf(cause.At)
	}
	// A plan that lacks one of its namespaces knows nothing yet, so the earlier result stays in view.
	if p.Incomplete && e.state != unseen {
		return
	}
	if stale {
		e.state = e.state.next(foundStale)
	} else if planned.Outcome != e.result.Outcome {
		e.state = e.state.next(foundDoubtful)
	}
	if stale && e.state != queued {
		planned.Outcome = e.result.Outcome
		planned.Reason = e.result.Reason
	}
	l.show(e, planned)
}

// markHandled makes isNew false for the plan.
func (l *ledger) markHandled(p *plan.Plan, planned report.Result) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	e := l.entry(p.Route)
	e.plan.digest = digest(p.Route, planned)
	e.plan.expires = 0
	if p.Incomplete {
		e.plan.expires = instantOf(time.Now().Add(poll))
	}
}

// Finish implements repair.Recorder.
func (l *ledger) Finish(route *snapshot.Route, result report.Result, attempt repair.Attempt) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	defer l.firstPass.routeFinished(keyOf(route))
	l.announcer.announceNoticed(route, attempt.Noticed)
	l.announcer.announceRecordError(route, attempt.RecordErr)
	e := l.entry(route)
	e.state = e.state.next(triggerOf(result.Outcome, attempt.OutOfTime))
	keepsItsProblem := e.state == troubled || e.state == failing
	if result.Outcome == report.Deferred && keepsItsProblem {
		return
	}
	now := time.Now()
	e.plan.generation = max(e.plan.generation, route.Generation)
	l.show(e, result)
	if result.Repair != nil {
		e.noteRepair(result)
	}
	if e.takeNews(now) {
		l.announcer.announce(route, result, attempt)
	}
	e.schedule(route, now)
}

func (l *ledger) show(e *entry, result report.Result) {
	if e.show(result) {
		l.changed = true
	}
}

// departed lists the routes that are known in a namespace, but not among the given ones.
func (l *ledger) departed(namespace string, routes []*snapshot.Route) []queue.Key {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	present := make(map[entryKey]bool, len(routes))
	for _, route := range routes {
		present[entryKey{route.Kind, route.Name}] = true
	}
	var departed []queue.Key
	for key := range l.entries[namespace] {
		if !present[key] {
			departed = append(departed, key.in(namespace))
		}
	}
	return departed
}

// firstExpiry returns when the first plan of a namespace expires, or zero if none does.
func (l *ledger) firstExpiry(namespace string) time.Time {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var first time.Time
	for _, e := range l.entries[namespace] {
		if e.plan.expires != 0 {
			first = earlier(first, e.plan.expires.time())
		}
	}
	return first
}

func (l *ledger) forget(r queue.Key) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	entries := l.entries[r.Namespace]
	delete(entries, entryKey{route.Kind(r.Kind), r.Name})
	if len(entries) == 0 {
		delete(l.entries, r.Namespace)
	}
	l.changed = true
	l.firstPass.routeFinished(r)
}

// takeChanged reports whether a report would differ from one made at the last call.
func (l *ledger) takeChanged() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	changed := l.changed
	l.changed = false
	return changed
}

// report lists the results with the repairs made since the given time, and says
// whether any route ran out of time.
func (l *ledger) report(repairsSince time.Time) (all report.Report, anyOutOfTime bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	count := 0
	for _, entries := range l.entries {
		count += len(entries)
	}
	all.Results = make([]report.Result, 0, count)
	byName := func(a, b entryKey) int { return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind)) }
	for _, namespace := range slices.Sorted(maps.Keys(l.entries)) {
		for _, key := range slices.SortedFunc(maps.Keys(l.entries[namespace]), byName) {
			e := l.entries[namespace][key]
			result := e.reported(key.in(namespace), repairsSince)
			switch {
			case e.state == unseen:
			case result.OtherPrefix && result.Outcome == report.Skipped:
				all.OtherPrefix = append(all.OtherPrefix, result)
			default:
				all.Results = append(all.Results, result)
				anyOutOfTime = anyOutOfTime || e.state == outOfTime
			}
		}
	}
	return all, anyOutOfTime
}
