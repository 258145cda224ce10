package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAPinOverridesTheChoiceEvenIfItIsOfNoUse(t *testing.T) {
	catalog := withReady(catalogOf(web("a"), service("up", ""), service("down", ""), service("other-port", "", onPort81)), "a", "up")
	for name, c := range map[string]struct{ noMatch, unready string }{
		"up":         {},
		"down":       {unready: "path-0: Service down in namespace shop has no ready endpoint for port 80: check its pods and its targetPort"},
		"gone":       {noMatch: "path-0: it is pinned to Service gone, which does not exist: pin another, or unpin it"},
		"other-port": {noMatch: "path-0: it is pinned to Service other-port, which does not expose port 80: pin another, or unpin it"},
	} {
		d := decideFirst(t, ingress(selecting("match-pin", name, "match-endpoints", "ready"), "/>a"), catalog)
		assert.Equal(t, name, d.Want.String())
		assert.Equal(t, c.noMatch, d.NoMatch)
		assert.Equal(t, c.unready, d.Unready)
		assert.Equal(t, []*Service{catalog.Service(home, "a")}, d.Chosen, "the choice stays")
	}
}

func TestPinKeysAreAllOrThoseOfOneSlot(t *testing.T) {
	route := ingress(selecting("match-pin", "a", "match-pin-path-1", "a", "match-pin-path-10", "a"))
	const key = "myorg.io/backend-match-pin"
	assert.Equal(t, []string{key, key + "-path-1", key + "-path-10"}, resolver.PinKeys(route, ""))
	assert.Equal(t, []string{key + "-path-1"}, resolver.PinKeys(route, "path-1"))
	assert.Empty(t, resolver.PinKeys(route, "path-0"))
}

func TestPinsCarryTheNumbersOfTheirSlots(t *testing.T) {
	route := ingress(selecting("match-labels-path-2", "-"), "/>a", "/1>b", "/2>a")
	for _, c := range []struct {
		slotID, service string
		want            notes
	}{
		{"", "", notes{"match-pin-path-0": "a", "match-pin-path-1": "b"}},
		{"", "b", notes{"match-pin-path-0": "b", "match-pin-path-1": "b"}},
		{"path-1", "a", notes{"match-pin-path-1": "a"}},
	} {
		pins, err := resolver.Pins(route, catalogOf(web("a"), web("b")), c.slotID, c.service)
		require.NoError(t, err)
		assert.Equal(t, c.want.metadata().Annotations, pins)
	}
}

func TestPinsSaysWhyASlotCannotBePinned(t *testing.T) {
	spread := selecting("strategy", "round-robin")
	const needsName = " has a bridge, several backends or one in another namespace: name a Service with --to"
	for _, c := range []struct {
		route        *Route
		slotID, want string
	}{
		{ingress(nil, "/>a"), "", "it has no myorg.io/backend-match-labels annotation, so its backends stay as they are written"},
		{ingress(selecting()), "",
			"there is no slot to rewrite: set myorg.io/backend-match-labels and give it a Service backend, or remove the annotations"},
		{ingress(notes{"match-labels": "-"}, "/>a"), "", "no slot has a selector"},
		{ingress(selecting(), "/>a", "default>a"), "path-1", `"path-1" is not a slot with a selector: choose one of path-0, default`},
		{ingress(selecting(), "/>gone"), "", "path-0: Service gone does not exist: name another with --to"},
		{ingress(spread, "/>"+rootBridge), "", "path-0" + needsName},
		{httpRoute(spread, "a,b"), "", "rule-0" + needsName},
		{httpRoute(selecting("namespace", "far"), "far/a"), "", "rule-0" + needsName},
	} {
		_, err := resolver.Pins(c.route, catalogOf(web("a")), c.slotID, "")
		assert.EqualError(t, err, c.want)
	}
}
