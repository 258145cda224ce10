package route

import (
	"testing"

	"github.com/stretchr/testify/assert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestARuleIsRefusedIfAdmissionWouldDropPartOfIt(t *testing.T) {
	assert.Equal(t, "rule-0: the first reference is into another namespace: "+
		"name that in myorg.io/backend-namespace, or take it out of the reference",
		refusal(httpRoute(manifest.Selecting(), "far/a")))

	object := manifest.HTTPRoute(manifest.Selecting("strategy", "round-robin"), "a,b")
	object.Spec.Rules[0].BackendRefs[1].Port = new(gatewayv1.PortNumber(81))
	assert.Equal(t, "rule-0: the references differ in kind, port or filters, and strategy round-robin gives all the first one's: "+
		"write one reference, or choose a strategy that rewrites only the first",
		refusal(read(object)))
}

func TestARuleMarksReferencesThatDifferFromItsFirst(t *testing.T) {
	object := manifest.HTTPRoute(nil, "shop/a,far/b,port,filter,kind")
	refs := object.Spec.Rules[0].BackendRefs
	refs[1].Weight = new(int32(0))
	refs[2].Port = new(gatewayv1.PortNumber(81))
	refs[3].Filters = []gatewayv1.HTTPRouteFilter{{Type: "URLRewrite"}}
	refs[4].Kind = new(gatewayv1.Kind("Bucket"))
	slot := read(object).Slots[0]
	assert.Equal(t, Backends{
		{Name: "a", Weight: 1},
		{Name: "b", Namespace: "far"},
		{Name: "port", Weight: 1, Odd: true},
		{Name: "filter", Weight: 1, Odd: true},
		{Name: "kind", Weight: 1, Odd: true},
	}, slot.Backends)
	assert.Equal(t, uint32(1<<4), slot.notServices)
}

func TestARuleThatDoesNotBeginWithAServiceIsFixed(t *testing.T) {
	object := manifest.HTTPRoute(nil, "a", "b")
	object.Spec.Rules[0].BackendRefs = nil
	object.Spec.Rules[1].BackendRefs[0].Group = new(gatewayv1.Group("example.com"))
	slots := read(object).Slots
	assert.Equal(t, "no backend", slots[0].Fixed)
	assert.Equal(t, "resource example.com/Service/b", slots[1].Fixed)
}

func TestARuleWithoutMatchesContinuesItsNameOrElseItsPosition(t *testing.T) {
	stored := httpRoute(nil, "one>a", "b")
	for name, c := range map[string]struct {
		request  *Route
		position int
		want     *Slot
	}{
		"a named rule that moved":        {httpRoute(nil, "x", "one>x"), 1, &stored.Slots[0]},
		"a new rule that took its place": {httpRoute(nil, "x", "one>x"), 0, nil},
		"a renamed rule":                 {httpRoute(nil, "two>x"), 0, &stored.Slots[0]},
		"a rule without a name":          {httpRoute(nil, "one>x", "x"), 1, &stored.Slots[1]},
		"a rule added at the end":        {httpRoute(nil, "one>x", "x", "x"), 2, nil},
	} {
		assert.Equal(t, c.want, stored.predecessor(c.request, c.position), name)
	}
}
