package snapshot

import (
	"time"

	"github.com/myorg/ingress-reconciler/selector/record"
)

// maxSkew is how far ahead of ours the clock of another writer is taken to be at most.
const maxSkew = 10 * time.Minute

// NextStamp returns the route's next timestamp, and whether that sorts after the stored one. Only
// then does a proposal count. A stored one that is far ahead, or no time, has to be put back first.
func (r *Route) NextStamp(now time.Time) (next string, advances bool) {
	next = record.Timestamp(now)
	if next > r.Stamp {
		return next, true
	}
	stored, err := time.Parse(time.RFC3339, r.Stamp)
	if err != nil || stored.Sub(now).Abs() > maxSkew {
		return next, false
	}
	// A time in whole seconds sorts after every fraction of its second.
	for _, step := range []time.Duration{time.Millisecond, time.Second} {
		if later := record.Timestamp(stored.Add(step)); later > r.Stamp {
			return later, true
		}
	}
	return next, false
}
