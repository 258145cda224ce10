package selector_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestTheClosestLineGovernsASlot(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("web"), fixture.Service("a", "a"), fixture.Service("b", "b"), fixture.Service("c", "c"))
	paths := fixture.Ingress(fixture.Selecting("match-by-path", "/v1:x: a\n\n  b.io/v1:x : b\ndefault: c\n"), "a.io/v1:x>x", "b.io/v1:x>x", "/other>x", "default>x")
	assert.Equal(t, []string{"path-0=a", "path-1=b", "path-2=web", "default=c"}, fixture.Wants(fixture.Decide(paths, catalog)))

	rules := fixture.HTTPRoute(fixture.Notes{"match-by-rule": "cart: b"}, "x", "cart>x")
	assert.Equal(t, []string{"rule-1=b"}, fixture.Wants(fixture.Decide(rules, catalog)))
}

func TestAPlainPinSkipsSlotsWithoutASelector(t *testing.T) {
	r := fixture.Ingress(fixture.Notes{"match-labels-path-0": "a", "match-labels-path-1": " - ", "match-pin": "p"}, "/0>x", "/1>x", "/2>x")
	assert.Equal(t, []string{"path-0=p"}, fixture.Wants(fixture.Decide(r, nil)))
}

func TestTheTraitsOfADecision(t *testing.T) {
	type traits struct{ waiting, ambiguous bool }
	for name, c := range map[string]struct {
		notes   fixture.Notes
		matches int
		want    traits
	}{
		"one match":           {fixture.Selecting("on-no-match", "wait"), 1, traits{}},
		"no match":            {fixture.Selecting(), 0, traits{}},
		"no match yet":        {fixture.Selecting("on-no-match", "wait"), 0, traits{waiting: true}},
		"a missing pin":       {fixture.Selecting("on-no-match", "wait", "match-pin", "p"), 0, traits{}},
		"two matches":         {fixture.Selecting(), 2, traits{ambiguous: true}},
		"two, and a strategy": {fixture.Selecting("strategy", "first"), 2, traits{}},
		"two, and a pin":      {fixture.Selecting("match-endpoints", "ready", "match-pin", "p"), 2, traits{}},
		"unique":              {fixture.Selecting("strategy", "unique"), 1, traits{}},
		"readiness":           {fixture.Selecting("match-endpoints", "ready"), 1, traits{}},
		"a bridge":            {fixture.Selecting("strategy", "round-robin"), 1, traits{}},
	} {
		d := fixture.DecideFirst(t, fixture.Ingress(c.notes, "/>x"), fixture.CatalogOf([]*catalog.Service{fixture.Web("web"), fixture.Web("web-preview")}[:c.matches]...))
		assert.Equal(t, c.want, traits{d.Waiting(), d.AlsoMatches() != nil}, name)
	}
}

func TestOnlySlotsWithASelectorOrAPinAreDecided(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("a"))
	assert.Zero(t, fixture.Decide(fixture.Ingress(fixture.Notes{"strategy": "first"}, "/>x"), catalog))

	r := fixture.Ingress(fixture.Selecting("match-labels-path-1", "-", "match-labels-path-2", "-", "match-pin-path-2", "p"), "/>x", "/1>x", "/2>x")
	decision := fixture.Decide(r, catalog)
	assert.Equal(t, []string{"path-0=a", "path-2=p"}, fixture.Wants(decision))
	assert.Same(t, &decision.Slots[1], decision.For("path-2"))
	assert.Nil(t, decision.For("path-1"))
}

func TestARouteIsStaleIfAnySlotWouldChange(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("a"))
	assert.False(t, fixture.Decide(fixture.Ingress(fixture.Selecting(), "/>a", "/1>a"), catalog).Stale())
	assert.True(t, fixture.Decide(fixture.Ingress(fixture.Selecting(), "/>a", "/1>old"), catalog).Stale())
}

func TestAnotherNamespaceIsUsedOnlyWithItsConsent(t *testing.T) {
	r := fixture.HTTPRoute(fixture.Selecting("namespace", "far"), "x")
	far := fixture.Web("a", fixture.InNamespace("far"))
	assert.Equal(t, route.Backends{{Name: "a", Namespace: "far", Weight: 1}}, fixture.DecideFirst(t, r, fixture.Consenting(far)).Want)

	refused := fixture.DecideFirst(t, r, fixture.CatalogOf(far))
	assert.Equal(t, `rule-0: selector "app=web" in namespace far has no consent: `+
		"ask for shop to be listed in that namespace's annotation myorg.io/allow-backends-from", refused.NoMatch)
	assert.Empty(t, refused.Candidates)
}
