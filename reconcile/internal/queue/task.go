package queue

import (
	"context"
	"time"
)

// Key identifies a route.
type Key struct{ Namespace, Kind, Name string }

// Lane is a kind of turn. Each lane has its own workers, so stamps that hang hold up no check.
type Lane int

const (
	// Check is for reads, and for writes that nothing may hold up.
	Check Lane = iota
	// Repair is for the writes that the cap counts.
	Repair
	// Upkeep is for writes that can wait.
	Upkeep
	laneCount
)

// Need is what a task's next turn takes.
type Need struct {
	Lane Lane
	// Stamps is whether the turn sends a stamp. Such turns wait in an outage.
	Stamps bool
	// Yields is whether the turn only reads, so that a repair of its route may cut it short.
	Yields bool
	// Load is the turn's weight against Options.MaxLoad.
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
	// Outage takes the place of Retry in a watch, unless it is NoOutage. Cause is set if it is Total.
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
