package report

import "slices"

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
	Held       Outcome = "held"
	Pinned     Outcome = "pinned"
	Current    Outcome = "current"
)

// Outcomes lists every outcome, in order of precedence.
func Outcomes() []Outcome {
	return []Outcome{
		Skipped, Invalid, Failed, Refused, NotMutated, Deferred, Stale, Unresolved, Unready, Waiting, Repaired, Held, Pinned, Current,
	}
}

// Precedes reports whether a route that both outcomes fit gets this one.
func (o Outcome) Precedes(other Outcome) bool {
	return o != other && slices.Index(Outcomes(), o) < slices.Index(Outcomes(), other)
}

// Problem reports whether someone has to act.
func (o Outcome) Problem() bool {
	switch o {
	case Invalid, Failed, Refused, NotMutated, Unresolved, Unready:
		return true
	default:
		return false
	}
}

// Fault reports whether the outcome is the platform's doing and not a tenant's.
// Only faults fail a run.
func (o Outcome) Fault() bool { return o == Failed || o == NotMutated }
