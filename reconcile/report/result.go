package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Result is what a pass found and did for one route.
type Result struct {
	Kind      route.Kind `json:"kind"`
	Namespace string     `json:"namespace"`
	Name      string     `json:"name"`
	Outcome   Outcome    `json:"outcome"`
	Reason    string     `json:"reason"`
	Backends  []Backend  `json:"backends"`

	// Dangling counts the slots that are left naming a missing Service.
	Dangling int `json:"-"`
	// Ambiguous counts the slots that another kind of Service matches too, with no strategy to choose.
	Ambiguous int `json:"-"`
	// AwayFromHome names the labels in which a Service in use differs from its home, if one does.
	AwayFromHome string `json:"-"`
	// LosesWayBack is whether the route had one in format 3, and has yet to get a home.
	LosesWayBack bool `json:"-"`
	// Pinned and Held are whether any slot is, whatever the outcome.
	Pinned bool `json:"-"`
	Held   bool `json:"-"`
	// Paused is whether planned moves have to wait.
	Paused bool `json:"-"`
	// RecordDue is whether the route's record has yet to be written.
	RecordDue bool `json:"-"`
	// OtherPrefix is whether the route has selectors, but only under another prefix.
	OtherPrefix bool `json:"-"`
	// Repair is set if a backend or a bridge was changed, whatever the outcome.
	Repair *Repair `json:"-"`
}

// Compare orders results by namespace, name and kind.
func Compare(a, b Result) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// Warns reports whether the route's owner should be warned: it has a problem, or
// has lost its backend while it waits for another.
func (r Result) Warns() bool {
	lostBackend := r.Outcome == Waiting && r.Dangling > 0
	return lostBackend || r.Outcome.Problem()
}

// NeedsAttention reports whether the route is left in any way other than right.
// It is what --strict fails on.
func (r Result) NeedsAttention() bool {
	unfinished := r.Outcome == Stale || r.Outcome == Deferred
	return unfinished || r.Outcome.Problem() || r.Dangling > 0 || r.OtherPrefix
}

// Backend is one governed slot: what it named when the pass began, and what it
// should name.
type Backend struct {
	Slot     string `json:"slot"`
	Selector string `json:"selector"`
	From     string `json:"from"`
	To       string `json:"to"`
}

// Change describes the slot's move.
func (b Backend) Change() string { return b.Slot + ": " + b.From + " -> " + b.To }

// Backends lists what each governed slot names, and what it should.
func Backends(decision selector.Decision) []Backend {
	backends := make([]Backend, len(decision.Slots))
	for i := range decision.Slots {
		d := &decision.Slots[i]
		backends[i] = Backend{Slot: d.Slot.ID, Selector: d.Options.SelectorText(), From: d.Slot.Backends.String(), To: d.Want.String()}
	}
	return backends
}

// Repair is the changes to a route that a reply has confirmed.
type Repair struct {
	At      time.Time
	Changes []string
	// WentWrong holds when the route went wrong. If that was not seen, it holds for each
	// changed slot the earliest time that the objects allow.
	WentWrong []time.Time
}

// WithRepair returns the result with further changes. A route that has no other
// outcome becomes Repaired.
func (r Result) WithRepair(more Repair) Result {
	if len(more.Changes) == 0 {
		return r
	}
	r.Repair = cmp.Or(r.Repair, &Repair{})
	r.Repair.At = more.At
	r.Repair.Changes = append(r.Repair.Changes, more.Changes...)
	r.Repair.WentWrong = append(r.Repair.WentWrong, more.WentWrong...)
	switch r.Outcome {
	case Current, Pinned, Held, Repaired:
		r.Outcome = Repaired
		r.Reason = strings.Join(r.Repair.Changes, ", ")
	case Skipped:
		r.Reason += "; " + strings.Join(more.Changes, ", ")
	}
	return r
}
