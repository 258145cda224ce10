package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlySlotsWithASelectorOrAPinAreDecided(t *testing.T) {
	catalog := catalogOf(web("a"))
	assert.Zero(t, decide(ingress(notes{"strategy": "first"}, "/>x"), catalog))

	route := ingress(selecting("match-labels-path-1", "-", "match-labels-path-2", "-", "match-pin-path-2", "p"), "/>x", "/1>x", "/2>x")
	decision := decide(route, catalog)
	assert.Equal(t, []string{"path-0=a", "path-2=p"}, wants(decision))
	assert.Same(t, &decision.Slots[1], decision.For("path-2"))
	assert.Nil(t, decision.For("path-1"))
}

func TestARouteIsStaleIfAnySlotWouldChange(t *testing.T) {
	catalog := catalogOf(web("a"))
	assert.False(t, decide(ingress(selecting(), "/>a", "/1>a"), catalog).Stale())
	assert.True(t, decide(ingress(selecting(), "/>a", "/1>old"), catalog).Stale())
}

func TestWithoutAMatchTheStoredBackendsStay(t *testing.T) {
	spread := selecting("strategy", "round-robin")
	for _, c := range []struct {
		request, stored *Route
		want            string
	}{
		{ingress(selecting(), "/>placeholder"), ingress(selecting(), "/>a"), "path-0=a"},
		{ingress(selecting("on-no-match", "wait"), "/>placeholder"), ingress(nil, "/>b"), "path-0=b"},
		{ingress(selecting(), "/new>placeholder"), ingress(selecting(), "/>a"), "path-0=placeholder"},
		{httpRoute(spread, "placeholder"), httpRoute(spread, "a,b"), "rule-0=a:1,b:1"},
	} {
		assert.Equal(t, []string{c.want}, wants(resolver.Admit(c.request, c.stored, nil).Decision))
	}
}

func TestAnotherNamespaceIsUsedOnlyWithItsConsent(t *testing.T) {
	route := httpRoute(selecting("namespace", "far"), "x")
	far := web("a", inNamespace("far"))
	assert.Equal(t, Backends{{Name: "a", Namespace: "far", Weight: 1}}, decideFirst(t, route, consenting(far)).Want)

	refused := decideFirst(t, route, catalogOf(far))
	assert.Equal(t, `rule-0: selector "app=web" in namespace far has no consent: `+
		"ask for shop to be listed in that namespace's annotation myorg.io/allow-backends-from", refused.NoMatch)
	assert.Empty(t, refused.Candidates)
}

func TestForeignListsEachOtherNamespaceOnce(t *testing.T) {
	route := ingress(selecting("namespace", "far", "namespace-path-1", home, "namespace-path-2", "b"), "/>x", "/1>x", "/2>x", "/3>x")
	assert.Equal(t, []string{"far", "b"}, resolver.Foreign(route))
	assert.Empty(t, Resolver{Prefix: DefaultPrefix}.Foreign(route), "without bridges")
	assert.Empty(t, resolver.Foreign(ingress(selecting(), "/>x")))
}

func TestAdmissionOwnsTheFirstReferenceUnlessTheStrategySpreads(t *testing.T) {
	for strategy, want := range map[string]string{"first": "a", "round-robin": "a:1,b:1"} {
		d := decideFirst(t, httpRoute(selecting("strategy", strategy), "a,b"), nil)
		assert.Equal(t, want, d.Owned(d.Slot.Backends).String(), strategy)
	}
}

func TestTheTraitsOfADecision(t *testing.T) {
	type traits struct{ waiting, ambiguous, dependsOnRivals bool }
	for name, c := range map[string]struct {
		notes   notes
		matches int
		want    traits
	}{
		"one match":           {selecting("on-no-match", "wait"), 1, traits{}},
		"no match":            {selecting(), 0, traits{}},
		"no match yet":        {selecting("on-no-match", "wait"), 0, traits{waiting: true}},
		"a missing pin":       {selecting("on-no-match", "wait", "match-pin", "p"), 0, traits{}},
		"two matches":         {selecting(), 2, traits{ambiguous: true}},
		"two, and a strategy": {selecting("strategy", "first"), 2, traits{}},
		"two, and a pin":      {selecting("match-endpoints", "ready", "match-pin", "p"), 2, traits{}},
		"unique":              {selecting("strategy", "unique"), 1, traits{dependsOnRivals: true}},
		"readiness":           {selecting("match-endpoints", "ready"), 1, traits{}},
		"a bridge":            {selecting("strategy", "round-robin"), 1, traits{dependsOnRivals: true}},
	} {
		d := decideFirst(t, ingress(c.notes, "/>x"), catalogOf(manyWebs(c.matches)...))
		assert.Equal(t, c.want, traits{d.Waiting(), d.Ambiguous(), d.DependsOnRivals()}, name)
	}
}
