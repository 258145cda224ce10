package route_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
)

func TestTheNameOfABridgeDependsOnThePathAndNotItsNumber(t *testing.T) {
	assert.Equal(t, []string{fixture.RootBridge}, fixture.Ingress(fixture.Selecting(), "/>a").BridgeNames())
	names := fixture.Ingress(fixture.Selecting(), "a.io/>a", "/>a").BridgeNames()
	assert.NotEqual(t, fixture.RootBridge, names[0])
	assert.Equal(t, fixture.RootBridge, names[1])
}

func TestOnlyAnAnnotatedIngressHasBridges(t *testing.T) {
	assert.Empty(t, fixture.Ingress(nil, "/>a").BridgeNames())
	assert.Empty(t, fixture.HTTPRoute(fixture.Selecting(), "a").BridgeNames())
}

func TestForeignListsEachOtherNamespaceOnce(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("namespace", "far", "namespace-path-1", fixture.Namespace, "namespace-path-2", "b"), "/>x", "/1>x", "/2>x", "/3>x")
	assert.Equal(t, []string{"far", "b"}, r.Foreign())
	r.Config.Bridges = false
	assert.Empty(t, r.Foreign(), "without bridges")
	assert.Empty(t, fixture.Ingress(fixture.Selecting(), "/>x").Foreign())
}

func TestAdmissionOwnsTheFirstReferenceUnlessTheStrategySpreads(t *testing.T) {
	for strategy, want := range map[string]string{"first": "a", "round-robin": "a:1,b:1"} {
		d := fixture.DecideFirst(t, fixture.HTTPRoute(fixture.Selecting("strategy", strategy), "a,b"), nil)
		assert.Equal(t, want, d.Owned(d.Slot.Backends).String(), strategy)
	}
}
