package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
)

func TestIngressCountsAsGoneOnlyIfEveryIngressWasListed(t *testing.T) {
	named := func(name string, route *snapshot.Route) *snapshot.Route {
		route.Name = name
		return route
	}
	misnamed := named("misnamed", ingress("blue"))
	misnamed.OtherPrefix = "example.com"
	seen := namespaceWith(
		named("annotated", ingress("blue", "match-labels", "app=web")),
		named("bridged", ingress("blue")),
		named("dead", ingress("placeholder")),
		misnamed,
		named("plain", ingress("blue")),
	)
	seen.Bridges = map[string]bridge.Parts{"bridged": {}, "gone": {}}
	stored := []string{"annotated", "bridged", "dead", "misnamed"}
	for name, tc := range map[string]struct {
		scope  *config.Scope
		listed bool
		want   []string
	}{
		"listed":          {scope, true, []string{"annotated", "bridged", "dead", "misnamed", "gone"}},
		"the list failed": {scope, false, stored},
		"filtered":        {&config.Scope{Settings: scope.Settings, Labels: "team"}, true, stored},
		"bridges are off": {&config.Scope{Settings: config.Default()}, true, stored},
		"excluded":        {&config.Scope{Settings: config.Settings{Config: bridging, Excluded: []string{"a"}}}, true, stored},
	} {
		var got []string
		for _, route := range Routes(tc.scope, "a", seen, tc.listed) {
			got = append(got, route.Name)
		}
		assert.Equal(t, tc.want, got, name)
	}
}
