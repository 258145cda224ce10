package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

func TestMaskReplacesEachGeneratedPart(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "web": "web", "web-preview": "web-preview", "web-7f3a": "web-*", "web-v002": "web-*", "pr-7-web": "pr-*-web",
		"1.2.3": "*", "web-blue": "web-*", "Green": "*", "web-bluegreen": "web-bluegreen", "a--1": "a--*",
		"shop-raycluster-zhstq-head-svc": "shop-raycluster-*-head-svc", "web-grpc": "web-grpc", "web-rhythm": "web-rhythm",
	} {
		assert.Equal(t, want, catalog.Mask(text), text)
	}
}

// matchOf returns the first slot of a route that was made at second 10.
func matchOf(t *testing.T, labelSelector string) *catalog.Match {
	t.Helper()
	r := fixture.Ingress(fixture.Notes{"match-labels": labelSelector}, "/>x")
	r.Created = 10
	return fixture.DecideFirst(t, r, nil).Match
}

func TestAShapeLeavesOutWhatChangesBetweenReleases(t *testing.T) {
	const tools = "app.kubernetes.io/version=a helm.sh/chart=a chart=a tags.datadoghq.com/version=a skaffold.dev/run-id=a " +
		"kapp.k14s.io/association=a moniker.spinnaker.io/sequence=a velero.io/backup-name=a velero.io/restore-name=a myorg.io/drain=true"
	for name, c := range map[string]struct {
		selects, labels string
		want            []string
	}{
		"generated parts":             {"app=web", "app=web build=b-17 tier=front", []string{"app=web", "build=b-*", "tier=front"}},
		"tools' labels":               {"app=web", "app=web " + tools, []string{"app=web"}},
		"labels that resemble theirs": {"app=web", "app=web other.io/drain=true version=a", []string{"app=web", "other.io/drain=true", "version=a"}},
		"a label listed with in":      {"app=web, track in (a, b)", "app=web track=a", []string{"app=web"}},
		"a label listed with notin":   {"app=web, track notin (b)", "app=web track=a", []string{"app=web", "track=a"}},
		"a label that has to exist":   {"app=web, track", "app=web track=a", []string{"app=web", "track=a"}},
		"one Cluster API label":       {"app=web", "app=web " + fixture.ClusterLabel + "=c1", []string{"app=web", fixture.ClusterLabel + "=*"}},
	} {
		got := matchOf(t, c.selects).ShapeOf(fixture.Service("web-7f3a", c.labels))
		assert.Equal(t, catalog.Shape{Name: "web-*", Labels: c.want}, got, name)
	}
}

func TestTheShapeOfATenantsServiceIsItsThreeLabelsInFull(t *testing.T) {
	assert.Equal(t, catalog.Shape{Labels: []string{
		"cluster.x-k8s.io/cluster-name=c1", "cluster.x-k8s.io/tenant-service-name=s", "cluster.x-k8s.io/tenant-service-namespace=n",
	}}, matchOf(t, "app=web").ShapeOf(fixture.Service("a3f9", fixture.OfCluster("c1"))))
}

func TestDifferencesCountEachLabelOnce(t *testing.T) {
	usual := catalog.Shape{Labels: []string{"app=web", "team=shop", "track=stable"}}
	other := catalog.Shape{Name: "other", Labels: []string{"app=web", "teams=shop", "track=canary"}}
	assert.Equal(t, []string{"teams=shop", "track=canary", "no team"}, other.Differences(usual))
	assert.Empty(t, usual.Differences(usual))
}

func TestASuccessorHasTheSameShapeAndLabelsAndIsNewerThanTheRoute(t *testing.T) {
	const same = "app=web build=1 track=a"
	old := fixture.Service("web-1", same, fixture.CreatedAt(5))
	for name, c := range map[string]struct {
		next *catalog.Service
		want bool
	}{
		"the next release":          {fixture.Service("web-2", same, fixture.CreatedAt(11)), true},
		"another chart version":     {fixture.Service("web-2", same+" helm.sh/chart=web-2", fixture.CreatedAt(11)), true},
		"as old as the route":       {fixture.Service("web-2", same, fixture.CreatedAt(10)), false},
		"another kind of name":      {fixture.Service("web-preview", same, fixture.CreatedAt(11)), false},
		"another generated value":   {fixture.Service("web-2", "app=web build=2 track=a", fixture.CreatedAt(11)), false},
		"another value of the list": {fixture.Service("web-2", "app=web build=1 track=b", fixture.CreatedAt(11)), false},
	} {
		assert.Equal(t, c.want, matchOf(t, "app=web, track in (a, b)").Succeeds(c.next, old), name)
	}
	assert.False(t, matchOf(t, "app=web").Succeeds(fixture.Web("web-2", fixture.CreatedAt(20)), fixture.Web("web-1", fixture.CreatedAt(20))), "as old as the one in use")
}
