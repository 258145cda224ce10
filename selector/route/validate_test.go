package route

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
)

func TestOptionsThatDoNotFitTogetherAreRefused(t *testing.T) {
	generated := manifest.Ingress(manifest.Selecting("strategy", "round-robin"), "/>x")
	generated.GenerateName = "site-"
	twins := ingress(manifest.Selecting("strategy", "round-robin", "match-name-path-1", "a"), "/>x", "/>x")
	unweighted := httpRoute(manifest.Selecting("strategy", "weighted"), "x")
	for want, route := range map[string]*Route{
		"path-0: a bridge is named after its Ingress: set metadata.name in place of generateName":                  read(generated),
		"path-1: it has the host and path of path-0, and so its bridge: give both the same annotations and port":   twins,
		"rule-0: strategy weighted needs myorg.io/backend-weights: set it, as in track=stable:90, track=canary:10": unweighted,
	} {
		assert.Equal(t, want, refusal(route))
	}
	stored := read(generated)
	_, invalid := stored.Governed(stored)
	assert.Nil(t, invalid, "a stored Ingress has its name")
}

func TestAPartOfARouteIsCheckedWithoutItsSlots(t *testing.T) {
	assert.Nil(t, ingress(manifest.Notes{"strategy-path-7": "first", byPath: "/unknown: a"}).CheckValues())
	invalid := ingress(manifest.Notes{"strategy-path-7": "best"}).CheckValues()
	require.NotNil(t, invalid)
	assert.Equal(t, "myorg.io/backend-strategy-path-7", invalid.Key)
}

func TestAFaultyAnnotationIsNamed(t *testing.T) {
	withoutBridges := Config{Prefix: DefaultPrefix}
	const needsCEL = "the classic policies do not have this annotation: move to the cel policies"
	const needsBridges = " needs bridges, which are turned off: ask the cluster's operators, or remove the annotation"
	const needsWeights = " needs weights, which an Ingress does not have: use an HTTPRoute"
	for _, c := range []struct {
		config          Config
		key, text, want string
	}{
		{config, "match-label", "a", "unknown annotation: write backend-match-labels, -name, -endpoints or -pin, " +
			"alone or followed by -path-N or -default, or backend-match-by-path"},
		{config, "strategy-path-1", "first", "path-1 is not a slot with a Service backend: slots are numbered from 0, in document order"},
		{config, "match-name", strings.Repeat("a", 1025), "the value has 1025 bytes, and the limit is 1024: shorten it"},
		{config, "match-labels", "app=wéb", "the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web"},
		{config, "match-labels", "app=\x01", "the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web"},
		{config, "strategy", "weighted", `"weighted"` + needsWeights},
		{config, "weights", "a:1", `"a:1"` + needsWeights},
		{withoutBridges, "strategy", "round-robin", `"round-robin"` + needsBridges},
		{withoutBridges, "namespace", "far", `"far"` + needsBridges},
		{classic, "match-pin", "a", needsCEL},
		{classic, byPath, "/: a", needsCEL},
	} {
		key := "myorg.io/backend-" + c.key
		got := c.config.validate(ingress(manifest.Selecting(c.key, c.text), "/>x"))
		assert.Equal(t, &InvalidError{Key: key, message: key + ": " + c.want}, got)
	}
}

func TestAnAnnotationOfAnotherProgramIsIgnored(t *testing.T) {
	assert.Nil(t, config.validate(ingress(manifest.Selecting("protocol", "é"), "/>x")))
}

func TestARouteMayReachEachLimitButNotPassIt(t *testing.T) {
	paths := func(count int) []string { return slices.Repeat([]string{"/>x"}, count) }
	numbered := func(key, text string, count int) *Route {
		n := manifest.Notes{"match-pin-path-0": "a"}
		for i := range count {
			n[fmt.Sprintf("%s-path-%d", key, i)] = text
		}
		return ingress(n, paths(count)...)
	}
	for noun, c := range map[string]struct {
		limit int
		route func(count int) *Route
	}{
		"slots":                 {256, func(count int) *Route { return ingress(manifest.Selecting(), paths(count)...) }},
		"selector annotations":  {32, func(count int) *Route { return numbered("match-labels", "a", count) }},
		"namespace annotations": {32, func(count int) *Route { return numbered("namespace", "far", count) }},
	} {
		assert.Nil(t, config.validate(c.route(c.limit)), noun)
		assert.Equal(t, invalidf("there are %d %s, and the limit is %d: split this Ingress", c.limit+1, noun, c.limit),
			config.validate(c.route(c.limit+1)))
	}
}

func TestLinesCountTowardsTheLimitOfSelectors(t *testing.T) {
	route := ingress(manifest.Selecting(byPath, strings.Repeat("/: a\n", 32)), "/>x")
	assert.Equal(t, invalidf("there are 33 selector annotations and lines, and the limit is 32: split this Ingress"), config.validate(route))
}
