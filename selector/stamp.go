package selector

import (
	"regexp"
	"slices"
	"strings"
)

// A proposal is the binary's choice, sent with a stamp:
//
//	STAMP SLOT:FROM:TO SLOT:FROM:TO ...
//
// FROM and TO are the names of Services, with commas between several.
var proposalEntry = regexp.MustCompile(`^[a-z0-9-]+:[a-z0-9,-]+:[a-z0-9][a-z0-9,-]*$`)

// proposed is what a proposal says of one slot.
type proposed struct{ from, to string }

// Stamp returns the annotations that have admission carry out the decision. The proposal
// covers the slots that stay too, so that admission lists nothing, and moves none of
// them for knowing less than the binary does.
func (r Resolver) Stamp(decision Decision, timestamp string) map[string]string {
	words := []string{timestamp}
	for i := range decision.Slots {
		d := &decision.Slots[i]
		if d.Pinned() || d.Bridge != "" || len(d.Chosen) == 0 {
			continue
		}
		entry := d.Slot.ID + ":" + d.Owned(d.Slot.Backends).names() + ":" + d.Owned(d.Want).names()
		if proposalEntry.MatchString(entry) {
			words = append(words, entry)
		}
	}
	annotations := map[string]string{r.TimestampKey(): timestamp, r.ProposalKey(): strings.Join(words, " ")}
	if decision.Record == nil {
		return annotations
	}
	annotations[r.StateKey()] = decision.Record.State
	if decision.Record.History != "" || decision.hasHistory {
		annotations[r.HistoryKey()] = decision.Record.History
	}
	return annotations
}

func (b Backends) names() string {
	names := make([]string, len(b))
	for i, backend := range b {
		names[i] = backend.Name
	}
	return strings.Join(names, ",")
}

// stamped says whether a request is a stamp, and whose.
type stamped struct {
	// proposal is nil unless the request advances the stamp to the time that its proposal names.
	// So one that is stored, or exported into Git, never counts again.
	proposal map[string]proposed
	// byOthers is whether it advances the stamp without one.
	byOthers bool
}

func (s stamped) advanced() bool { return s.proposal != nil || s.byOthers }

func stampOf(request, stored *Route) stamped {
	if stored == nil || request.stamp <= stored.stamp {
		return stamped{}
	}
	words := strings.SplitN(request.proposal, " ", maxSlots+2)
	if words[0] != request.stamp {
		return stamped{byOthers: true}
	}
	proposal := map[string]proposed{}
	// The first entry for a slot is the one that counts.
	for _, word := range slices.Backward(words[1:min(len(words), maxSlots+1)]) {
		if proposalEntry.MatchString(word) {
			parts := strings.Split(word, ":")
			proposal[parts[0]] = proposed{from: parts[1], to: parts[2]}
		}
	}
	return stamped{proposal: proposal}
}

// proposedFor returns the Services that the proposal gives a slot, or nil if it does not apply.
func (s stamped) proposedFor(d *SlotDecision) []*Service {
	entry, found := s.proposal[d.Slot.ID]
	takesProposal := d.Options.Strategy != onlyOne && d.Bridge == ""
	if !found || !takesProposal || entry.from != d.Owned(d.Stored).names() {
		return nil
	}
	names := strings.Split(entry.to, ",")
	tooMany := len(names) > maxBackends || (!d.spreads && len(names) > 1)
	if tooMany || slices.ContainsFunc(names, func(name string) bool { return d.candidate(name) == nil }) {
		return nil
	}
	return filter(d.Candidates, func(s *Service) bool { return slices.Contains(names, s.Name) })
}

// accepted reports whether every slot ends up as the proposal says. Only then is the record that came with it true.
func (s stamped) accepted(decision Decision) bool {
	if s.proposal == nil || decision.Invalid != nil {
		return false
	}
	return !slices.ContainsFunc(decision.Slots, func(d SlotDecision) bool {
		entry, found := s.proposal[d.Slot.ID]
		return found && !d.Pinned() && (len(d.Chosen) == 0 || entry.to != d.Owned(d.Want).names())
	})
}

// ForgetProposal frees what only admission reads of a route.
func (r *Route) ForgetProposal() {
	r.stamp = ""
	r.proposal = ""
}
