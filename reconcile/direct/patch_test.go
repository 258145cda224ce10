package direct_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// services has ready Services in the namespace a, and in b, which lets a use its own.
func services() catalog.Catalog {
	var all []*catalog.Service
	endpoints := map[string][]catalog.Endpoints{}
	for namespace, list := range map[string][]conformance.Service{
		"a": {{Name: "new", Labels: "app=web"}, {Name: "pool-a", Labels: "app=pool,track=stable"}, {Name: "pool-b", Labels: "app=pool,track=canary"}},
		"b": {{Name: "far", Labels: "app=web"}},
	} {
		world := conformance.Case{Namespace: namespace}
		for _, service := range list {
			service.Endpoints = "r"
			all = append(all, catalog.FromService(keys, world.Service(service)))
			endpoints[namespace] = append(endpoints[namespace], catalog.FromEndpointSlice(world.Slices(service)[0]))
		}
	}
	consenting := metav1.ObjectMeta{Name: "b", Annotations: map[string]string{keys.Prefix + "/allow-backends-from": "a"}}
	known := catalog.New(all, catalog.FromNamespace(keys, &corev1.Namespace{ObjectMeta: consenting}))
	for namespace, slices := range endpoints {
		known.SetEndpoints(namespace, slices)
	}
	return known
}

func object(r conformance.Route) route.Object {
	stored := conformance.Case{Namespace: "a", RouteName: "web"}.Object(r)
	stored.SetResourceVersion("7")
	return stored
}

func request(writer string, annotations map[string]*string) direct.Request {
	return direct.Request{Config: keys, Annotations: annotations, Writer: writer, Services: services()}
}

// stamp is the request that a run makes for a route.
func stamp(stored route.Object) direct.Request {
	r := keys.FromObject(stored)
	now := time.Now()
	annotations := map[string]*string{}
	for key, text := range selector.Decide(&r, services(), selector.Observation{Now: now}).Stamp(&r, record.Timestamp(now)) {
		annotations[key] = &text
	}
	return request("", annotations)
}

// patched returns the route that the API server would make of the request's patch.
func patched(t *testing.T, r direct.Request, stored route.Object) route.Object {
	t.Helper()
	operations, err := r.Patch(stored)
	require.NoError(t, err)
	text, err := json.Marshal(operations)
	require.NoError(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	require.NoError(t, err)
	before, err := json.Marshal(stored)
	require.NoError(t, err)
	after, err := patch.Apply(before)
	require.NoError(t, err)
	result := keys.FromObject(stored).Kind.New()
	require.NoError(t, json.Unmarshal(after, result))
	return result
}

type set = map[string]string

var web = set{"match-labels": "app=web"}

func TestPatchRewritesEachStaleSlotOfAnIngress(t *testing.T) {
	ingress := func(name string) route.Object {
		return object(conformance.Route{
			Set:     set{"match-labels": "app=web", "match-labels-path-1": "-"},
			Paths:   []conformance.Path{{To: name}, {Path: "/own", To: "own"}, {Host: "other.example.com", To: name}},
			Default: &conformance.Path{To: name},
		})
	}
	stored := ingress("old")
	got := patched(t, stamp(stored), stored)
	assert.Equal(t, conformance.Spec(ingress("new")), conformance.Spec(got))
	assert.Contains(t, got.GetAnnotations()[keys.HistoryKey()], "old -> new")
	assert.Contains(t, got.GetAnnotations()[keys.HomeKey()], " new ")
	assert.Equal(t, ingress("old"), stored, "the argument")
}

func TestPatchRewritesEachKindOfGatewayRoute(t *testing.T) {
	for _, kind := range route.AllKinds()[1:] {
		t.Run(string(kind), func(t *testing.T) {
			naming := func(name string) route.Object {
				return object(conformance.Route{Kind: kind, Set: web, Rules: []conformance.Rule{{To: name}}})
			}
			stored := naming("old")
			assert.Equal(t, conformance.Spec(naming("new")), conformance.Spec(patched(t, stamp(stored), stored)))
		})
	}
}

func TestPatchRewritesAListAndKeepsTheFirstReferencesFilter(t *testing.T) {
	pool := set{"match-labels": "app=pool", "strategy": "round-robin"}
	for name, c := range map[string]struct {
		set      set
		from, to string
	}{
		"a list grows":                   {pool, "old", "pool-a,pool-b"},
		"a list shrinks":                 {pool, "old,pool-a,pool-b", "pool-a,pool-b"},
		"a list has weights":             {set{"match-labels": "app=pool", "strategy": "weighted", "weights": "track=stable:90, track=canary:10"}, "old", "pool-a:90,pool-b:10"},
		"the author's references stay":   {web, "old:80,own:20", "new:80,own:20"},
		"a reference gains a namespace":  {set{"match-labels": "app=web", "namespace": "b"}, "old", "b/far"},
		"a reference loses a namespace":  {web, "b/far", "new"},
		"a list loses another namespace": {pool, "b/far,b/old", "pool-a,pool-b"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := object(conformance.Route{Set: c.set, Rules: []conformance.Rule{{To: c.from, Filter: true}}})
			r := stamp(stored)
			got := patched(t, r, stored)
			assert.Equal(t, []string{c.to}, conformance.Backends(got))

			admitted := stored.DeepCopyObject().(route.Object)
			for key, text := range r.Annotations {
				admitted.GetAnnotations()[key] = *text
			}
			conformance.Admit(keys, admitted, new(keys.FromObject(stored)), services())
			assert.Equal(t, conformance.Spec(admitted), conformance.Spec(got))
			assert.Equal(t, admitted.GetAnnotations(), got.GetAnnotations())
		})
	}
}

