package record

import (
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// The cel policies put each move that they make by themselves at the top of the history. They
// cannot know the time, and write "-" for the next run to replace. Under the classic policies,
// the run works such moves out from the state.
const (
	undated         = "- "
	maxUndatedLines = 80
)

// WithUndated returns the history with the changes that admission has just made.
func WithUndated(history string, changes []Change) string {
	var lines []string
	for _, change := range changes {
		if line := undated + string(change.Why) + " " + change.String(); historyLine.MatchString(line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return history
	}
	var kept []string
	for n, line := range append(lines, strings.Split(history, "\n")...) {
		isSurplus := n >= maxUndatedLines && strings.HasPrefix(line, undated)
		if line != "" && !isSurplus {
			kept = append(kept, line)
		}
	}
	if text := strings.Join(kept, "\n"); len(text) <= route.MaxHistoryBytes {
		return text
	}
	return history
}

// Undated returns the moves that admission has noted, the latest first.
// A slot that stands twice, or another cause, shows another write.
func Undated(history string) (moves []Move) {
	if !strings.HasPrefix(history, undated) {
		return nil
	}
	for line := range strings.SplitSeq(history, "\n") {
		_, change, ok := parseChange(line)
		if !ok || !strings.HasPrefix(line, undated) || !change.Why.byAdmission() {
			continue
		}
		if len(moves) == 0 || !moves[len(moves)-1].couldInclude(change) {
			moves = append(moves, Move{})
		}
		moves[len(moves)-1].Add(change.Slots[0], change.From, change.To, change.Why)
	}
	return moves[:min(len(moves), MaxMoves)]
}

func (m Move) couldInclude(change Change) bool {
	return !slices.ContainsFunc(m.Changes, func(c Change) bool {
		return c.Why != change.Why || slices.Contains(c.Slots, change.Slots[0])
	})
}
