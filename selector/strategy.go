package selector

import (
	"cmp"
	"fmt"
	"slices"
)

// filter returns the items that pass, in a slice of their own.
func filter[T comparable](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func byAge(a, b *Service) int { return a.Created.Compare(b.Created) }

// compare orders Services as the strategy prefers them. Names do not break a tie of creation times.
func (s Strategy) compare(a, b *Service) int {
	switch s {
	case newest:
		return byAge(b, a)
	case oldest:
		return byAge(a, b)
	default:
		return cmp.Compare(a.Name, b.Name)
	}
}

// best returns the one Service that the strategy picks from a pool. The Service in
// use wins a tie, and under sticky it always does. Other ties go to the earliest in the pool.
func (d *SlotDecision) best(pool []*Service) *Service {
	strategy := d.Options.Strategy
	best := slices.MinFunc(pool, strategy.compare)
	own := d.current()
	if own == nil || !slices.Contains(pool, own) {
		return best
	}
	if strategy == sticky || strategy.compare(own, best) == 0 {
		return own
	}
	return best
}

// chooseAmong reports whether the strategy picks anything from a pool, which may be empty.
func (d *SlotDecision) chooseAmong(pool []*Service) bool {
	return len(pool) > 0 && d.choose(pool) == ""
}

// choose applies the strategy to one or more candidates. If it picks none, it says
// why and changes nothing.
func (d *SlotDecision) choose(pool []*Service) (cause string) {
	var chosen []*Service
	count := len(pool)
	switch strategy := d.Options.Strategy; {
	case strategy == onlyOne && count > 1:
		return fmt.Sprintf("matches %d Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services", count)
	case strategy == roundRobin:
		// An EndpointSlice holds addresses, and a bridge one external name at most.
		chosen = filter(pool, func(s *Service) bool { return d.Bridge == "" || count == 1 || s.ExternalName == "" })
		if len(chosen) == 0 {
			return fmt.Sprintf("matches %d ExternalName Services, and a bridge can carry only one: narrow the selector", count)
		}
	case strategy == weighted:
		chosen = filter(pool, func(s *Service) bool { return d.Options.entryOf(s) >= 0 })
	default:
		chosen = []*Service{d.best(pool)}
	}
	if d.Bridge == "" {
		d.eligible = max(d.eligible, len(chosen))
		chosen = chosen[:min(len(chosen), maxBackends)]
	}
	if d.Options.Strategy == weighted && !slices.ContainsFunc(d.Options.shares(chosen), func(share int32) bool { return share > 0 }) {
		return "matches no Service that has a weight above 0: correct the weights, or the Services' labels"
	}
	d.Chosen = chosen
	return ""
}