func TestPatchNamesTheVersionThatWasRead(t *testing.T) {
	stored := object(conformance.Route{Set: web})
	patch, err := stamp(stored).Patch(stored)
	require.NoError(t, err)
	assert.Contains(t, patch, kube.NewOperation("add", "/metadata/resourceVersion", "7"))
}

func TestPatchCarriesOutAPinAndItsRemoval(t *testing.T) {
	stored := object(conformance.Route{Set: web, Paths: []conformance.Path{{To: "new"}}})
	pinned := patched(t, request(route.PinManager, map[string]*string{keys.PinsKey(): new("path-0 pool-a")}), stored)
	assert.Equal(t, []string{"pool-a"}, conformance.Backends(pinned))

	unpinned := patched(t, request(route.PinManager, map[string]*string{keys.PinsKey(): nil}), pinned)
	assert.Equal(t, []string{"new"}, conformance.Backends(unpinned))
	assert.NotContains(t, unpinned.GetAnnotations(), keys.PinsKey())
}

func TestPatchRemovesAPauseOnlyForItsCommand(t *testing.T) {
	stored := object(conformance.Route{Set: web, Kept: set{"pause": "2100-01-01T00:00:00Z"}, Paths: []conformance.Path{{To: "new"}}})
	removal := map[string]*string{keys.PauseKey(): nil}
	assert.Contains(t, patched(t, request("", removal), stored).GetAnnotations(), keys.PauseKey())
	assert.NotContains(t, patched(t, request(route.PauseManager, removal), stored).GetAnnotations(), keys.PauseKey())
}

func TestPatchReturnsWhatAdmissionWouldRefuseAsARefusal(t *testing.T) {
	stored := object(conformance.Route{Set: web, Paths: []conformance.Path{{To: "new"}}})
	for matchLabels, want := range map[string]string{"app=none": "matches no Service", "app: web": keys.Key("match-labels")} {
		patch, err := request("", map[string]*string{keys.Key("match-labels"): &matchLabels}).Patch(stored)
		require.ErrorContains(t, err, want)
		assert.True(t, kube.Refused(err))
		assert.Nil(t, patch)
	}
}
