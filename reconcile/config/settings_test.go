package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector"
)

func TestDefaultCoversOnlyIngressesWithNoBridges(t *testing.T) {
	assert.Equal(t, Settings{Resolver: selector.Resolver{Prefix: "myorg.io", Flavor: selector.CEL}}, Default())
	assert.Equal(t, []selector.Kind{selector.Ingress}, Default().Kinds())
	assert.Empty(t, Default().GatewayKinds())
}

func TestKindsComeOnceAndInAFixedOrder(t *testing.T) {
	settings := Settings{GatewayRoutes: []selector.Kind{selector.TCPRoute, selector.HTTPRoute, selector.TCPRoute}}
	assert.Equal(t, []selector.Kind{selector.Ingress, selector.HTTPRoute, selector.TCPRoute}, settings.Kinds())
	assert.Equal(t, []selector.Kind{selector.HTTPRoute, selector.TCPRoute}, settings.GatewayKinds())
}

func TestNamespaceIsLeftOutIfExcludedOrNotNamed(t *testing.T) {
	for name, tc := range map[string]struct {
		settings Settings
		want     bool
	}{
		"no limits":          {Settings{}, false},
		"named":              {Settings{Namespaces: []string{"b", "a"}}, false},
		"others are named":   {Settings{Namespaces: []string{"b"}}, true},
		"excluded":           {Settings{Excluded: []string{"a"}}, true},
		"others excluded":    {Settings{Excluded: []string{"b"}}, false},
		"named and excluded": {Settings{Namespaces: []string{"a"}, Excluded: []string{"a"}}, true},
	} {
		assert.Equal(t, tc.want, tc.settings.LeavesOut("a"), name)
	}
}
