package record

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
		return "paused until " + FormatTime(p.Until)
	}
	return fmt.Sprintf("paused until %s (%q)", FormatTime(p.Until), p.Reason)
}

func (p Pause) String() string { return strings.TrimSpace(FormatTime(p.Until) + " " + p.Reason) }

// Paused reads the annotation. It returns nil if that is missing, damaged, or over by the given time.
func Paused(text string, now time.Time) *Pause {
	end, reason, _ := strings.Cut(text, " ")
	if end == "" {
		return nil
	}
	until := parseTime(end)
	if !until.After(now) {
		return nil
	}
	return &Pause{Until: until, Reason: strings.ToValidUTF8(reason[:min(len(reason), MaxPauseReason)], "")}
}
