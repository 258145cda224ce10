package selector

import (
	"fmt"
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
		"cluster.x-k8s.io/cluster-name=v1":            {"cluster.x-k8s.io/cluster-name=v1,app.kubernetes.io/name=a,app=a"},
		"app.kubernetes.io/name=a":                    {"app.kubernetes.io/name=a,app.kubernetes.io/version=x,app.kubernetes.io/managed-by=Helm,app=a"},
		"app.kubernetes.io/name=b, tier=web":          {"app.kubernetes.io/name=b,tier=web", "app.kubernetes.io/name=b,tier=db"},
		"app=facade, shard=3":                         {"app=facade,shard=3,helm.sh/chart=a,pod-template-hash=a,id=9f86d081,release=v2,vm=wiki-x7k2p"},
		"app=a, !canary":                              {"app=a", "app=a,canary=true"},
		"path-0: Service s0 has no stable label":      {"version=1.2"},
		"path-0: no selector of stable labels":        {"app=a,version=1", "app=a,version=2"},
		"path-0: Service s0 does not exist":           {},
		"path-0: Service s0 carries the bridge label": {"myorg.io/bridge=true"},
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
		assert.Equal(t, map[string]string{"myorg.io/backend-match-labels": want, "myorg.io/backend-strategy": "unique"}, adoption.Annotations)
	}
}
