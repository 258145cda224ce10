package inspect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestPinsCarryTheNumbersOfTheirSlots(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("match-labels-path-2", "-"), "/>a", "/1>b", "/2>a")
	for _, c := range []struct {
		slotID, service string
		want            fixture.Notes
	}{
		{"", "", fixture.Notes{"match-pin-path-0": "a", "match-pin-path-1": "b"}},
		{"", "b", fixture.Notes{"match-pin-path-0": "b", "match-pin-path-1": "b"}},
		{"path-1", "a", fixture.Notes{"match-pin-path-1": "a"}},
	} {
		pins, err := pinsFor(Inspection{Route: r, Catalog: fixture.CatalogOf(fixture.Web("a"), fixture.Web("b"))}, c.slotID, c.service)
		require.NoError(t, err)
		assert.Equal(t, c.want.Metadata().Annotations, pins)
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
