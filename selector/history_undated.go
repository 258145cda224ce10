package selector

import (
	"slices"
	"strings"
)

// The cel policies put each move that they make by themselves at the top of the history. They
// cannot know the time, and write "-" for the next run to replace. Under the classic policies,
// and behind a bridge, the run works such moves out from the state.
const (
	undated         = "- "
	maxUndatedLines = 80
)

// withUndatedMoves returns the history after a write that has no accepted proposal.
func withUndatedMoves(history string, slots []SlotDecision) string {
	var lines []string
	for i := range slots {
		if line := slots[i].undatedLine(); historyLine.MatchString(line) {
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
	if text := strings.Join(kept, "\n"); len(text) <= maxHistoryBytes {
		return text
	}
	return history
}

// undatedLine is empty for a slot that stays, and for one that has a bridge to a single Service.
func (d *SlotDecision) undatedLine() string {
	chooses := d.Pinned() || len(d.Chosen) > 0
	hasOwnBridge := d.Bridge != "" && d.takesOne()
	if hasOwnBridge || !chooses || len(d.Stored) == 0 {
		return ""
	}
	change := Change{Slots: []string{d.Slot.ID}, From: d.Stored[0].Name, To: d.Owned(d.Want).served(), Why: ByApply}
	if d.wasSpread || d.spreads {
		change.From = d.Stored.served()
	}
	switch {
	case change.From == change.To, change.From == Placeholder:
		return ""
	case d.Pinned():
		change.Why = ByPin
	case d.wasPinned:
		change.Why = ByUnpin
	}
	return undated + string(change.Why) + " " + change.String()
}

// served is names without the members of a list that have no weight.
func (b Backends) served() string {
	return Backends(filter(b, func(backend Backend) bool { return backend.Weight > 0 || len(b) == 1 })).names()
}

// undatedMoves returns the latest first. A slot that stands twice, or another cause, shows another write.
func (r *Route) undatedMoves() (moves []Move) {
	if !strings.HasPrefix(r.record.History, undated) {
		return nil
	}
	for line := range strings.SplitSeq(r.record.History, "\n") {
		_, change, ok := parseChange(line)
		if !ok || !strings.HasPrefix(line, undated) || !change.Why.byAdmission() {
			continue
		}
		if len(moves) == 0 || !moves[len(moves)-1].couldInclude(change) {
			moves = append(moves, Move{})
		}
		moves[len(moves)-1].add(change.Slots[0], change.From, change.To, change.Why)
	}
	return moves[:min(len(moves), maxMoves)]
}

func (m Move) couldInclude(change Change) bool {
	return !slices.ContainsFunc(m.Changes, func(c Change) bool {
		return c.Why != change.Why || slices.Contains(c.Slots, change.Slots[0])
	})
}
