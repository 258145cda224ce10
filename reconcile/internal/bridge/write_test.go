package bridge

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var (
	web      = Owner{Config: owner.Config, NamespacedName: types.NamespacedName{Namespace: "a", Name: "web"}, UID: "1"}
	httpPort = []route.Port{{Name: "http", Number: 80}}

	x        = &catalog.Service{Namespace: "a", Name: "x", ClusterIP: "198.18.0.1", Ports: httpPort}
	y        = &catalog.Service{Namespace: "a", Name: "y", ClusterIP: "198.18.0.2", Ports: httpPort}
	far      = &catalog.Service{Namespace: "other", Name: "far", ClusterIP: "198.18.0.3", Ports: []route.Port{{Name: "http", Number: 8080}}}
	external = &catalog.Service{Namespace: "other", Name: "external", ExternalName: "example.com", Ports: httpPort}
)

// leadingTo asks for the bridge b.
func leadingTo(targets ...*catalog.Service) selector.Decision {
	return bridgedAt(route.Port{Name: "http"}, targets)
}

func bridgedAt(port route.Port, targets []*catalog.Service) selector.Decision {
	match := &catalog.Match{}
	match.Slot = &route.Slot{Port: port}
	match.Bridge = "b"
	return selector.Decision{Slots: []selector.Choice{{Match: match, Chosen: targets}}}
}

// storedBridge returns the parts of a bridge as they are after its creation.
func storedBridge(t *testing.T, targets ...*catalog.Service) Parts {
	var parts Parts
	for _, write := range web.Plan(leadingTo(targets...), Parts{}).Writes {
		meta := metav1.ObjectMeta{UID: "uid", ResourceVersion: "7"}
		if write.Part == Service {
			service := &corev1.Service{ObjectMeta: meta}
			require.NoError(t, json.Unmarshal(write.Body, service))
			parts.Services = append(parts.Services, service)
			continue
		}
		slice := &discoveryv1.EndpointSlice{ObjectMeta: meta}
		require.NoError(t, json.Unmarshal(write.Body, slice))
		parts.Slices = append(parts.Slices, slice)
	}
	return parts
}

func TestNewBridgeIsAHeadlessServiceAndItsSlice(t *testing.T) {
	decision := leadingTo(x)
	writes := web.Plan(decision, Parts{}).Writes
	require.Len(t, writes, 2)
	const owned = `"ownerReferences": [{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "web", "uid": "1", "controller": true}]`
	label := `"` + web.BridgeLabel() + `": "true"`
	assert.JSONEq(t, `{
		"metadata": {"name": "b", "labels": {`+label+`}, "annotations": {"`+web.TargetKey()+`": "a/x"}, `+owned+`},
		"spec": {"type": "ClusterIP", "clusterIP": "None", "ports": [{"name": "http", "port": 80, "targetPort": 0}]},
		"status": {"loadBalancer": {}}
	}`, string(writes[0].Body))
	assert.JSONEq(t, `{
		"metadata": {"name": "b-ipv4-80-0", `+owned+`, "labels": {`+label+`, "kubernetes.io/service-name": "b",
			"endpointslice.kubernetes.io/managed-by": "ingress-reconciler", "service.kubernetes.io/headless": ""}},
		"addressType": "IPv4",
		"endpoints": [{"addresses": ["198.18.0.1"], "conditions": {"ready": true, "serving": true}}],
		"ports": [{"name": "http", "port": 80, "protocol": "TCP"}]
	}`, string(writes[1].Body))
	assert.Empty(t, writes[0].Completes)
	assert.Equal(t, "b: leads to x", writes[1].Completes)
	assert.Same(t, &decision.Slots[0], writes[1].Slot)
}

