package selector

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFaultyAnnotationIsNamed(t *testing.T) {
	withoutBridges := Resolver{Prefix: DefaultPrefix}
	const needsCEL = "the classic policies do not have this annotation: move to the cel policies"
	const needsBridges = " needs bridges, which are turned off: ask the cluster's operators, or remove the annotation"
	const needsWeights = " needs weights, which an Ingress does not have: use an HTTPRoute"
	for _, c := range []struct {
		resolver        Resolver
		key, text, want string
	}{
		{resolver, "match-label", "a", "unknown annotation: write backend-match-labels, -name, -endpoints or -pin, " +
			"alone or followed by -path-N or -default, or backend-match-by-path"},
		{resolver, "strategy-path-1", "first", "path-1 is not a slot with a Service backend: slots are numbered from 0, in document order"},
		{resolver, "match-name", strings.Repeat("a", 1025), "the value has 1025 bytes, and the limit is 1024: shorten it"},
		{resolver, "match-labels", "app=wéb", "the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web"},
		{resolver, "match-labels", "app=\x01", "the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web"},
		{resolver, "strategy", "weighted", `"weighted"` + needsWeights},
		{resolver, "weights", "a:1", `"a:1"` + needsWeights},
		{withoutBridges, "strategy", "round-robin", `"round-robin"` + needsBridges},
		{withoutBridges, "namespace", "far", `"far"` + needsBridges},
		{classicResolver, "match-pin", "a", needsCEL},
		{classicResolver, byPath, "/: a", needsCEL},
	} {
		key := "myorg.io/backend-" + c.key
		got := c.resolver.validate(ingress(selecting(c.key, c.text), "/>x"))
		assert.Equal(t, &InvalidError{Key: key, message: key + ": " + c.want}, got)
	}
}

func TestAnAnnotationOfAnotherProgramIsIgnored(t *testing.T) {
	assert.Nil(t, resolver.validate(ingress(selecting("protocol", "é"), "/>x")))
}

func TestARouteMayReachEachLimitButNotPassIt(t *testing.T) {
	paths := func(count int) []string { return slices.Repeat([]string{"/>x"}, count) }
	numbered := func(key, text string, count int) *Route {
		n := notes{"match-pin-path-0": "a"}
		for i := range count {
			n[fmt.Sprintf("%s-path-%d", key, i)] = text
		}
		return ingress(n, paths(count)...)
	}
	for noun, c := range map[string]struct {
		limit int
		route func(count int) *Route
	}{
		"slots":                 {256, func(count int) *Route { return ingress(selecting(), paths(count)...) }},
		"selector annotations":  {32, func(count int) *Route { return numbered("match-labels", "a", count) }},
		"namespace annotations": {32, func(count int) *Route { return numbered("namespace", "far", count) }},
	} {
		assert.Nil(t, resolver.validate(c.route(c.limit)), noun)
		assert.Equal(t, invalidf("there are %d %s, and the limit is %d: split this Ingress", c.limit+1, noun, c.limit),
			resolver.validate(c.route(c.limit+1)))
	}
}

func TestLinesCountTowardsTheLimitOfSelectors(t *testing.T) {
	route := ingress(selecting(byPath, strings.Repeat("/: a\n", 32)), "/>x")
	assert.Equal(t, invalidf("there are 33 selector annotations and lines, and the limit is 32: split this Ingress"), resolver.validate(route))
}

func TestOptionsThatDoNotFitTogetherAreRefused(t *testing.T) {
	generated := ingressObject(selecting("strategy", "round-robin"), "/>x")
	generated.GenerateName = "site-"
	twins := ingress(selecting("strategy", "round-robin", "match-name-path-1", "a"), "/>x", "/>x")
	unweighted := httpRoute(selecting("strategy", "weighted"), "x")
	for want, route := range map[string]*Route{
		"path-0: a bridge is named after its Ingress: set metadata.name in place of generateName":                  read(generated),
		"path-1: it has the host and path of path-0, and so its bridge: give both the same annotations and port":   twins,
		"rule-0: strategy weighted needs myorg.io/backend-weights: set it, as in track=stable:90, track=canary:10": unweighted,
	} {
		assert.Equal(t, want, resolver.Admit(route, nil, nil).Refusal)
	}
	assert.Nil(t, decide(read(generated), nil).Invalid, "a stored Ingress has its name")
}

func TestAPartOfARouteIsCheckedWithoutItsSlots(t *testing.T) {
	assert.Nil(t, resolver.CheckValues(ingress(notes{"strategy-path-7": "first", byPath: "/unknown: a"})))
	invalid := resolver.CheckValues(ingress(notes{"strategy-path-7": "best"}))
	require.NotNil(t, invalid)
	assert.Equal(t, "myorg.io/backend-strategy-path-7", invalid.Key)
}
