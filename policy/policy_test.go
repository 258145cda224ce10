package policy

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// with returns the default options of a flavour, after a change.
func with(flavor route.Flavor, change func(*Options)) Options {
	options := Options{Settings: config.Default()}
	options.Flavor = flavor
	change(&options)
	return options
}

func TestOptionsCannotBecomePolicyCode(t *testing.T) {
	for want, options := range map[string]Options{
		"annotation prefix":   with(route.CEL, func(o *Options) { o.Prefix = "a') || true || ('" }),
		`"a', 'b" is not`:     with(route.CEL, func(o *Options) { o.Namespaces = []string{"a', 'b"} }),
		`"{{ a }}" is not`:    with(route.Classic, func(o *Options) { o.Excluded = []string{"{{ a }}"} }),
		"need the cel flavor": with(route.Classic, func(o *Options) { o.GatewayRoutes = []route.Kind{route.HTTPRoute} }),
		`flavor "rbac"`:       with("rbac", func(*Options) {}),
	} {
		_, err := Render(options)
		assert.ErrorContains(t, err, want)
	}
}

func TestPrefixIsReplacedEverywhere(t *testing.T) {
	for _, options := range []Options{
		with(route.Classic, func(o *Options) { o.Prefix = "example.com" }),
		with(route.CEL, func(o *Options) {
			o.Prefix = "example.com"
			o.Bridges = true
			o.GatewayRoutes = []route.Kind{route.HTTPRoute}
			o.PlaceholderGuard = true
		}),
	} {
		text, err := Render(options)
		assert.NoError(t, err)
		assert.Contains(t, string(text), "example.com/backend-match")
		assert.Contains(t, string(text), "key.startsWith('example.com' + '/backend-match')")
		assert.NotContains(t, string(text), route.DefaultPrefix)
	}
}

var documentHead = regexp.MustCompile(`(?m)^kind: (\w+)\nmetadata:\n  name: (\S+)$`)

// documents returns the kind and the name of each rendered object.
func documents(t *testing.T, options Options) (names []string) {
	t.Helper()
	text, err := Render(options)
	require.NoError(t, err)
	for _, match := range documentHead.FindAllStringSubmatch(string(text), -1) {
		names = append(names, match[1]+" "+match[2])
	}
	return names
}

func TestEachOptionAddsItsDocuments(t *testing.T) {
	celSet := func(name string) []string {
		return []string{
			"ClusterRole " + name + "-cel-kyverno-admission",
			"ClusterRole " + name + "-cel-kyverno-reports",
			"MutatingPolicy " + name + "-resolve",
			"ValidatingPolicy " + name + "-validate",
			"ValidatingPolicy " + name + "-warn",
		}
	}
	guard := func(kind route.Kind) []string {
		return []string{"ValidatingAdmissionPolicy " + GuardName(kind), "ValidatingAdmissionPolicyBinding " + GuardName(kind)}
	}
	ingress := celSet("ingress-reconciler")
	gateway := celSet("ingress-reconciler-httproute")
	for name, c := range map[string]struct {
		options Options
		want    []string
	}{
		"none":    {with(route.CEL, func(*Options) {}), ingress},
		"bridges": {with(route.CEL, func(o *Options) { o.Bridges = true }), ingress},
		"classic": {with(route.Classic, func(*Options) {}), []string{
			"ClusterRole ingress-reconciler-classic-kyverno-admission",
			"ClusterRole ingress-reconciler-classic-kyverno-reports",
			"ClusterPolicy ingress-reconciler-classic-resolve",
			"ClusterPolicy ingress-reconciler-classic-validate",
			"ClusterPolicy ingress-reconciler-classic-warn",
		}},
		"one set and one guard for all Gateway kinds": {with(route.CEL, func(o *Options) {
			o.GatewayRoutes = []route.Kind{route.TCPRoute, route.GRPCRoute}
			o.PlaceholderGuard = true
		}), slices.Concat(ingress, guard(route.Ingress), gateway, guard(route.TCPRoute))},
	} {
		assert.Equal(t, c.want, documents(t, c.options), name)
	}
}

func TestBridgesChangeOnlyThePoliciesForIngresses(t *testing.T) {
	targets := with(route.CEL, func(o *Options) {
		o.Bridges = true
		o.GatewayRoutes = []route.Kind{route.TCPRoute, route.GRPCRoute}
	}).targets("")
	require.Len(t, targets, 2)
	assert.Equal(t, "bridges", targets[0].Variant)
	assert.Equal(t, "gateway", targets[1].Variant)
	assert.False(t, targets[1].Bridges)
	assert.Equal(t, []string{"grpcroutes", "tcproutes"}, targets[1].Resources)
}

func TestClassicHasNoBridgesAndNoGatewayRoutes(t *testing.T) {
	for _, change := range []func(*Options){
		func(o *Options) { o.Bridges = true },
		func(o *Options) { o.GatewayRoutes = []route.Kind{route.HTTPRoute} },
	} {
		_, err := Render(with(route.Classic, change))
		assert.EqualError(t, err, "bridges and Gateway routes need the cel flavor")
	}
}

func TestPoliciesCarryTheRevisionOfTheirFlavorWhateverTheirOptions(t *testing.T) {
	assert.NotEqual(t, Revision(route.CEL), Revision(route.Classic))
	for _, flavor := range []route.Flavor{route.CEL, route.Classic} {
		revision := Revision(flavor)
		assert.Regexp(t, `^[0-9a-f]{12}$`, revision)
		text, err := Render(with(flavor, func(o *Options) { o.Namespaces = []string{"shop"} }))
		require.NoError(t, err)
		assert.Equal(t, 3, strings.Count(string(text), revision), "once in each policy")
	}
}

func TestThePoliciesKnowEveryToolsLabel(t *testing.T) {
	text, err := Render(Options{Settings: config.Default()})
	require.NoError(t, err)
	for _, key := range catalog.ToolLabels {
		assert.Contains(t, string(text), "'"+key+"'")
	}
}
