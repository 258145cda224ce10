package record

import (
	"regexp"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// A proposal is the binary's choice, sent with a stamp:
//
//	STAMP SLOT:FROM:TO SLOT:FROM:TO ...
var proposalEntry = regexp.MustCompile(`^[a-z0-9-]+:[a-z0-9,-]+:[a-z0-9][a-z0-9,-]*$`)

// Proposed is what a proposal says of one slot. From and To are the names of Services, with commas between several.
type Proposed struct{ Slot, From, To string }

// Annotations returns those of a stamp with a proposal. It brings a new record too, unless that is nil.
func Annotations(stored *route.Route, timestamp string, proposal []Proposed, next *route.Record) map[string]string {
	words := []string{timestamp}
	for _, p := range proposal {
		if entry := p.Slot + ":" + p.From + ":" + p.To; proposalEntry.MatchString(entry) {
			words = append(words, entry)
		}
	}
	config := stored.Config
	annotations := map[string]string{config.TimestampKey(): timestamp, config.ProposalKey(): strings.Join(words, " ")}
	if next == nil {
		return annotations
	}
	annotations[config.StateKey()] = next.State
	if next.Home != "" || stored.Record.Home != "" {
		annotations[config.HomeKey()] = next.Home
	}
	if next.History != "" || stored.Record.History != "" {
		annotations[config.HistoryKey()] = next.History
	}
	return annotations
}

// Stamp says whether a request is a stamp, and what it proposes.
type Stamp struct {
	Advanced bool
	// Proposal is by slot. It is nil unless the request advances the stamp to the time that its
	// proposal names. So one that is stored, or exported into Git, never counts again.
	Proposal map[string]Proposed
}

// StampOf reads a request. For a CREATE, stored is nil.
func StampOf(request, stored *route.Route) Stamp {
	if stored == nil || request.Stamp <= stored.Stamp {
		return Stamp{}
	}
	words := strings.SplitN(request.Proposal, " ", route.MaxSlots+2)
	if words[0] != request.Stamp {
		return Stamp{Advanced: true}
	}
	proposal := map[string]Proposed{}
	// The first entry for a slot is the one that counts.
	for _, word := range slices.Backward(words[1:min(len(words), route.MaxSlots+1)]) {
		if proposalEntry.MatchString(word) {
			parts := strings.Split(word, ":")
			proposal[parts[0]] = Proposed{parts[0], parts[1], parts[2]}
		}
	}
	return Stamp{Advanced: true, Proposal: proposal}
}
