package selector

import (
	"fmt"
	"slices"
	"strings"
)

// MaxFetched is the number of Services after which admission makes no further
// lookup for a route. It bounds the memory that one request takes in Kyverno.
const MaxFetched = 5000

// filter returns the terms that the policies have the API server apply: the
// first equality for each key, sorted by key.
func (s Selector) filter() (filter Selector) {
	for _, t := range s {
		if t.isEquality() {
			filter = append(filter, t)
		}
	}
	slices.SortStableFunc(filter, func(a, b term) int { return strings.Compare(a.key, b.key) })
	return slices.CompactFunc(filter, func(a, b term) bool { return a.key == b.key })
}

// lookups returns how many Services each list at admission holds, in the order
// of the slots. Slots with the same namespace and filter share a list.
func lookups(own string, slots []SlotDecision, catalog Catalog) (sizes []int) {
	searched := map[search]bool{}
	listed := map[search]bool{}
	for i := range slots {
		d := &slots[i]
		key := search{d.From, d.Options.settings[matchLabels].text}
		namespace, consents := catalog.reach(own, d.From)
		if searched[key] || !consents || d.Pinned() {
			continue
		}
		searched[key] = true
		filter := d.Options.Selector.filter()
		var text strings.Builder
		for _, t := range filter {
			text.WriteString(t.key + "=" + t.values[0] + ",")
		}
		list := search{d.From, text.String()}
		if !listed[list] {
			listed[list] = true
			sizes = append(sizes, len(namespace.matching(filter)))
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

// Fetched returns how many Services admission reads to decide on the route.
func (d Decision) Fetched(route *Route, catalog Catalog) int {
	return sum(lookups(route.Namespace, d.Slots, catalog))
}

// overLimit returns the refusal for a route whose lookups reach MaxFetched before the
// last one is made, or "".
func overLimit(route *Route, slots []SlotDecision, catalog Catalog) string {
	atMost := 0
	for i := range len(slots) - 1 {
		atMost += len(catalog[slots[i].From].all())
	}
	if atMost < MaxFetched {
		return ""
	}
	sizes := lookups(route.Namespace, slots, catalog)
	if len(sizes) < 2 || sum(sizes[:len(sizes)-1]) < MaxFetched {
		return ""
	}
	return fmt.Sprintf("lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is %d: "+
		"narrow them with terms such as app=web, or split the route", MaxFetched)
}
