package config

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestDefaultCoversOnlyIngressesWithNoBridges(t *testing.T) {
	assert.Equal(t, Settings{Config: route.Config{Prefix: "myorg.io", Flavor: route.CEL}}, Default())
	assert.Equal(t, []route.Kind{route.Ingress}, Default().Kinds())
	assert.Empty(t, Default().GatewayKinds())
}

func TestKindsComeOnceAndInAFixedOrder(t *testing.T) {
	settings := Settings{GatewayRoutes: []route.Kind{route.TCPRoute, route.HTTPRoute, route.TCPRoute}}
	assert.Equal(t, []route.Kind{route.Ingress, route.HTTPRoute, route.TCPRoute}, settings.Kinds())
	assert.Equal(t, []route.Kind{route.HTTPRoute, route.TCPRoute}, settings.GatewayKinds())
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
