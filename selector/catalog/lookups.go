package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// MaxFetched is the number of Services after which admission makes no further
// lookup for a route. It bounds the memory that one request takes in Kyverno.
const MaxFetched = 5000

// listFilter returns the terms that the policies have the API server apply: the
// first equality for each key, sorted by key.
func listFilter(s route.Selector) (filter route.Selector) {
	for _, t := range s {
		if t.IsEquality() {
			filter = append(filter, t)
		}
	}
	slices.SortStableFunc(filter, func(a, b route.Term) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(filter, func(a, b route.Term) bool { return a.Key == b.Key })
}

// Fetched returns how many Services admission reads to decide on a route's slots, and how many of
// them before its last lookup. Slots with the same namespace and filter share one.
func Fetched(slots []Match) (total, beforeLast int) {
	listed := map[string]bool{}
	for i := range slots {
		m := &slots[i]
		if m.Namespace == nil || m.Pinned() {
			continue
		}
		filter := listFilter(m.Options.Selector)
		words := []string{m.From}
		for _, t := range filter {
			words = append(words, t.Key, t.Values[0])
		}
		if list := strings.Join(words, " "); !listed[list] {
			listed[list] = true
			beforeLast = total
			total += len(m.Namespace.Matching(filter))
		}
	}
	return total, beforeLast
}

// OverLimit returns the refusal for a route whose lookups reach MaxFetched before the last one is made, or "".
func OverLimit(slots []Match) string {
	atMost := 0
	for i := range len(slots) - 1 {
		atMost += len(slots[i].Namespace.All())
	}
	if atMost < MaxFetched {
		return ""
	}
	if _, beforeLast := Fetched(slots); beforeLast < MaxFetched {
		return ""
	}
	return fmt.Sprintf("lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is %d: "+
		"narrow them with terms such as app=web, or split the route", MaxFetched)
}
