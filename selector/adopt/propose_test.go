package adopt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector/adopt"
	"github.com/myorg/ingress-reconciler/selector/catalog"
)

// adoptFirst adopts a route that names the first Service.
func adoptFirst(t *testing.T, services ...*catalog.Service) adopt.Adoption {
	t.Helper()
	adoption, err := adopt.Route(fixture.Ingress(nil, "/>"+services[0].Name), fixture.CatalogOf(services...))
	require.NoError(t, err)
	return adoption
}

func kubeRay(app, suffix string) *catalog.Service {
	cluster := app + "-raycluster-" + suffix
	return fixture.Service(cluster+"-head-svc", "app.kubernetes.io/created-by=kuberay-operator app.kubernetes.io/name=kuberay "+
		"ray.io/node-type=head ray.io/cluster="+cluster+" ray.io/identifier="+cluster+"-head")
}

func knative(app, number string) *catalog.Service {
	revision := app + "-" + number
	return fixture.Service(revision, "app="+revision+" serving.knative.dev/service="+app+" serving.knative.dev/revision="+revision+
		" serving.knative.dev/configurationGeneration="+number+" serving.knative.dev/revisionUID="+number+"f3a-beef-4c1e-9d2b-0a1b2c3d4e5f")
}

func spinnaker(app, number string) *catalog.Service {
	return fixture.Service(app+"-v00"+number, "app.kubernetes.io/managed-by=spinnaker app.kubernetes.io/name="+app+" moniker.spinnaker.io/sequence="+number)
}

func TestTheProposalFollowsTheNextReleaseAndNoOtherApp(t *testing.T) {
	for name, c := range map[string]struct {
		inUse, next, other *catalog.Service
		want               fixture.Notes
	}{
		"KubeRay": {kubeRay("shop", "zhstq"), kubeRay("shop", "x7k2p"), kubeRay("chat", "bcdfg"), fixture.Notes{
			"match-labels": "app.kubernetes.io/name=kuberay, ray.io/node-type=head", "match-name": "shop-raycluster-*-head-svc",
		}},
		"Knative": {knative("greet", "00001"), knative("greet", "00002"), knative("chat", "00001"), fixture.Notes{
			"match-labels": "serving.knative.dev/service=greet", "match-name": "greet-*",
		}},
		"Spinnaker": {spinnaker("shop", "2"), spinnaker("shop", "3"), spinnaker("chat", "2"), fixture.Notes{"match-labels": "app.kubernetes.io/name=shop"}},
	} {
		t.Run(name, func(t *testing.T) {
			adoption := adoptFirst(t, c.inUse)
			assert.Equal(t, adopt.Adoption{Annotations: c.want.Metadata().Annotations, Problems: []string{}}, adoption)
			adopted := fixture.Ingress(nil, "/>"+c.inUse.Name).With(adoption.Annotations)
			assert.Equal(t, []*catalog.Service{c.next}, fixture.DecideFirst(t, adopted, fixture.CatalogOf(c.next, c.other)).Candidates)
		})
	}
}

func TestTheProposalHasEveryStableLabel(t *testing.T) {
	for want, services := range map[string][]*catalog.Service{
		"app=a, app.kubernetes.io/name=a, cluster.x-k8s.io/cluster-name=v1": {fixture.Service("web", fixture.ClusterLabel+"=v1 app.kubernetes.io/name=a app=a")},
		"app=a, app.kubernetes.io/name=a":                                   {fixture.Service("web", "app.kubernetes.io/name=a app.kubernetes.io/version=x app.kubernetes.io/managed-by=Helm app=a")},
		"app.kubernetes.io/name=b, tier=web":                                {fixture.Service("web", "app.kubernetes.io/name=b tier=web"), fixture.Service("db", "app.kubernetes.io/name=b tier=db")},
		"app=facade":                                                        {fixture.Service("web", "app=facade shard=3 helm.sh/chart=a pod-template-hash=a id=9f86d081 release=v2 tag=1.2 vm=wiki-x7k2p")},
		"app=defaced":                                                       {fixture.Service("web", "app=defaced")},
		"app=a, !canary":                                                    {fixture.Service("web", "app=a"), fixture.Service("canary", "app=a canary=true")},
		"app=web":                                                           {fixture.Web("web"), fixture.Web("metrics", fixture.OnPort81)},
	} {
		assert.Equal(t, fixture.Notes{"match-labels": want}.Metadata().Annotations, adoptFirst(t, services...).Annotations)
	}
}

func TestASlotIsLeftIfNoSelectorCouldFollowIt(t *testing.T) {
	for want, services := range map[string][]*catalog.Service{
		"Service web has no stable label":                                           {fixture.Service("web", "version=1.2")},
		"Service greet-00001 has no stable label":                                   {fixture.Service("greet-00001", "app=greet-00001")},
		"no selector of stable labels can tell Services s0 and s1 apart":            {fixture.Service("s0", "app=a version=1"), fixture.Service("s1", "app=a version=2")},
		"no selector of stable labels can tell Services web and web-headless apart": {fixture.Web("web"), fixture.Web("web-headless")},
		"Service web carries the bridge label":                                      {fixture.Web("web", fixture.AsBridge)},
	} {
		adoption := adoptFirst(t, services...)
		assert.Empty(t, adoption.Annotations, want)
		require.Len(t, adoption.Problems, 1, want)
		assert.Contains(t, adoption.Problems[0], "path-0: "+want)
	}
}

func TestNothingIsProposedForASlotWithoutOneClearService(t *testing.T) {
	for rule, want := range map[string]string{
		"a,b":   "rule-0: it names several Services, or one in another namespace",
		"far/a": "rule-0: it names several Services, or one in another namespace",
		"gone":  "rule-0: Service gone does not exist",
	} {
		adoption, err := adopt.Route(fixture.HTTPRoute(nil, rule), fixture.CatalogOf(fixture.Web("a"), fixture.Web("b")))
		require.NoError(t, err)
		assert.Equal(t, []string{want}, adoption.Problems)
	}
}
