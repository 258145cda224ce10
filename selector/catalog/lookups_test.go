package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

func TestSlotsWithTheSameEqualitiesShareALookup(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Service("a", "app=web tier=front"), fixture.Web("b"), fixture.Service("c", "app=db"), fixture.Web("d", fixture.InNamespace("far")))
	for name, c := range map[string]struct {
		notes fixture.Notes
		want  int
	}{
		"one selector":                {fixture.Selecting(), 2},
		"the same equality":           {fixture.Selecting("match-labels-path-1", "!tier, app in (web)"), 2},
		"equalities in any order":     {fixture.Notes{"match-labels": "app=web,tier=front", "match-labels-path-1": "tier=front,app=web"}, 1},
		"another equality":            {fixture.Selecting("match-labels-path-1", "app=db"), 3},
		"no equality":                 {fixture.Selecting("match-labels-path-1", "app"), 5},
		"a pin":                       {fixture.Selecting("match-labels-path-1", "app=db", "match-pin-path-1", "c"), 2},
		"a namespace without consent": {fixture.Selecting("namespace-path-1", "far"), 2},
	} {
		r := fixture.Ingress(c.notes, "/>x", "/1>x")
		assert.Equal(t, c.want, fixture.Decide(r, catalog).Fetched(), name)
	}
}

func TestARouteIsRefusedIfItReachesTheLimitBeforeItsLastLookup(t *testing.T) {
	services := append([]*catalog.Service{fixture.Service("db", "app=db")}, fixture.ManyWebs(catalog.MaxFetched)...)
	refusal := func(n fixture.Notes, services []*catalog.Service) string {
		n["strategy"] = "first"
		return admit.Request(fixture.Ingress(n, "/>x", "/1>x"), nil, fixture.CatalogOf(services...)).Refusal
	}
	largeFirst := fixture.Selecting("match-labels-path-1", "app=db")
	assert.Equal(t, "lookup limit exceeded: the selectors fetch more Services than one route may, and the limit is 5000: "+
		"narrow them with terms such as app=web, or split the route", refusal(largeFirst, services))
	assert.Empty(t, refusal(largeFirst, services[:catalog.MaxFetched]), "one below the limit")
	assert.Empty(t, refusal(fixture.Selecting("match-labels-path-0", "app=db"), services), "the large lookup is the last")
	assert.Empty(t, refusal(fixture.Selecting(), services), "one lookup")
}
