package inspect_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestSlotStatesTellADeadBackendFromAnOverlap(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for name, labels := range map[string]string{"blue": "app=web", "green": "app=web", "idle": "app=idle", "other": "app=other"} {
			c.BareService("a/"+name, labels)
			if name != "idle" {
				c.Endpoints("a/"+name, 2)
			}
		}
		for want, route := range map[string][]string{
			"current false":   {"blue", "app=web"},
			"overlap false":   {"green", "app=web", "strategy", "first"},
			"stale true":      {"other", "app=web"},
			"dead true":       {"gone", "app=web"},
			"unready true":    {"idle", "app=idle"},
			"unresolved true": {"other", "app=none"},
			"invalid true":    {"other", "app in ("},
			"waiting false":   {"placeholder", "app=none", "on-no-match", "wait"},
			"pinned false":    {"other", "app=web", "match-pin", "other"},
			"fixed false":     {"other", "-"},
		} {
			c.Ingress("a/web", route[0], route[1], route[2:]...)
			state := c.inspect("web").Slots[0].State
			assert.Equal(c, want, fmt.Sprint(state, " ", state.Problem()))
		}
		c.Ingress("a/web", "other", "-")
		c.InjectOn("list endpointslices", reconciletest.Fail(reconciletest.ErrForbidden))
		assert.Equal(c, inspect.SlotStatus{Slot: "path-0", Where: "/", Service: "other", State: inspect.SlotFixed}, c.inspect("web").Slots[0])
		c.InjectOn("list services", reconciletest.Fail(reconciletest.ErrForbidden))
		assert.Equal(c, inspect.SlotUnknown, c.inspect("web").Slots[0].State)
	})
}

func TestEveryReferenceThatGetsTrafficCountsForTheState(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/web", "app=web")
		c.BareService("a/idle", "app=idle")
		for second, want := range map[string]string{
			`"name": "gone"`: "dead unresolved", `"name": "gone", "weight": 0`: "current current", `"name": "gone", "kind": "Bucket"`: "current current",
			`"name": "idle"`: "unready unready", `"name": "placeholder"`: "dead unresolved",
		} {
			route := &gatewayv1.HTTPRoute{}
			require.NoError(c, json.Unmarshal([]byte(`{"metadata": {"namespace": "a", "annotations": {"myorg.io/backend-match-labels": "app=web"}},
				"spec": {"rules": [{"backendRefs": [{"name": "web", "port": 80}, {"port": 80, `+second+`}]}]}}`), route))
			found, err := c.inspector().InspectObject(c.Context(), route)
			require.NoError(c, err)
			assert.Equal(c, want, fmt.Sprint(found.Slots[0].State, " ", found.Result.Outcome), second)
		}
	})
}
