package reconcile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
)

// Outcome is how a pass ended for one route that is annotated or dead.
type Outcome string

// A route ends with the first outcome that fits.
const (
	Skipped    Outcome = "skipped"
	Invalid    Outcome = "invalid"
	Failed     Outcome = "failed"
	Refused    Outcome = "refused"
	NotMutated Outcome = "not-mutated"
	Deferred   Outcome = "deferred"
	Stale      Outcome = "stale"
	Unresolved Outcome = "unresolved"
	Unready    Outcome = "unready"
	Waiting    Outcome = "waiting"
	Repaired   Outcome = "repaired"
	Pinned     Outcome = "pinned"
	Current    Outcome = "current"
)

// Outcomes lists every outcome, in order of precedence.
func Outcomes() []Outcome {
	return []Outcome{Skipped, Invalid, Failed, Refused, NotMutated, Deferred, Stale, Unresolved, Unready, Waiting, Repaired, Pinned, Current}
}

func (o Outcome) precedes(other Outcome) bool {
	return o != other && slices.Index(Outcomes(), o) < slices.Index(Outcomes(), other)
}

// Problem reports whether someone has to act.
func (o Outcome) Problem() bool { return warningReasons[o] != "" }

// Fault reports whether the outcome is the platform's doing and not a tenant's.
// Only faults fail a run.
func (o Outcome) Fault() bool { return o == Failed || o == NotMutated }

// Result is what a pass found and did for one route.
type Result struct {
	Kind      selector.Kind `json:"kind"`
	Namespace string        `json:"namespace"`
	Name      string        `json:"name"`
	Outcome   Outcome       `json:"outcome"`
	Reason    string        `json:"reason"`
	Backends  []Backend     `json:"backends"`

	// Dangling counts the slots that are left naming a missing Service, and
	// Ambiguous those with several candidates and no strategy.
	Dangling  int `json:"-"`
	Ambiguous int `json:"-"`
	// Pinned is whether any slot is, whatever the outcome.
	Pinned bool `json:"-"`
	// OtherPrefix is whether the route has selectors, but only under another prefix.
	OtherPrefix bool `json:"-"`
	// Repair is set if a backend or a bridge was changed, whatever the outcome.
	Repair *Repair `json:"-"`
}

// warning returns the reason of the Warning Event that the result calls for, or "".
func (r Result) warning() string {
	if r.Outcome == Waiting && r.Dangling > 0 {
		return "BackendLost"
	}
	return warningReasons[r.Outcome]
}

// Backend is one governed slot: what it named when the pass began, and what it
// should name.
type Backend struct {
	Slot     string `json:"slot"`
	Selector string `json:"selector"`
	From     string `json:"from"`
	To       string `json:"to"`
}

func (b Backend) change() string { return b.Slot + ": " + b.From + " -> " + b.To }

// Backends lists what each governed slot names, and what it should.
func Backends(decision selector.Decision) []Backend {
	backends := make([]Backend, len(decision.Slots))
	for i := range decision.Slots {
		d := &decision.Slots[i]
		backends[i] = Backend{Slot: d.Slot.ID, Selector: d.Options.SelectorText(), From: d.Slot.Backends.String(), To: d.Want.String()}
	}
	return backends
}

// Repair dates a verified repair.
type Repair struct {
	At      time.Time
	Changes []string
	// WentWrong holds when the route went wrong. If that was not seen, it holds for each
	// changed slot the earliest time that the objects allow.
	WentWrong []time.Time

	// ambiguous holds the changes that left a Service which is still a candidate, for want of a strategy.
	ambiguous []string
}

// withRepair adds changes that have just been verified, and when they became due.
func (r Result) withRepair(changes []string, wentWrong []time.Time) Result {
	if len(changes) == 0 {
		return r
	}
	r.Repair = cmp.Or(r.Repair, &Repair{})
	r.Repair.At, r.Repair.Changes = time.Now(), append(r.Repair.Changes, changes...)
	r.Repair.WentWrong = append(r.Repair.WentWrong, wentWrong...)
	switch r.Outcome {
	case Current, Pinned, Repaired:
		r.Outcome, r.Reason = Repaired, strings.Join(r.Repair.Changes, ", ")
	case Skipped:
		r.Reason += "; " + strings.Join(changes, ", ")
	}
	return r
}

// withFailure gives the result a failure's outcome and reason, unless its own
// outcome comes first. Invalid, and a route that is retired, must not hide a bridge
// that keeps its addresses.
func (r Result) withFailure(failure Result, retired bool) Result {
	switch {
	case r.Outcome == Invalid:
		r.Outcome, r.Reason = failure.Outcome, failure.Reason+"; "+r.Reason
	case retired, failure.Outcome.precedes(r.Outcome):
		r.Outcome, r.Reason = failure.Outcome, failure.Reason
	}
	return r
}
