package selector

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A longer annotation counts as damaged.
const (
	maxStateBytes   = 64 << 10
	maxHistoryBytes = 32 << 10
)

// Record is the two annotations in which a route remembers. Admission keeps them as
// they are stored, unless a write brings a proposal that it accepts.
type Record struct {
	// State is what decisions have to remember. See state.go.
	State string
	// History is the last moves, for people. See history.go.
	History string
}

// TimestampKey is the key of the annotation that a stamp writes.
func (r Resolver) TimestampKey() string { return r.Prefix + "/reconcile-timestamp" }

// ProposalKey is the key of the annotation in which a stamp carries the binary's choice.
func (r Resolver) ProposalKey() string { return r.Prefix + "/reconcile-proposal" }

// StateKey is the key of Record.State.
func (r Resolver) StateKey() string { return r.Prefix + "/reconcile-state" }

// HistoryKey is the key of Record.History.
func (r Resolver) HistoryKey() string { return r.Prefix + "/reconcile-history" }

// PauseKey is the key of the annotation that holds a route's planned moves.
func (r Resolver) PauseKey() string { return r.Prefix + "/reconcile-pause" }

// KeptKeys lists the annotations that the binary and the policies keep on a route.
func (r Resolver) KeptKeys() []string {
	return []string{r.TimestampKey(), r.ProposalKey(), r.StateKey(), r.HistoryKey(), r.PauseKey()}
}

// historyText is narrow because the classic policies would expand braces.
var historyText = regexp.MustCompile(`^[\w ,:/>.\n-]*$`)

// recordOf leaves out an annotation that is too long to be one of ours.
func (r Resolver) recordOf(object metav1.Object) Record {
	var record Record
	if text := object.GetAnnotations()[r.StateKey()]; len(text) <= maxStateBytes {
		record.State = text
	}
	if text := object.GetAnnotations()[r.HistoryKey()]; len(text) <= maxHistoryBytes {
		record.History = text
	}
	return record
}

// Admission hashes the labels of a Service only up to this many, and a Departure keeps no more.
// The binary hashes any number while the Service exists.
const maxHashedLabels = 32

// admittedRecord is the record after a write that has no accepted proposal. Admission drops
// the lines of selectors that are gone, and starts a line where it changes a slot that has
// none. So the tenant cluster is recorded from the first write on, and the binary can tell
// which Service a slot was on before admission moved it.
func admittedRecord(before Record, decision Decision) Record {
	if !historyText.MatchString(before.History) {
		before.History = ""
	}
	lines := stateLines(before.State)
	if decision.Invalid != nil {
		return Record{State: strings.Join(lines, "\n"), History: before.History}
	}
	lines = filter(lines, func(line string) bool {
		return slices.ContainsFunc(decision.Slots, func(d SlotDecision) bool {
			return d.takesOne() && strings.HasPrefix(line, d.key.selector)
		})
	})
	for i := range decision.Slots {
		d := &decision.Slots[i]
		known := slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, d.key.String()) })
		if first, changes := d.firstMemory(); changes && !known {
			lines = append(lines, first.String())
		}
	}
	return Record{State: strings.Join(lines, "\n"), History: before.History}
}

// firstMemory returns the line that admission starts for a slot, or false if it leaves the slot as stored.
func (d *SlotDecision) firstMemory() (memory, bool) {
	chooses := d.Pinned() || (len(d.Chosen) > 0 && d.stray == "")
	if !d.takesOne() || d.Bridge != "" || !chooses {
		return memory{}, false
	}
	want := d.Want[0]
	first := memory{key: d.key, inUse: identity{name: want.Name}}
	if !d.Pinned() {
		chosen := d.Chosen[0]
		if d.bound() {
			first.cluster = chosen.cluster()
		}
		if len(chosen.Labels) <= maxHashedLabels {
			first.inUse = chosen.identity()
		}
	}
	if len(d.Stored) == 0 {
		return first, true
	}
	stored := d.Stored[0]
	if stored.Name != Placeholder && couldNameService(stored.Name) {
		first.inUse = identity{name: stored.Name}
	}
	return first, stored.Name != want.Name || stored.Namespace != want.Namespace
}
