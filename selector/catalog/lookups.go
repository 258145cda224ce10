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

// lookups returns how many Services each list at admission holds, in the order
// of the slots. Slots with the same namespace and filter share a list.
func lookups(slots []Match) (sizes []int) {
	searched := map[search]bool{}
	listed := map[search]bool{}
	for i := range slots {
		m := &slots[i]
		key := m.search()
		if searched[key] || m.Namespace == nil || m.Pinned() {
			continue
		}
		searched[key] = true
		filter := listFilter(m.Options.Selector)
		var text strings.Builder
		for _, t := range filter {
			text.WriteString(t.Key + "=" + t.Values[0] + ",")
		}
		list := search{m.From, text.String()}
		if !listed[list] {
			listed[list] = true
			sizes = append(sizes, len(m.Namespace.Matching(filter)))
		}
	}
	return sizes
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// Fetched returns how many Services admission reads to decide on a route's slots.
func Fetched(slots []Match) int { return sum(lookups(slots)) }

// OverLimit returns the refusal for a route whose lookups reach MaxFetched before the last one is made, or "".
func OverLimit(slots []Match) string {
	atMost := 0
	for i := range len(slots) - 1 {
		atMost += len(slots[i].Namespace.All())
	}
	if atMost < MaxFetched {
		return ""
	}
	sizes := lookups(slots)
	if len(sizes) < 2 || sum(sizes[:len(sizes)-1]) < MaxFetched {
		return ""
	}
	return fmt.Sprintf("lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is %d: "+
		"narrow them with terms such as app=web, or split the route", MaxFetched)
}
