package reconcile

import "github.com/myorg/ingress-reconciler/reconcile/report"

// state is where a route stands in a run.
type state uint8

const (
	// unseen has had no plan.
	unseen state = iota
	// queued shows a plan that a task has yet to confirm or carry out.
	queued
	// settled needs nothing.
	settled
	// troubled has a problem that no write can cure, such as a selector that matches nothing.
	troubled
	// failing had its write fail or refused. A watch tries it again.
	failing
	// postponed was kept from its turn by the cap, by changing Services, or by the end of the run.
	postponed
	// outOfTime is postponed by --timeout, which fails the run.
	outOfTime
)

// trigger is something that happens to a route.
type trigger uint8

const (
	// foundStale is a plan that needs a write.
	foundStale trigger = iota
	// foundDoubtful is a plan with a new problem, which a fresh read has to confirm.
	foundDoubtful
	endedWell
	endedWithProblem
	endedInFailure
	deferred
	timedOut
)

// next holds every transition.
func (s state) next(t trigger) state {
	hasProblem := s == troubled || s == failing
	switch t {
	case foundStale:
		// The cause for which a repair has not been made stays in view until a turn ends better.
		if s == failing || s == postponed || s == outOfTime {
			return s
		}
		return queued
	case foundDoubtful:
		return queued
	case endedWithProblem:
		return troubled
	case endedInFailure:
		return failing
	case deferred:
		// A deferral must not hide a problem that is known.
		if hasProblem || s == outOfTime {
			return s
		}
		return postponed
	case timedOut:
		if hasProblem {
			return s
		}
		return outOfTime
	default:
		return settled
	}
}

// triggerOf says what a result that stands means for its route's state.
func triggerOf(outcome report.Outcome, ranOutOfTime bool) trigger {
	switch {
	case outcome == report.Deferred && ranOutOfTime:
		return timedOut
	case outcome == report.Deferred:
		return deferred
	case outcome.Fault(), outcome == report.Refused:
		return endedInFailure
	case outcome.Problem():
		return endedWithProblem
	default:
		return endedWell
	}
}
