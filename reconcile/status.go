package reconcile

import (
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/selector"
)

const (
	// poll is the wait for a new plan where no change may be announced.
	poll = 5 * time.Second
	// reminder is how often a lasting problem is announced again. The API server
	// drops an Event after an hour, by default.
	reminder = 30 * time.Minute
)

// status is what a run knows: the latest result for each route, and which feeds
// are down. It is safe for concurrent use.
type status struct {
	// announce gets each result that is news, for the log and for Events.
	announce func(route *route, result Result, a attempt)
	progress func(done, total int)
	// firstPass counts the lists, plans and routes that the first pass waits for.
	firstPass sync.WaitGroup

	mutex       sync.Mutex
	entries     map[string]map[entryKey]*entry
	feedErrors  map[feed]error
	done, total int
	changed     bool
}

type entryKey struct {
	kind selector.Kind
	name string
}

type entry struct {
	uid types.UID
	// generation is the highest that a reply or the cache has shown.
	generation int64
	// planned is the digest of the plan that was last acted on, and announced
	// that of the last result that was news.
	planned, announced uint64

	result   Result
	repaired *Result
	// rightAt is when the route was last known to need no repair, and expires when,
	// if ever, it is planned again though nothing has changed.
	rightAt, announcedAt, expires instant
	// staleAt is when the change was seen that made it stale, if it is and one was.
	staleAt instant
	// unconfirmed is whether the result is that of a plan which a task has yet to carry out.
	unconfirmed bool
	outOfTime   bool
	inFirstPass bool
}

// instant is a time in a third of the memory. Zero is before any other.
type instant int64

func instantOf(t time.Time) instant { return instant(t.UnixNano()) }
func (i instant) time() time.Time   { return time.Unix(0, int64(i)) }

// attempt is what a task adds to its result.
type attempt struct {
	stamped, outOfTime bool
	// untried is whether the result is that of another route's turn, in an outage.
	untried bool
}

var digestSeed = maphash.MakeSeed()

// digest is the same for two plans of one version of a route that need the same.
// A stamp that changes no backend leaves it as it is, and so causes no loop.
func digest(route *route, planned Result) uint64 {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	maphash.WriteComparable(&hash, [...]int64{route.generation, int64(planned.Dangling), int64(planned.Ambiguous)})
	maphash.WriteComparable(&hash, [...]string{string(route.uid), string(planned.Outcome), planned.Reason})
	for _, backend := range planned.Backends {
		maphash.WriteComparable(&hash, backend)
	}
	return hash.Sum64()
}

func (s *status) entry(route *route) *entry {
	key := entryKey{route.Kind, route.Name}
	if s.entries[route.Namespace] == nil {
		s.entries[route.Namespace] = map[entryKey]*entry{}
	}
	e := s.entries[route.Namespace][key]
	if e == nil {
		e = &entry{uid: route.uid}
		s.entries[route.Namespace][key] = e
	} else if e.uid != route.uid && route.uid != "" {
		*e = entry{uid: route.uid, inFirstPass: e.inFirstPass}
	}
	return e
}

// isNew reports whether a plan from the cache has yet to be acted on.
func (s *status) isNew(route *route, planned Result, now time.Time) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e := s.entry(route)
	switch {
	case e.expires != 0 && e.expires <= instantOf(now):
		return true
	// The cache has yet to show our own stamp.
	case route.uid != "" && route.generation < e.generation:
		return false
	case planned.Outcome != Stale:
		e.rightAt = instantOf(now)
	}
	return e.planned != digest(route, planned)
}

// expect shows a plan that a task is to carry out, so that a dangling backend
// counts from now on. A route that has failed stays so until a turn ends better.
func (s *status) expect(p *plan, planned Result, why cause) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e := s.entry(p.route)
	if why.firstPass && !e.inFirstPass {
		e.inFirstPass = true
		s.firstPass.Add(1)
		s.total++
	}
	if planned.Outcome == Stale && e.staleAt == 0 && !why.at.IsZero() {
		e.staleAt = instantOf(why.at)
	}
	if p.incomplete && e.result.Outcome != "" {
		return
	}
	if was := e.result; planned.Outcome == Stale && (was.Outcome.Fault() || was.Outcome == Refused || was.Outcome == Deferred) {
		planned.Outcome, planned.Reason = was.Outcome, was.Reason
	}
	e.unconfirmed = e.unconfirmed || planned.Outcome != e.result.Outcome
	s.show(e, planned)
}

// accept notes that a plan is being acted on.
func (s *status) accept(p *plan, planned Result) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e := s.entry(p.route)
	if e.planned, e.expires = digest(p.route, planned), 0; p.incomplete {
		e.expires = instantOf(time.Now().Add(poll))
	}
}

// finish records a result that stands.
func (s *status) finish(route *route, result Result, a attempt) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	e, now := s.entry(route), time.Now()
	defer s.leaveFirstPass(e)
	// A deferral must not hide a problem that is known.
	if result.Outcome == Deferred && e.result.Outcome.Problem() && !e.unconfirmed {
		return
	}
	e.generation, e.unconfirmed = max(e.generation, route.generation), false
	e.outOfTime = result.Outcome == Deferred && (a.outOfTime || e.outOfTime)
	s.show(e, result)
	if result.Repair != nil {
		e.date(result.Repair)
		e.repaired = new(result)
	}
	news := maphash.Comparable(digestSeed, [...]string{string(result.Outcome), result.Reason})
	if result.Repair != nil || news != e.announced || result.warning() != "" && now.Sub(e.announcedAt.time()) >= reminder {
		e.announced, e.announcedAt = news, instantOf(now)
		s.announce(route, result, a)
	}
	e.schedule(route, now)
}

