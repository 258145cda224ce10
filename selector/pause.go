package selector

import (
	"fmt"
	"strings"
	"time"
)

// MaxPauseReason is the most bytes of a reason that are read.
const MaxPauseReason = 200

// Pause holds a route's planned moves. Its annotation is "UNTIL REASON".
type Pause struct {
	Until time.Time `json:"until"`
	// Reason is a tenant's text.
	Reason string `json:"reason"`
}

// NewPause rounds the time up to the second that the annotation can hold.
func NewPause(until time.Time, reason string) *Pause {
	return &Pause{Until: until.Add(time.Second - 1).Truncate(time.Second).UTC(), Reason: strings.TrimSpace(reason)}
}

// Describe gives the end and the reason, for people.
func (p Pause) Describe() string {
	if p.Reason == "" {
		return "paused until " + formatTime(p.Until)
	}
	return fmt.Sprintf("paused until %s (%q)", formatTime(p.Until), p.Reason)
}

func (p Pause) String() string { return strings.TrimSpace(formatTime(p.Until) + " " + p.Reason) }

// parsePause returns nil for an annotation that is missing or damaged.
func parsePause(text string) *Pause {
	until, reason, _ := strings.Cut(strings.TrimSpace(text), " ")
	if until == "" || parseTime(until).IsZero() {
		return nil
	}
	reason = strings.ToValidUTF8(reason[:min(len(reason), MaxPauseReason)], "")
	return &Pause{Until: parseTime(until), Reason: strings.Clone(reason)}
}

// Paused returns the pause that is in force at the given time, or nil.
func (r *Route) Paused(now time.Time) *Pause {
	if r.pause == nil || !r.pause.Until.After(now) {
		return nil
	}
	return r.pause
}
