package install

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install/installtest"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestNamespacesAreReadFromEachFormOfTheCondition(t *testing.T) {
	for _, expression := range []string{
		"request.namespace in ['a', 'b-1']",
		"!(request.namespace in 'a, b-1'.replace(' ', '').split(','))",
		"request.namespace == 'a' || request.namespace == 'b-1'",
	} {
		assert.Equal(t, []string{"a", "b-1"}, quotedNames(expression), expression)
	}
}

func TestRenderedOptionsAreReadBack(t *testing.T) {
	for name, edit := range map[string]func(*policy.Options){
		"defaults":   func(*policy.Options) {},
		"prefix":     func(o *policy.Options) { o.Prefix = "acme.com" },
		"bridges":    func(o *policy.Options) { o.Bridges = true },
		"kinds":      func(o *policy.Options) { o.GatewayRoutes = []route.Kind{route.HTTPRoute, route.GRPCRoute} },
		"namespaces": func(o *policy.Options) { o.Namespaces = []string{"a", "b"} },
		"excluded":   func(o *policy.Options) { o.Excluded = []string{"a", "b"} },
		"classic with namespaces": func(o *policy.Options) {
			o.Flavor = route.Classic
			o.Namespaces = []string{"a", "b"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := policy.Options{Settings: config.Default()}
			edit(&want)
			_, reader := installed(t, want)

			found, err := reader.Policies(t.Context())

			require.NoError(t, err)
			assert.Equal(t, want.Settings, found.Settings)
			assert.Equal(t, policy.Revision(want.Flavor), found.Revision)
		})
	}
}

func TestAnyPolicyThatIsLeftTellsTheOptions(t *testing.T) {
	cluster, reader := installed(t, policy.Options{Settings: config.Default()})
	for _, next := range []struct{ resource, name string }{
		{"mutatingpolicies", "ingress-reconciler-resolve"},
		{"validatingpolicies", "ingress-reconciler-validate"},
		{"validatingpolicies", "ingress-reconciler-warn"},
	} {
		found, err := reader.Policies(t.Context())
		require.NoError(t, err)
		assert.Equal(t, next.resource+" "+next.name, found.Ref)
		assert.Equal(t, config.Default(), found.Settings)
		cluster.Delete(next.resource, next.name)
	}
	_, err := reader.Policies(t.Context())
	assert.ErrorIs(t, err, ErrNotFound)
}

func TestCELIsPreferredToClassic(t *testing.T) {
	classic := policy.Options{Settings: config.Default()}
	classic.Flavor = route.Classic
	cluster, reader := newCluster(t)
	installtest.Apply(cluster, classic)
	cluster.Put("validatingpolicies", "ingress-reconciler-warn", &metav1.PartialObjectMetadata{})

	found, err := reader.Policies(t.Context())

	require.NoError(t, err)
	assert.Equal(t, route.CEL, found.Flavor)
}

func TestAMissingPolicyIsNamed(t *testing.T) {
	_, reader := newCluster(t)
	found, err := reader.Policy(t.Context(), route.CEL, route.GRPCRoute, "warn")
	assert.ErrorIs(t, err, ErrNotFound)
	assert.Equal(t, Policy{Name: "ingress-reconciler-httproute-warn"}, found)
}

func TestTheResolverIsNamedAsItIsInstalled(t *testing.T) {
	for _, flavor := range []route.Flavor{route.CEL, route.Classic} {
		options := policy.Options{Settings: config.Default()}
		options.Flavor = flavor
		_, reader := installed(t, options)
		found, err := reader.Policies(t.Context())
		require.NoError(t, err)
		assert.Equal(t, found.Name, ResolverName(flavor))
	}
}

func TestAPolicyThatMayNotBeReadIsNotTakenForMissing(t *testing.T) {
	for _, request := range []string{"get mutatingpolicies", "get mutatingpolicies /ingress-reconciler-httproute"} {
		cluster, reader := installed(t, policy.Options{Settings: config.Default()})
		cluster.InjectOn(request, forbidden)
		_, err := reader.Policies(t.Context())
		assert.ErrorContains(t, err, "forbidden", request)
	}
}

func TestAPolicyIsReadyOnceKyvernoSaysSo(t *testing.T) {
	for flavor, resource := range map[route.Flavor]string{route.CEL: "mutatingpolicies", route.Classic: "clusterpolicies"} {
		options := policy.Options{Settings: config.Default()}
		options.Flavor = flavor
		cluster, reader := installed(t, options)
		found, err := reader.Policies(t.Context())
		require.NoError(t, err)
		assert.False(t, found.Ready, flavor)

		installtest.MarkReady(cluster, resource, found.Name)

		found, err = reader.Policies(t.Context())
		require.NoError(t, err)
		assert.True(t, found.Ready, flavor)
	}
}

func TestOnlyATrueReadyConditionCounts(t *testing.T) {
	assert.False(t, isReady(metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse}))
	assert.False(t, isReady(metav1.Condition{Type: "Other", Status: metav1.ConditionTrue}))
}

func TestTheGuardCountsOnlyWithItsBinding(t *testing.T) {
	const guard = "ingress-reconciler-placeholder-guard"
	for name, c := range map[string]struct {
		change      func(*reconciletest.Cluster)
		want, fails bool
	}{
		"both":       {change: func(*reconciletest.Cluster) {}, want: true},
		"no policy":  {change: func(c *reconciletest.Cluster) { c.Delete("validatingadmissionpolicies", guard) }},
		"no binding": {change: func(c *reconciletest.Cluster) { c.Delete("validatingadmissionpolicybindings", guard) }},
		"forbidden":  {change: func(c *reconciletest.Cluster) { c.Inject(forbidden) }, fails: true},
	} {
		cluster, reader := installed(t, policy.Options{Settings: config.Default(), PlaceholderGuard: true})
		c.change(cluster)
		guarded, err := reader.Guarded(t.Context(), route.Ingress)
		assert.Equal(t, c.want, guarded, name)
		assert.Equal(t, c.fails, err != nil, name)
	}
}
