package reconcile

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	// poll is the wait for a new plan where no change may be announced.
	poll = 5 * time.Second
	// reminder is how often a lasting problem is announced again. The API server
	// drops an Event after an hour, by default.
	reminder = 30 * time.Minute
)

// entry is what the ledger knows of one route.
type entry struct {
	uid   types.UID
	state state
	// result is the latest, whose backends are kept apart, and repaired the latest that had a repair.
	result   *report.Result
	backends []report.Backend
	repaired *report.Result

	plan         lastPlan
	announcement lastAnnouncement
	// rightAt is when the route was last known to need no repair.
	rightAt instant
	// staleAt is when the change was seen that made it stale, if it is and one was.
	staleAt instant
}

// Entries share these two results. Most routes have nothing more to report, and a copy for each would double the ledger's memory.
var (
	noResult      = &report.Result{}
	simplyCurrent = &report.Result{Outcome: report.Current}
)

// lastPlan is what tells a new plan from the one that was acted on.
type lastPlan struct {
	digest uint64
	// generation is the highest that a reply or the cache has shown.
	generation int64
	// expires is when, if ever, the route is planned again though nothing has changed.
	expires instant
}

// lastAnnouncement is what tells news from a repetition.
type lastAnnouncement struct {
	digest uint64
	at     instant
}

// instant is a time in a third of the memory. Zero is before any other.
type instant int64

func instantOf(t time.Time) instant { return instant(t.UnixNano()) }
func (i instant) time() time.Time   { return time.Unix(0, int64(i)) }

var digestSeed = maphash.MakeSeed()

// digest is the same for two plans of one version of a route that need the same.
// A stamp that changes no backend leaves it as it is, and so causes no loop.
func digest(route *snapshot.Route, planned report.Result) uint64 {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	maphash.WriteComparable(&hash, [...]int64{route.Generation, int64(planned.Dangling), int64(planned.Ambiguous)})
	maphash.WriteComparable(&hash, [...]string{string(route.UID), string(planned.Outcome), planned.Reason})
	maphash.WriteComparable(&hash, [...]bool{planned.Held, planned.Paused, planned.RecordDue})
	for _, backend := range planned.Backends {
		maphash.WriteComparable(&hash, backend)
	}
	return hash.Sum64()
}

// show replaces the result, and reports whether a report would differ for it.
func (e *entry) show(result report.Result) bool {
	was := e.result
	sameBackends := slices.Equal(result.Backends, e.backends)
	e.backends = result.Backends
	e.result = simplyCurrent
	hasDetails := result.Reason != "" || result.Dangling > 0 || result.Paused || result.RecordDue || result.Repair != nil
	if result.Outcome != report.Current || hasDetails {
		e.result = new(result)
	}
	sameOutcome := result.Outcome == was.Outcome && result.Reason == was.Reason
	sameCounts := result.Dangling == was.Dangling && result.Ambiguous == was.Ambiguous
	sameHolds := result.Held == was.Held && result.Paused == was.Paused
	return result.Repair != nil || !sameOutcome || !sameCounts || !sameHolds || !sameBackends
}

// noteRepair keeps a result that has a repair, and settles when the route went wrong, for the latency metric.
// A watch has seen that happen. Otherwise there are only the times of the Services and their slices to go by.
func (e *entry) noteRepair(result report.Result) {
	e.repaired = &result
	if e.staleAt != 0 {
		result.Repair.WentWrong = []time.Time{e.staleAt.time()}
		return
	}
	// Drop the times from before the route was last seen right, or a move to an old Service would count as slow.
	stillRight := e.rightAt.time().Truncate(time.Second)
	result.Repair.WentWrong = slices.DeleteFunc(result.Repair.WentWrong, stillRight.After)
}

// takeNews reports whether the result should be announced, and if so counts it as announced.
func (e *entry) takeNews(now time.Time) bool {
	news := maphash.Comparable(digestSeed, [...]string{string(e.result.Outcome), e.result.Reason})
	reminderDue := e.result.Warns() && now.Sub(e.announcement.at.time()) >= reminder
	if e.result.Repair == nil && news == e.announcement.digest && !reminderDue {
		return false
	}
	e.announcement = lastAnnouncement{digest: news, at: instantOf(now)}
	return true
}

// schedule says when a route that the queue will not try again needs a new plan.
func (e *entry) schedule(route *snapshot.Route, now time.Time) {
	outcome := e.result.Outcome
	if outcome.Fault() || outcome == report.Deferred || outcome == report.Stale {
		return
	}
	if e.state != failing {
		e.rightAt = instantOf(now)
		e.staleAt = 0
	}
	if e.plan.expires != 0 {
		return
	}
	// If the task found something other than the cache had, the cache is behind. Its next change
	// normally brings a new plan. In case that looks just like the old one, plan again soon anyway.
	differsFromPlan := e.state != failing && e.plan.digest != digest(route, e.latest(keyOf(route)))
	if differsFromPlan {
		e.plan.expires = instantOf(now.Add(poll))
	} else if e.result.Warns() {
		e.plan.expires = e.announcement.at + instant(reminder)
	}
}

// latest returns the whole of the route's result.
func (e *entry) latest(key queue.Key) report.Result {
	result := *e.result
	result.Kind = route.Kind(key.Kind)
	result.Namespace = key.Namespace
	result.Name = key.Name
	result.Backends = e.backends
	return result
}

// reported returns the result, with the last repair if that was made since the given time.
func (e *entry) reported(key queue.Key, repairsSince time.Time) report.Result {
	result := e.latest(key)
	if e.repaired == nil || e.repaired.Repair.At.Before(repairsSince) {
		return result
	}
	// The repair may have ended with another outcome, as when its Service was not ready yet.
	if result.Outcome == report.Current {
		result.Outcome = report.Repaired
		result.Reason = strings.Join(e.repaired.Repair.Changes, ", ")
		result.Backends = e.repaired.Backends
	}
	result.Repair = e.repaired.Repair
	return result
}
