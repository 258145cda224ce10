package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlotsWithTheSameEqualitiesShareALookup(t *testing.T) {
	catalog := catalogOf(service("a", "app=web tier=front"), web("b"), service("c", "app=db"), web("d", inNamespace("far")))
	for name, c := range map[string]struct {
		notes notes
		want  int
	}{
		"one selector":                {selecting(), 2},
		"the same equality":           {selecting("match-labels-path-1", "!tier, app in (web)"), 2},
		"equalities in any order":     {notes{"match-labels": "app=web,tier=front", "match-labels-path-1": "tier=front,app=web"}, 1},
		"another equality":            {selecting("match-labels-path-1", "app=db"), 3},
		"no equality":                 {selecting("match-labels-path-1", "app"), 5},
		"a pin":                       {selecting("match-labels-path-1", "app=db", "match-pin-path-1", "c"), 2},
		"a namespace without consent": {selecting("namespace-path-1", "far"), 2},
	} {
		route := ingress(c.notes, "/>x", "/1>x")
		assert.Equal(t, c.want, decide(route, catalog).Fetched(route, catalog), name)
	}
}

func TestARouteIsRefusedIfItReachesTheLimitBeforeItsLastLookup(t *testing.T) {
	services := append([]*Service{service("db", "app=db")}, manyWebs(MaxFetched)...)
	refusal := func(n notes, services []*Service) string {
		return resolver.Admit(ingress(n, "/>x", "/1>x"), nil, catalogOf(services...)).Refusal
	}
	largeFirst := selecting("match-labels-path-1", "app=db")
	assert.Equal(t, "lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is 5000: "+
		"narrow them with terms such as app=web, or split the route", refusal(largeFirst, services))
	assert.Empty(t, refusal(largeFirst, services[:MaxFetched]), "one below the limit")
	assert.Empty(t, refusal(selecting("match-labels-path-0", "app=db"), services), "the large lookup is the last")
	assert.Empty(t, refusal(selecting(), services), "one lookup")
}
