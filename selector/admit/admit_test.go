package admit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestOnlyReferencesThatAStrategyWroteAreDropped(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("new"))
	request := fixture.HTTPRoute(fixture.Selecting(), "a,b")
	byHand := admit.Request(request, fixture.HTTPRoute(fixture.Selecting(), "a,b"), catalog)
	assert.Equal(t, []string{"rule-0=new:1,b:1"}, fixture.Wants(byHand.Decision))

	byStrategy := admit.Request(request, fixture.HTTPRoute(fixture.Selecting("strategy", "round-robin"), "a,b"), catalog)
	assert.Equal(t, []string{"rule-0=new"}, fixture.Wants(byStrategy.Decision))
}

func TestWithoutAMatchTheStoredBackendsStay(t *testing.T) {
	spread := fixture.Selecting("strategy", "round-robin")
	for _, c := range []struct {
		request, stored *route.Route
		want            string
	}{
		{fixture.Ingress(fixture.Selecting(), "/>placeholder"), fixture.Ingress(fixture.Selecting(), "/>a"), "path-0=a"},
		{fixture.Ingress(fixture.Selecting("on-no-match", "wait"), "/>placeholder"), fixture.Ingress(nil, "/>b"), "path-0=b"},
		{fixture.Ingress(fixture.Selecting(), "/new>placeholder"), fixture.Ingress(fixture.Selecting(), "/>a"), "path-0=placeholder"},
		{fixture.HTTPRoute(spread, "placeholder"), fixture.HTTPRoute(spread, "a,b"), "rule-0=a:1,b:1"},
	} {
		assert.Equal(t, []string{c.want}, fixture.Wants(admit.Request(c.request, c.stored, nil).Decision))
	}
}

func TestAdmitRefusesWarnsOrLetsThrough(t *testing.T) {
	const selectorKey = "myorg.io/backend-match-labels"
	invalid := fixture.Selecting("on-no-match", "never")
	const invalidMessage = `myorg.io/backend-on-no-match: "never" is not a way to treat no match: write reject or wait`
	for name, c := range map[string]struct {
		request, stored       *route.Route
		services              []*catalog.Service
		refusal, warning, key string
	}{
		"a route without annotations":      {request: fixture.Ingress(nil, "/>a")},
		"one match":                        {request: fixture.Ingress(fixture.Selecting(), "/>a"), services: fixture.ManyWebs(1)},
		"no match on a create":             {request: fixture.Ingress(fixture.Selecting(), "/>a"), refusal: fixture.AboutWeb + fixture.NoService, key: selectorKey},
		"no match while waiting":           {request: fixture.Ingress(fixture.Selecting("on-no-match", "wait"), "/>a")},
		"no match with the stored options": {request: fixture.Ingress(fixture.Selecting(), "/>b"), stored: fixture.Ingress(fixture.Selecting(), "/>a")},
		"no match with new options": {
			request: fixture.Ingress(fixture.Selecting("strategy", "newest"), "/>a"), stored: fixture.Ingress(fixture.Selecting(), "/>a"),
			refusal: fixture.AboutWeb + fixture.NoService, key: selectorKey,
		},
		"a pin to a missing Service":            {request: fixture.Ingress(fixture.Selecting("match-pin", "gone"), "/>a")},
		"an invalid create":                     {request: fixture.Ingress(invalid, "/>a"), refusal: invalidMessage, key: "myorg.io/backend-on-no-match"},
		"an invalid route that stays as stored": {request: fixture.Ingress(invalid, "/>a"), stored: fixture.Ingress(invalid, "/>a")},
		"an invalid route whose backend changes": {
			request: fixture.Ingress(invalid, "/>b"), stored: fixture.Ingress(invalid, "/>a"), refusal: invalidMessage, key: "myorg.io/backend-on-no-match",
		},
		"two slots with two matches and no strategy": {
			request: fixture.Ingress(fixture.Selecting(), "/>a", "/b>b"), services: fixture.ManyWebs(2), key: selectorKey,
			warning: fixture.AboutWeb + "matches 2 Services: unless one replaces the others, narrow the selector, or set myorg.io/backend-strategy to choose",
		},
		"as many matches as a rule holds": {request: fixture.HTTPRoute(fixture.Selecting("strategy", "round-robin"), "a"), services: fixture.ManyWebs(16)},
		"more matches than a rule holds": {
			request: fixture.HTTPRoute(fixture.Selecting("strategy", "round-robin"), "a"), services: fixture.ManyWebs(17), key: selectorKey,
			warning: `rule-0: selector "app=web" in namespace shop matches 17 Services, and a rule holds 16, ` +
				"so the lowest names are used: narrow the selector",
		},
		"a refusal after a warning": {
			request: fixture.Ingress(fixture.Selecting("match-labels-path-1", "app=db"), "/>a", "/b>b"), services: fixture.ManyWebs(2),
			refusal: `path-1: selector "app=db" in namespace shop ` + fixture.NoService, key: selectorKey + "-path-1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := admit.Request(c.request, c.stored, fixture.CatalogOf(c.services...))
			assert.Equal(t, c.refusal, got.Refusal)
			assert.Equal(t, c.warning, got.Warning)
			assert.Equal(t, c.key, got.Key)
		})
	}
}
