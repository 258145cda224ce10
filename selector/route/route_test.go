package route

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestOnlyADNSLabelCouldNameAService(t *testing.T) {
	for _, text := range []string{"", "a", "0", "a-b", "-a", "a-", "A", "a.b", "é", "a\n", strings.Repeat("a", 63), strings.Repeat("a", 64)} {
		assert.Equal(t, len(validation.IsDNS1123Label(text)) == 0, CouldNameService(text), text)
	}
}

func TestAnObjectThatIsNoRouteReadsAsEmpty(t *testing.T) {
	assert.Zero(t, config.FromObject(&corev1.Service{ObjectMeta: manifest.Selecting().Metadata()}))
}

func TestOnlyAMatchAnnotationMakesARouteAnnotated(t *testing.T) {
	for key, want := range map[string]bool{"match-labels": true, "match-pin-path-0": true, "match-typo": true, "strategy": false} {
		assert.Equal(t, want, ingress(manifest.Notes{key: "a"}).Annotated(), key)
	}
}

func TestARouteNamesTheServicesOfAllItsReferences(t *testing.T) {
	route := httpRoute(nil, "a", "b,c")
	assert.True(t, route.Names("c"))
	assert.False(t, route.Names("d"))
}

func TestASlotKnowsItsPlaceInTheObject(t *testing.T) {
	object := manifest.Ingress(nil, "/acme>cm-acme-http-solver-x", "a.io/x>a", "default>b")
	paths := object.Spec.Rules[1].HTTP
	paths.Paths = slices.Concat(object.Spec.Rules[0].HTTP.Paths, paths.Paths)
	route := read(object)
	assert.Equal(t, "a.io/x", route.Where(&route.Slots[0]))
	assert.Equal(t, "/spec/rules/1/http/paths/1/backend/service/name", route.NamePointer(&route.Slots[0]))
	assert.Equal(t, "/spec/defaultBackend/service/name", route.NamePointer(&route.Slots[1]))

	rules := httpRoute(nil, "a", "b")
	assert.Empty(t, rules.Where(&rules.Slots[1]))
	assert.Equal(t, "/spec/rules/1/backendRefs/0/name", rules.NamePointer(&rules.Slots[1]))
}

func TestAPathContinuesTheStoredOneThatIsMostLikeIt(t *testing.T) {
	prefix := Slot{where: " /", variant: "Prefix"}
	exact := Slot{where: " /", variant: "Exact"}
	stored := &Route{Kind: Ingress, Slots: []Slot{prefix, exact, exact}}
	request := &Route{Kind: Ingress, Slots: []Slot{exact, {where: " /"}, exact, {where: " /new"}}}
	assert.Same(t, &stored.Slots[1], stored.predecessor(request, 0), "the same type")
	assert.Same(t, &stored.Slots[0], stored.predecessor(request, 1), "the same path")
	assert.Same(t, &stored.Slots[2], stored.predecessor(request, 2), "the same type and position")
	assert.Nil(t, stored.predecessor(request, 3))
}

func TestBackendsShowWeightsOnlyIfThereAreSeveral(t *testing.T) {
	near := Backend{Name: "a", Weight: 9}
	far := Backend{Name: "b", Namespace: "far", Weight: 1}
	for want, backends := range map[string]Backends{"": nil, "a": {near}, "far/b": {far}, "a:9,far/b:1": {near, far}} {
		assert.Equal(t, want, backends.String())
	}
}

func TestAPortIsShownByItsNameOrElseItsNumber(t *testing.T) {
	assert.Equal(t, "http", Port{Name: "http", Number: 80}.String())
	assert.Equal(t, "80", Port{Number: 80}.String())
}
