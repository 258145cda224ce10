package adopt_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/e2e/fixture/manifest"
	"github.com/myorg/ingress-reconciler/selector/adopt"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestAdoptWritesNumberedAnnotationsForClassicPolicies(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("web"), fixture.Service("api", "app=api"))
	adoption, err := adopt.Route(new(fixture.ClassicConfig.FromObject(manifest.Ingress(nil, "/>web", "/api>api"))), catalog)
	require.NoError(t, err)
	want := fixture.Notes{"match-labels-path-0": "app=web", "match-labels-path-1": "app=api"}
	assert.Equal(t, adopt.Adoption{Annotations: want.Metadata().Annotations, Problems: []string{}}, adoption)
}

func TestAdoptSaysWhyItProposesNothing(t *testing.T) {
	catalog := fixture.CatalogOf(fixture.Web("web"))
	_, err := adopt.Route(fixture.Ingress(fixture.Selecting(), "/>web"), catalog)
	require.EqualError(t, err, "it is annotated already")

	_, err = adopt.Route(fixture.Ingress(fixture.Notes{"on-no-match": "never"}, "/>web"), catalog)
	require.EqualError(t, err, "the annotations would be refused: "+
		`myorg.io/backend-on-no-match: "never" is not a way to treat no match: write reject or wait`)

	tenants := fixture.WithReady(fixture.CatalogOf(fixture.Service("old", tenantLabels, fixture.CreatedAt(1)), fixture.Service("new", tenantLabels, fixture.CreatedAt(2))), "old", "new")
	_, err = adopt.Route(fixture.Ingress(nil, "/>old"), tenants)
	require.EqualError(t, err, "the annotations would change a backend: path-0 would go from old to new")

	adoption, err := adopt.Route(fixture.Ingress(nil), catalog)
	require.NoError(t, err)
	assert.Equal(t, []string{"no slot has a Service backend"}, adoption.Problems)
}

func TestReleaseListsOnlyOurKeys(t *testing.T) {
	r := fixture.Ingress(fixture.Selecting("strategy", "newest", "protocol", "HTTPS"), "/>web")
	keys, err := adopt.Release(r, fixture.CatalogOf(fixture.Web("web")))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"myorg.io/backend-match-labels", "myorg.io/backend-strategy", "myorg.io/reconcile-timestamp",
		"myorg.io/reconcile-proposal", "myorg.io/reconcile-state", "myorg.io/reconcile-home", "myorg.io/reconcile-history", "myorg.io/reconcile-pause",
		"myorg.io/reconcile-pins", "myorg.io/reconcile-checked",
	}, keys)
}

func TestReleaseRefusesARouteThatNeedsItsAnnotations(t *testing.T) {
	for want, r := range map[string]*route.Route{
		"it is not annotated": fixture.Ingress(nil, "/>web"),
		"path-0: Service gone does not exist: repair it first":                                                fixture.Ingress(fixture.Selecting(), "/>gone"),
		"path-0 names a bridge, which nothing would keep right: give it a Service of its own namespace first": fixture.Ingress(fixture.Selecting(), "/>"+fixture.RootBridge),
	} {
		_, err := adopt.Release(r, fixture.CatalogOf(fixture.Web("web")))
		assert.EqualError(t, err, want)
	}
}

// tenantLabels are those of a Service that a tenant cluster asked for.
const tenantLabels = "cluster.x-k8s.io/cluster-name=c cluster.x-k8s.io/tenant-service-name=s cluster.x-k8s.io/tenant-service-namespace=n"

func TestAdoptWritesLinesAndOptions(t *testing.T) {
	tenant := strings.ReplaceAll(tenantLabels, " ", ", ")
	services := fixture.CatalogOf(fixture.Service("api", "app=api"), fixture.Service("cart", "app=cart"), fixture.Web("web-1"), fixture.Web("headless"), fixture.Service("a3f9", tenantLabels))
	for paths, want := range map[string]fixture.Notes{
		"/api>api /cart>cart":  {"match-by-path": "/api: app=api\n/cart: app=cart\n"},
		"a.io/>api b.io/>cart": {"match-by-path": "a.io/: app=api\nb.io/: app=cart\n"},
		"/>api b.io/>cart":     {"match-labels-path-0": "app=api", "match-by-path": "b.io/: app=cart\n"},
		"/api>api /old>gone":   {"match-by-path": "/api: app=api\n"},
		"/>web-1":              {"match-labels": "app=web", "match-name": "web-*"},
		"/>a3f9":               {"match-labels": tenant},
		"/>a3f9 /w>web-1":      {"match-by-path": "/: " + tenant + "\n/w: app=web\n", "match-name-path-1": "web-*"},
	} {
		adoption, err := adopt.Route(fixture.Ingress(nil, strings.Fields(paths)...), services)
		require.NoError(t, err, paths)
		assert.Equal(t, want.Metadata().Annotations, adoption.Annotations, paths)
	}
}
