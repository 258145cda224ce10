package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector"
)

// with returns the default options of a flavour, after a change.
func with(flavor selector.Flavor, change func(*Options)) Options {
	options := Options{Settings: config.Default()}
	options.Flavor = flavor
	change(&options)
	return options
}

func TestOptionsCannotBecomePolicyCode(t *testing.T) {
	for want, options := range map[string]Options{
		"annotation prefix":   with(selector.CEL, func(o *Options) { o.Prefix = "a') || true || ('" }),
		`"a', 'b" is not`:     with(selector.CEL, func(o *Options) { o.Namespaces = []string{"a', 'b"} }),
		`"{{ a }}" is not`:    with(selector.Classic, func(o *Options) { o.Excluded = []string{"{{ a }}"} }),
		`"a: b" is not`:       with(selector.CEL, func(o *Options) { o.Cached = []string{"a: b"} }),
		"need the cel flavor": with(selector.Classic, func(o *Options) { o.GatewayRoutes = []selector.Kind{selector.HTTPRoute} }),
		`flavor "rbac"`:       with("rbac", func(*Options) {}),
	} {
		_, err := Render(options)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrefixIsReplacedEverywhere(t *testing.T) {
	for _, options := range []Options{
		with(selector.Classic, func(o *Options) { o.Prefix = "example.com" }),
		with(selector.CEL, func(o *Options) {
			o.Prefix = "example.com"
			o.Bridges = true
			o.GatewayRoutes = []selector.Kind{selector.HTTPRoute}
			o.Cached = []string{"a"}
			o.PlaceholderGuard = true
		}),
	} {
		text, err := Render(options)
		assert.NoError(t, err)
		assert.Contains(t, string(text), "example.com/backend-match")
		assert.Contains(t, string(text), "key.startsWith('example.com' + '/backend-match')")
		assert.NotContains(t, string(text), selector.DefaultPrefix)
	}
}
