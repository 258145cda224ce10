package record

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// MaxMoves is how many moves a route's history holds.
const MaxMoves = 5

// Why is the cause of a move, in one word.
type Why string

// A rescue leaves a Service that cannot serve.
const (
	Gone      Why = "gone"
	Unmatched Why = "unmatched"
	NotReady  Why = "unready"
	Refusing  Why = "refusing"
)

// A planned move leaves a Service that answers.
const (
	ToSuccessor Why = "successor"
	Return      Why = "return"
	ByDrain     Why = "drain"
	ByStrategy  Why = "strategy"
)

// The other causes.
const (
	// FirstMatch gives a waiting slot its first Service.
	FirstMatch Why = "first-match"
	// ListChanged is for a slot that takes several Services.
	ListChanged Why = "list"
	// ByApply is a choice that admission made by itself, when someone wrote the route.
	ByApply Why = "apply"
	ByPin   Why = "pin"
	ByUnpin Why = "unpin"
)

// Planned reports whether the move leaves a Service that answers, at a time of the binary's choosing.
func (w Why) Planned() bool {
	return w == ToSuccessor || w == Return || w == ByStrategy || w == ByDrain
}

func (w Why) byAdmission() bool { return w == ByApply || w == ByPin || w == ByUnpin }

// Move is what one write changed.
type Move struct {
	// Time is zero for a move by admission that no run has recorded yet.
	Time    time.Time `json:"time,omitzero"`
	Changes []Change  `json:"changes"`
}

// Change is the slots of a move that went the same way. From and To are the names
// of Services, with commas between several.
type Change struct {
	Slots []string `json:"slots"`
	From  string   `json:"from"`
	To    string   `json:"to"`
	Why   Why      `json:"why"`
}

func (c Change) String() string {
	return fmt.Sprintf("%s: %s -> %s", strings.Join(c.Slots, ","), c.From, c.To)
}

// Add gives a slot to the change that it shares, or else to a new one.
func (m *Move) Add(slotID, from, to string, why Why) {
	for i, c := range m.Changes {
		if c.From == from && c.To == to && c.Why == why {
			m.Changes[i].Slots = append(m.Changes[i].Slots, slotID)
			return
		}
	}
	m.Changes = append(m.Changes, Change{Slots: []string{slotID}, From: from, To: to, Why: why})
}

// Timestamp has milliseconds, so that each stamp, and each move, differs from the last.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// A line of the history is "TIME WHY SLOTS: FROM -> TO". Lines with one time are one move.
var historyLine = regexp.MustCompile(`^([0-9TZ:.-]+) ([a-z-]+) ([a-z0-9,-]+): ([a-z0-9,-]+) -> ([a-z0-9,-]+)$`)

func parseChange(line string) (at string, change Change, ok bool) {
	parts := historyLine.FindStringSubmatch(line)
	if parts == nil {
		return "", Change{}, false
	}
	return parts[1], Change{Slots: strings.Split(parts[3], ","), From: parts[4], To: parts[5], Why: Why(parts[2])}, true
}

// Moves returns those of a history that have a time, the latest first. It passes over lines that are damaged.
func Moves(history string) (moves []Move) {
	for line := range strings.Lines(history) {
		text, change, ok := parseChange(strings.TrimSuffix(line, "\n"))
		at := parseTime(text)
		if !ok || at.IsZero() {
			continue
		}
		if len(moves) == 0 || !moves[len(moves)-1].Time.Equal(at) {
			moves = append(moves, Move{Time: at})
		}
		last := &moves[len(moves)-1]
		last.Changes = append(last.Changes, change)
	}
	return moves[:min(len(moves), MaxMoves)]
}

// LastChange returns the latest of the moves that changed a slot, and how.
func LastChange(moves []Move, slotID string) (at time.Time, change Change, found bool) {
	for _, move := range moves {
		for _, change := range move.Changes {
			if slices.Contains(change.Slots, slotID) {
				return move.Time, change, true
			}
		}
	}
	return time.Time{}, Change{}, false
}

// FormatHistory takes the latest move first, and stops at the first line that does not fit.
func FormatHistory(moves []Move) string {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m Move) bool { return len(m.Changes) == 0 })
	var lines []string
	size := 0
	for _, move := range moves[:min(len(moves), MaxMoves)] {
		for _, change := range move.Changes {
			line := fmt.Sprintf("%s %s %s", Timestamp(move.Time), change.Why, change)
			size += len(line) + 1
			if size > route.MaxHistoryBytes {
				return strings.Join(lines, "\n")
			}
			// A Gateway route can name a Service in any characters.
			if historyLine.MatchString(line) {
				lines = append(lines, line)
			}
		}
	}
	return strings.Join(lines, "\n")
}
