package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// ByStrategy orders Services as the slot's strategy prefers them. Names do not break a tie of creation times.
func (m *Match) ByStrategy(a, b *Service) int {
	switch m.Options.Strategy {
	case route.Newest:
		return b.Created.Compare(a.Created)
	case route.Oldest:
		return a.Created.Compare(b.Created)
	default:
		return cmp.Compare(a.Name, b.Name)
	}
}

// Outranks reports whether the strategy would leave a Service that works for another.
func (m *Match) Outranks(service, inUse *Service) bool {
	return m.Options.Strategy != route.Sticky && m.ByStrategy(service, inUse) < 0
}

// strategyFault says why the strategy can take none of one or more candidates, or is empty.
func (m *Match) strategyFault() string {
	switch strategy := m.Options.Strategy; {
	case strategy == route.Unique && len(m.Candidates) > 1:
		return fmt.Sprintf("matches %d Services, and strategy unique needs exactly one: narrow the selector, or remove the other Services",
			len(m.Candidates))
	case !strategy.Spreads(), len(m.List(m.Candidates)) > 0:
		return ""
	case strategy == route.RoundRobin:
		return fmt.Sprintf("matches %d ExternalName Services, and a bridge can carry only one: narrow the selector", len(m.Candidates))
	default:
		return "matches no Service that has a weight above 0: correct the weights, or the Services' labels"
	}
}

// Members returns the Services of a pool that a strategy which spreads would list, if a rule had room for all.
func (m *Match) Members(pool []*Service) []*Service {
	return Filter(pool, func(s *Service) bool {
		// An EndpointSlice holds addresses, and a bridge one external name at most.
		cannotShare := m.Bridge != "" && s.ExternalName != "" && len(pool) > 1
		return !cannotShare && m.EntryOf(s) >= 0
	})
}

// List returns the Members that a rule has room for, or nil if none of them would get traffic.
func (m *Match) List(pool []*Service) []*Service {
	list := m.Members(pool)
	if m.Bridge == "" {
		list = list[:min(len(list), route.MaxBackends)]
	}
	if !slices.ContainsFunc(m.Shares(list), func(share int32) bool { return share > 0 }) {
		return nil
	}
	return list
}

// ReadyList is the List of the candidates that are ready and not drained. Any other in use stays until
// its entry has one of those, so that no entry inherits the share of one that has failed.
func (m *Match) ReadyList(isReady func(*Service) bool) []*Service {
	serves := func(s *Service) bool { return !s.Drained && isReady(s) }
	hasReady := map[int]bool{}
	for _, service := range Filter(m.Candidates, serves) {
		hasReady[m.EntryOf(service)] = true
	}
	pool := Filter(m.Candidates, func(s *Service) bool {
		keepsShare := m.Uses(s) && !hasReady[m.EntryOf(s)]
		return keepsShare || serves(s)
	})
	if list := m.List(pool); list != nil {
		return list
	}
	return m.List(m.Candidates)
}

// EntryOf returns the position of the first entry of the weights that a Service satisfies, or -1.
// Under any other strategy than weighted, all Services are of one entry.
func (m *Match) EntryOf(service *Service) int {
	if m.Options.Strategy != route.Weighted {
		return 0
	}
	return slices.IndexFunc(m.Options.Weights, func(w route.Weight) bool { return w.Holds(service.Labels) })
}

// Shares returns the weight of each Service of a list: that of its entry, divided among the entry's Services.
// Where that would leave a remainder all are scaled up first, so that the proportions hold.
func (m *Match) Shares(list []*Service) []int32 {
	// The largest weight, times this, is the Gateway API's limit.
	const scale = 1000
	shares := slices.Repeat([]int32{1}, len(list))
	if m.Options.Strategy != route.Weighted {
		return shares
	}
	counts := map[int]int32{}
	for _, service := range list {
		counts[m.EntryOf(service)]++
	}
	factor := int32(1)
	for entry, count := range counts {
		if m.Options.Weights[entry].Value%count != 0 {
			factor = scale
		}
	}
	for i, service := range list {
		entry := m.EntryOf(service)
		shares[i] = m.Options.Weights[entry].Value * factor / counts[entry]
	}
	return shares
}