func TestEachChangeOfABridgeMakesExactlyItsWrites(t *testing.T) {
	type targets = []*catalog.Service
	taken := leadingTo(x)
	taken.Slots[0].Taken = true
	for name, tc := range map[string]struct {
		stored   targets
		decision selector.Decision
		changes  []string
		writes   []string
	}{
		"right already":      {stored: targets{x, y}, decision: leadingTo(x, y)},
		"nothing to lead to": {decision: leadingTo()},
		"its name is taken":  {decision: taken},
		"a target is added":  {targets{x}, leadingTo(x, y), []string{"b: leads to x y"}, []string{"PATCH b", "PATCH b-ipv4-80-0"}},
		"a target leaves":    {targets{x, y}, leadingTo(y), []string{"b: leads to y"}, []string{"PATCH b", "PATCH b-ipv4-80-0 withdraws"}},
		"another port number": {
			targets{x}, leadingTo(far), []string{"b: leads to other/far"}, []string{"PATCH b", "POST b-ipv4-8080-0", "DELETE b-ipv4-80-0 withdraws"},
		},
		"to an external name": {
			targets{x}, leadingTo(external), []string{"b: leads to other/external"}, []string{"PATCH b", "DELETE b-ipv4-80-0 withdraws"},
		},
		"from an external name": {targets{external}, leadingTo(x), []string{"b: leads to x"}, []string{"PATCH b withdraws", "POST b-ipv4-80-0"}},
		"no match":              {targets{x, y}, leadingTo(), []string{"b: emptied"}, []string{"DELETE b-ipv4-80-0 withdraws"}},
		"invalid annotations": {
			targets{x, y}, selector.Decision{Invalid: &route.InvalidError{}}, []string{"b: emptied"}, []string{"DELETE b-ipv4-80-0 withdraws"},
		},
		"no longer asked for": {targets{x}, selector.Decision{}, []string{"b: removed"}, []string{"DELETE b withdraws", "DELETE b-ipv4-80-0 withdraws"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := web.Plan(tc.decision, storedBridge(t, tc.stored...))
			var writes []string
			for _, write := range plan.Writes {
				text := write.Method + " " + write.Name
				if write.Withdraws {
					text += " withdraws"
				}
				writes = append(writes, text)
				switch write.Method {
				case http.MethodPatch:
					assert.Contains(t, string(write.Body), `"resourceVersion":"7"`)
				case http.MethodDelete:
					assert.Equal(t, &metav1.Preconditions{UID: new(types.UID("uid")), ResourceVersion: new("7")}, write.Preconditions)
				}
			}
			assert.Equal(t, tc.writes, writes)
			assert.Equal(t, tc.changes, plan.Changes)
		})
	}
}

func TestRepairOfABridgeKeepsWhatOthersAdded(t *testing.T) {
	parts := storedBridge(t, x)
	service := parts.Services[0]
	service.Labels["team"] = "a"
	service.Spec.Ports[0].Protocol = corev1.ProtocolTCP
	service.Spec.Selector = map[string]string{"app": "wrong"}
	writes := web.Plan(leadingTo(x), parts).Writes
	require.Len(t, writes, 1)
	assert.JSONEq(t, `{"metadata": {"resourceVersion": "7"}, "spec": {"selector": null}}`, string(writes[0].Body))
}

func TestRecreatedIngressTakesOverItsBridge(t *testing.T) {
	recreated := web
	recreated.UID = "2"
	writes := recreated.Plan(leadingTo(x), storedBridge(t, x)).Writes
	require.Len(t, writes, 2)
	for _, write := range writes {
		assert.Contains(t, string(write.Body), `"uid":"2"`)
	}
}

func TestBridgeThatIsBeingDeletedIsNotDeletedAgain(t *testing.T) {
	parts := storedBridge(t, external)
	parts.Services[0].DeletionTimestamp = new(metav1.Now())
	assert.Empty(t, web.Plan(selector.Decision{}, parts).Writes)
}

func TestOnlyTheFieldsOfABridgesSliceAreKept(t *testing.T) {
	want := storedBridge(t, x).Slices[0]
	stored := want.DeepCopy()
	stored.Labels["team"] = "a"
	stored.Annotations = map[string]string{"large": "value"}
	stored.OwnerReferences = append(stored.OwnerReferences, metav1.OwnerReference{Name: "another"})
	assert.Equal(t, want, SliceFields(web.Config, stored))
	assert.Equal(t, web.BridgeLabel()+",endpointslice.kubernetes.io/managed-by=ingress-reconciler", SliceSelector(web.Config))
}
