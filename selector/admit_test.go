package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAdmitRefusesWarnsOrLetsThrough(t *testing.T) {
	const selectorKey = "myorg.io/backend-match-labels"
	invalid := selecting("on-no-match", "never")
	const invalidMessage = `myorg.io/backend-on-no-match: "never" is not a way to treat no match: write reject or wait`
	for name, c := range map[string]struct {
		request, stored       *Route
		services              []*Service
		refusal, warning, key string
	}{
		"a route without annotations":      {request: ingress(nil, "/>a")},
		"one match":                        {request: ingress(selecting(), "/>a"), services: manyWebs(1)},
		"no match on a create":             {request: ingress(selecting(), "/>a"), refusal: aboutWeb + noService, key: selectorKey},
		"no match while waiting":           {request: ingress(selecting("on-no-match", "wait"), "/>a")},
		"no match with the stored options": {request: ingress(selecting(), "/>b"), stored: ingress(selecting(), "/>a")},
		"no match with new options": {
			request: ingress(selecting("strategy", "newest"), "/>a"), stored: ingress(selecting(), "/>a"),
			refusal: aboutWeb + noService, key: selectorKey,
		},
		"a pin to a missing Service":            {request: ingress(selecting("match-pin", "gone"), "/>a")},
		"an invalid create":                     {request: ingress(invalid, "/>a"), refusal: invalidMessage, key: "myorg.io/backend-on-no-match"},
		"an invalid route that stays as stored": {request: ingress(invalid, "/>a"), stored: ingress(invalid, "/>a")},
		"an invalid route whose backend changes": {
			request: ingress(invalid, "/>b"), stored: ingress(invalid, "/>a"), refusal: invalidMessage, key: "myorg.io/backend-on-no-match",
		},
		"two slots with two matches and no strategy": {
			request: ingress(selecting(), "/>a", "/b>b"), services: manyWebs(2), key: selectorKey,
			warning: aboutWeb + "matches 2 Services: unless one replaces the others, narrow the selector, or set myorg.io/backend-strategy to choose",
		},
		"as many matches as a rule holds": {request: httpRoute(selecting("strategy", "round-robin"), "a"), services: manyWebs(16)},
		"more matches than a rule holds": {
			request: httpRoute(selecting("strategy", "round-robin"), "a"), services: manyWebs(17), key: selectorKey,
			warning: `rule-0: selector "app=web" in namespace shop matches 17 Services, and a rule holds 16, ` +
				"so the lowest names are used: narrow the selector",
		},
		"a refusal after a warning": {
			request: ingress(selecting("match-labels-path-1", "app=db"), "/>a", "/b>b"), services: manyWebs(2),
			refusal: `path-1: selector "app=db" in namespace shop ` + noService, key: selectorKey + "-path-1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := resolver.Admit(c.request, c.stored, catalogOf(c.services...))
			assert.Equal(t, c.refusal, got.Refusal)
			assert.Equal(t, c.warning, got.Warning)
			assert.Equal(t, c.key, got.Key)
		})
	}
}
