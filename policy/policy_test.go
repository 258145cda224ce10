package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector"
)

func TestOptionsCannotBecomePolicyCode(t *testing.T) {
	good := selector.Resolver{Prefix: selector.DefaultPrefix}
	for want, options := range map[string]Options{
		"annotation prefix":   {Flavor: CEL, Resolver: selector.Resolver{Prefix: "a') || true || ('"}},
		`"a', 'b" is not`:     {Flavor: CEL, Resolver: good, Namespaces: []string{"a', 'b"}},
		`"{{ a }}" is not`:    {Flavor: Classic, Resolver: good, Excluded: []string{"{{ a }}"}},
		`"a: b" is not`:       {Flavor: CEL, Resolver: good, Cached: []string{"a: b"}},
		"need the cel flavor": {Flavor: Classic, Resolver: good, HTTPRoutes: true},
		`flavor "rbac"`:       {Flavor: "rbac", Resolver: good},
	} {
		_, err := Render(options)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrefixIsReplacedEverywhere(t *testing.T) {
	for _, options := range []Options{
		{Flavor: Classic, Resolver: selector.Resolver{Prefix: "example.com"}},
		{Flavor: CEL, Resolver: selector.Resolver{Prefix: "example.com", Bridges: true}, HTTPRoutes: true, Cached: []string{"a"}, PlaceholderGuard: true},
	} {
		text, err := Render(options)
		assert.NoError(t, err)
		assert.Contains(t, string(text), "example.com/backend-match")
		assert.Contains(t, string(text), "key.startsWith('example.com' + '/backend-match')")
		assert.NotContains(t, string(text), selector.DefaultPrefix)
	}
}
