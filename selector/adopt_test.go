package selector

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestAdoptPrefersStableLabels(t *testing.T) {
	r := Resolver{Prefix: DefaultPrefix}
	route := &Route{Kind: Ingress, Slots: []Slot{{ID: "path-0", Port: Port{Number: 80}, Backends: Backends{{Name: "s0"}}}}}
	// Each case lists the labels of the Service in use, then of its neighbours.
	for want, neighbourhood := range map[string][]string{
		"cluster.x-k8s.io/cluster-name=v1, app.kubernetes.io/name=a": {"cluster.x-k8s.io/cluster-name=v1,app.kubernetes.io/name=a,app=a"},
		"app.kubernetes.io/name=a":                                   {"app.kubernetes.io/name=a,app.kubernetes.io/version=x,app.kubernetes.io/managed-by=Helm,app=a"},
		"app.kubernetes.io/name=b, tier=web":                         {"app.kubernetes.io/name=b,tier=web", "app.kubernetes.io/name=b,tier=db"},
		"app=facade, shard=3":                                        {"app=facade,shard=3,helm.sh/chart=a,pod-template-hash=a,id=9f86d081,release=v2,vm=wiki-x7k2p"},
		"app=a, !canary":                                             {"app=a", "app=a,canary=true"},
		"path-0: Service s0 has no stable label":                     {"version=1.2"},
		"path-0: no selector of stable labels":                       {"app=a,version=1", "app=a,version=2"},
		"path-0: Service s0 does not exist":                          {},
		"path-0: Service s0 carries the bridge label":                {"myorg.io/bridge=true"},
	} {
		var services []*Service
		for i, list := range neighbourhood {
			set, err := labels.ConvertSelectorToLabelsMap(list)
			require.NoError(t, err)
			services = append(services, r.FromService(&corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("s", i), Labels: set},
				Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}},
			}))
		}
		adoption, err := r.Adopt(route, NewCatalog(services))
		require.NoError(t, err)
		if len(adoption.Problems) > 0 {
			assert.Contains(t, adoption.Problems[0], want)
			assert.Empty(t, adoption.Annotations)
			continue
		}
		assert.Equal(t, map[string]string{"myorg.io/backend-match-labels": want}, adoption.Annotations)
	}
}

func TestAdoptWritesLinesAndOptions(t *testing.T) {
	const tenant = "cluster.x-k8s.io/cluster-name=c, cluster.x-k8s.io/tenant-service-name=s, cluster.x-k8s.io/tenant-service-namespace=n"
	r := Resolver{Prefix: DefaultPrefix}
	var services []*Service
	for name, list := range map[string]string{"api": "app=api", "cart": "app=cart", "web": "app=web", "web-headless": "app=web", "a3f9": tenant} {
		set, err := labels.ConvertSelectorToLabelsMap(list)
		require.NoError(t, err)
		services = append(services, r.FromService(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}))
	}
	// A slot is HOST PATH>SERVICE.
	for slots, want := range map[string]map[string]string{
		" /api>api| /cart>cart":  {"match-by-path": "/api: app=api\n/cart: app=cart\n"},
		"a.io />api|b.io />cart": {"match-by-path": "a.io/: app=api\nb.io/: app=cart\n"},
		" />api|b.io />cart":     {"match-labels-path-0": "app=api", "match-by-path": "b.io/: app=cart\n"},
		" /api>api| /old>gone":   {"match-by-path": "/api: app=api\n"},
		" />web":                 {"match-labels": "app=web", "match-name": "web"},
		" />a3f9":                {"match-labels": tenant},
		" />a3f9| /w>web-headless": {
			"match-by-path":     "/: " + tenant + "\n/w: app=web\n",
			"match-name-path-1": "web-headless",
		},
	} {
		route := &Route{Kind: Ingress}
		for i, text := range strings.Split(slots, "|") {
			where, name, _ := strings.Cut(text, ">")
			route.Slots = append(route.Slots, Slot{ID: fmt.Sprint("path-", i), where: where, Port: Port{Number: 80}, Backends: Backends{{Name: name}}})
		}
		adoption, err := r.Adopt(route, NewCatalog(services))
		require.NoError(t, err, slots)
		got := map[string]string{}
		for key, value := range adoption.Annotations {
			got[strings.TrimPrefix(key, "myorg.io/backend-")] = value
		}
		assert.Equal(t, want, got, slots)
	}
}

func TestAdoptWritesNumberedAnnotationsForClassicPolicies(t *testing.T) {
	catalog := catalogOf(web("web"), service("api", "app=api"))
	adoption, err := classicResolver.Adopt(ingress(nil, "/>web", "/api>api"), catalog)
	require.NoError(t, err)
	want := notes{"match-labels-path-0": "app=web", "match-labels-path-1": "app=api"}
	assert.Equal(t, Adoption{Annotations: want.metadata().Annotations, Problems: []string{}}, adoption)
}

func TestAdoptSaysWhyItProposesNothing(t *testing.T) {
	catalog := catalogOf(web("web"))
	_, err := resolver.Adopt(ingress(selecting(), "/>web"), catalog)
	require.EqualError(t, err, "it is annotated already")

	_, err = resolver.Adopt(ingress(notes{"on-no-match": "never"}, "/>web"), catalog)
	require.EqualError(t, err, "the annotations would be refused: "+
		`myorg.io/backend-on-no-match: "never" is not a way to treat no match: write reject or wait`)

	tenants := withReady(catalogOf(service("old", tenantLabels, createdAt(1)), service("new", tenantLabels, createdAt(2))), "old", "new")
	_, err = resolver.Adopt(ingress(nil, "/>old"), tenants)
	require.EqualError(t, err, "the annotations would change a backend: path-0 would go from old to new")

	adoption, err := resolver.Adopt(ingress(nil), catalog)
	require.NoError(t, err)
	assert.Equal(t, []string{"no slot has a Service backend"}, adoption.Problems)
}

func TestReleaseListsOnlyOurKeys(t *testing.T) {
	route := ingress(selecting("strategy", "newest", "protocol", "HTTPS"), "/>web")
	keys, err := resolver.Release(route, catalogOf(web("web")))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"myorg.io/backend-match-labels", "myorg.io/backend-strategy", "myorg.io/reconcile-timestamp",
		"myorg.io/reconcile-proposal", "myorg.io/reconcile-state", "myorg.io/reconcile-history", "myorg.io/reconcile-pause",
	}, keys)
}

func TestReleaseRefusesARouteThatNeedsItsAnnotations(t *testing.T) {
	for want, route := range map[string]*Route{
		"it is not annotated": ingress(nil, "/>web"),
		"path-0: Service gone does not exist: repair it first":                                                ingress(selecting(), "/>gone"),
		"path-0 names a bridge, which nothing would keep right: give it a Service of its own namespace first": ingress(selecting(), "/>"+rootBridge),
	} {
		_, err := resolver.Release(route, catalogOf(web("web")))
		assert.EqualError(t, err, want)
	}
}
