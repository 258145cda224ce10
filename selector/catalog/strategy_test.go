package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/admit"
)

func TestEachStrategyPicksItsService(t *testing.T) {
	// Of two Services of the same age, the one in use wins, or else the lower name.
	catalog := fixture.CatalogOf(
		fixture.Web("a", fixture.CreatedAt(2)), fixture.Web("b", fixture.CreatedAt(3)), fixture.Web("c", fixture.CreatedAt(3)), fixture.Web("d", fixture.CreatedAt(1)), fixture.Web("e", fixture.CreatedAt(1)))
	for strategy, want := range map[string]string{
		"first": "a", "newest": "b", "oldest": "e", "sticky": "e", "round-robin": "a:1,b:1,c:1,d:1,e:1",
	} {
		d := fixture.DecideFirst(t, fixture.HTTPRoute(fixture.Selecting("strategy", strategy), "e"), catalog)
		assert.Equal(t, want, d.Want.String(), strategy)
	}
}

func TestOnlyABridgeTakesMoreThanSixteenServices(t *testing.T) {
	spread := fixture.Selecting("strategy", "round-robin")
	services := fixture.ManyWebs(17)
	assert.Equal(t, services, fixture.DecideFirst(t, fixture.Ingress(spread, "/>a"), fixture.CatalogOf(services...)).Chosen)
	assert.Equal(t, services[:16], fixture.DecideFirst(t, fixture.HTTPRoute(spread, "a"), fixture.CatalogOf(services...)).Chosen)
}

func TestAWeightIsSharedAmongTheServicesOfItsEntry(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Service("a", "app=web track=stable"), fixture.Service("b", "app=web track=stable"), fixture.Service("c", "app=web track=canary"))
	for text, want := range map[string]string{
		"track=stable:90, track=canary:10": "a:45,b:45,c:10",
		"track=stable:5, track=canary:1":   "a:2500,b:2500,c:1000",
		"track=canary:0, track:1000":       "a:500,b:500,c:0",
		"track in (stable, canary) : 1":    "a:333,b:333,c:333",
		"track=stable:2, track=none:7":     "a:1,b:1",
	} {
		d := fixture.DecideFirst(t, fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", text), "x"), catalog)
		assert.Equal(t, want, d.Want.String(), text)
	}
}

func TestWeightsThatAreAllZeroAreNoMatch(t *testing.T) {
	d := fixture.DecideFirst(t, fixture.HTTPRoute(fixture.Selecting("strategy", "weighted", "weights", "app:0"), "x"), fixture.CatalogOf(fixture.Web("a")))
	assert.Equal(t, `rule-0: selector "app=web" in namespace shop matches no Service that has a weight above 0: `+
		"correct the weights, or the Services' labels", d.NoMatch)
}

func TestAWeightedListChangesOnlyForServicesThatAreReady(t *testing.T) {
	split := fixture.Selecting("strategy", "weighted", "weights", "track=stable:90, track=canary:10")
	for name, c := range map[string]struct {
		stored, ready, want string
		isUnready           bool
	}{
		"a new one is not ready":    {"canary,old", "canary old", "canary:10,old:90", false},
		"a new one is ready":        {"canary,old", "canary new old", "canary:10,new:45,old:45", false},
		"one of an entry fails":     {"canary,new,old", "canary new", "canary:10,new:90", false},
		"all of an entry fail":      {"canary,old", "canary", "canary:10,old:90", true},
		"the canary fails":          {"canary,old", "old", "canary:10,old:90", true},
		"a new canary is not ready": {"old", "old", "old", false},
		"all fail":                  {"canary,old", "", "canary:10,old:90", true},
	} {
		services := fixture.CatalogOf(fixture.Service("canary", "app=web track=canary"), fixture.Service("new", "app=web track=stable"), fixture.Service("old", "app=web track=stable"))
		fixture.WithReady(services, strings.Fields(c.ready)...)
		stored := fixture.HTTPRoute(split, c.stored)
		d := fixture.DecideFirst(t, stored, services)
		assert.Equal(t, c.want, d.Want.String(), name)
		assert.Equal(t, c.isUnready, d.Unready != "", name)
		assert.Equal(t, []string{"rule-0=" + c.want}, fixture.Wants(admit.Request(fixture.HTTPRoute(split, "placeholder"), stored, services).Decision), name)
	}
}