// date replaces what the objects say of when the route went wrong by what was seen.
func (e *entry) date(repair *Repair) {
	if e.staleAt != 0 {
		repair.WentWrong = []time.Time{e.staleAt.time()}
		return
	}
	// A fall-back to a Service that was there all along is not a slow repair.
	repair.WentWrong = slices.DeleteFunc(repair.WentWrong, e.rightAt.time().Truncate(time.Second).After)
}

// schedule says when a route that is not being retried needs a plan again.
func (e *entry) schedule(route *route, now time.Time) {
	outcome := e.result.Outcome
	if outcome.Fault() || outcome == Deferred || outcome == Stale {
		return
	}
	if outcome != Refused {
		e.rightAt, e.staleAt = instantOf(now), 0
	}
	switch {
	case e.expires != 0:
	// The cache was behind, or has yet to show the repair. It normally catches up at
	// once, but could come back to the very plan that was acted on.
	case outcome != Refused && e.planned != digest(route, e.result):
		e.expires = instantOf(now.Add(poll))
	case e.result.warning() != "":
		e.expires = e.announcedAt + instant(reminder)
	}
}

func (s *status) show(e *entry, result Result) {
	was := &e.result
	s.changed = s.changed || result.Repair != nil || result.Outcome != was.Outcome || result.Reason != was.Reason ||
		result.Dangling != was.Dangling || result.Ambiguous != was.Ambiguous || !slices.Equal(result.Backends, was.Backends)
	e.result = result
}

func (s *status) leaveFirstPass(e *entry) {
	if e.inFirstPass {
		e.inFirstPass = false
		if s.done++; s.progress != nil {
			s.progress(s.done, s.total)
		}
		s.firstPass.Done()
	}
}

// others lists what is known in a namespace beside the given routes, and says
// when the first of its entries expires, if any does.
func (s *status) others(namespace string, routes []*route) (others []queue.Key, expires time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	present := make(map[entryKey]bool, len(routes))
	for _, route := range routes {
		present[entryKey{route.Kind, route.Name}] = true
	}
	for key, e := range s.entries[namespace] {
		if !present[key] {
			others = append(others, queue.Key{Namespace: namespace, Kind: string(key.kind), Name: key.name})
		} else if at := e.expires.time(); e.expires != 0 && (expires.IsZero() || at.Before(expires)) {
			expires = at
		}
	}
	return others, expires
}

func (s *status) forget(route queue.Key) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	key, entries := entryKey{selector.Kind(route.Kind), route.Name}, s.entries[route.Namespace]
	s.leaveFirstPass(entries[key])
	if delete(entries, key); len(entries) == 0 {
		delete(s.entries, route.Namespace)
	}
	s.changed = true
}

// setFeedError reports whether the feed has just gone down or come back.
func (s *status) setFeedError(f feed, err error) (flipped bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	flipped = (s.feedErrors[f] == nil) != (err == nil)
	s.feedErrors[f], s.changed = err, s.changed || flipped
	return flipped
}

func (s *status) feedError(f feed) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.feedErrors[f]
}

func (s *status) takeChanged() (changed bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	changed, s.changed = s.changed, false
	return changed
}

// report shows the repairs made since the given time. It is partial while a feed
// is down, unless that is a kind which the cluster does not have.
func (s *status) report(repairsSince time.Time) Report {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	report, count, outOfTime := Report{}, 0, false
	for _, entries := range s.entries {
		count += len(entries)
	}
	report.Results = make([]Result, 0, count)
	byName := func(a, b *entry) int { return compareResults(a.result, b.result) }
	for _, namespace := range slices.Sorted(maps.Keys(s.entries)) {
		for _, e := range slices.SortedFunc(maps.Values(s.entries[namespace]), byName) {
			switch result := e.shown(repairsSince); {
			case result.Outcome == "":
			case result.OtherPrefix && result.Outcome == Skipped:
				report.OtherPrefix = append(report.OtherPrefix, result)
			default:
				report.Results, outOfTime = append(report.Results, result), outOfTime || e.outOfTime
			}
		}
	}
	var errs []error
	for _, err := range s.feedErrors {
		if err != nil {
			errs, report.Partial = append(errs, err), report.Partial || !errors.Is(err, kube.ErrNoGatewayAPI)
		}
	}
	byText := func(a, b error) int { return strings.Compare(a.Error(), b.Error()) }
	slices.SortFunc(errs, byText)
	if errs = slices.CompactFunc(errs, func(a, b error) bool { return byText(a, b) == 0 }); outOfTime {
		errs = append(errs, errOutOfTime)
	}
	report.Err = errors.Join(errs...)
	return report
}

func (e *entry) shown(repairsSince time.Time) Result {
	result := e.result
	switch {
	case e.repaired == nil || e.repaired.Repair.At.Before(repairsSince):
	case result.Outcome == Current && e.repaired.Outcome == Repaired:
		result = *e.repaired
		result.Ambiguous, result.Pinned = e.result.Ambiguous, false
	default:
		result.Repair = e.repaired.Repair
	}
	return result
}
