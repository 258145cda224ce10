package inspect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestPinsBelongToTheGroupUnlessTheyAreForOneSlot(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("match-labels-path-2", "-"), "/>a", "/1>b", "/2>a")
	services := fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"))
	decision := fixture.Decide(r, services)
	group := decision.Slots[0].Group.String()
	for _, c := range []struct{ name, slotID, service, want string }{
		{"a canary stays apart", "", "", "path-0 a " + group + "\npath-1 b"},
		{"all go to one Service", "", "b", "path-0 b " + group + "\npath-1 b " + group},
		{"one slot", "path-1", "a", "path-1 a"},
	} {
		pins, err := pinsFor(Inspection{Route: r, Catalog: services, Decision: decision}, c.slotID, c.service)
		require.NoError(t, err)
		assert.Equal(t, c.want, pins.String(), c.name)
	}
}

func TestPinsSaysWhyASlotCannotBePinned(t *testing.T) {
	spread := fixture.Selecting("strategy", "round-robin")
	const needsName = " has a bridge, several backends or one in another namespace: name a Service with --to"
	for _, c := range []struct {
		r            *route.Route
		slotID, want string
	}{
		{fixture.Ingress(nil, "/>a"), "", "it has no myorg.io/backend-match-labels annotation, so its backends stay as they are written"},
		{fixture.Ingress(fixture.Selecting()), "",
			"there is no slot to rewrite: set myorg.io/backend-match-labels and give it a Service backend, or remove the annotations"},
		{fixture.Ingress(fixture.Notes{"match-labels": "-"}, "/>a"), "", "no slot has a selector"},
		{fixture.Ingress(fixture.Selecting(), "/>a", "default>a"), "path-1", `"path-1" is not a slot with a selector: choose one of path-0, default`},
		{fixture.Ingress(fixture.Selecting(), "/>gone"), "", "path-0: Service gone does not exist: name another with --to"},
		{fixture.Ingress(spread, "/>"+fixture.RootBridge), "", "path-0" + needsName},
		{fixture.HTTPRoute(spread, "a,b"), "", "rule-0" + needsName},
		{fixture.HTTPRoute(fixture.Selecting("namespace", "far"), "far/a"), "", "rule-0" + needsName},
	} {
		_, err := pinsFor(Inspection{Route: c.r, Catalog: fixture.CatalogOf(fixture.Web("a"))}, c.slotID, "")
		assert.EqualError(t, err, c.want)
	}
}
