package reconcile_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector"
)

// endpoints gives a Service that many ready ones.
func (c *cluster) endpoints(id string, ready int) {
	c.put("endpointslices", id, &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{discoveryv1.LabelServiceName: keyOf("", id).name}}, Endpoints: make([]discoveryv1.Endpoint, ready),
	})
}

func TestSlicesAreReadOnlyIfARouteAsks(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 2)
		c.watch(0)
		advance(time.Minute)
		assert.Empty(c, c.requests("list endpointslices", "watch endpointslices"))
		c.ingress("a/web0", "new", "app=web", "match-endpoints", "ready")
		advance(time.Minute)
		assert.NotEmpty(c, c.requests("watch endpointslices"))
	})
}

func TestWatchFollowsReadinessAndNothingElseAboutEndpoints(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.service("a/blue", "app=web")
		c.service("a/green", "app=web")
		c.endpoints("a/green", 1)
		c.ingress("a/web0", "green", "app=web", "match-endpoints", "ready", "strategy", "first")
		w := c.watch(0)
		for _, step := range []struct {
			service string
			ready   int
			backend string
			writes  []string
		}{
			{"a/green", 3, "green", nil},
			{"a/blue", 1, "blue", []string{stamp, newEvent}},
			{"a/blue", 2, "blue", nil},
			{"a/green", 0, "blue", nil},
			{"a/blue", 0, "blue", []string{newEvent}},
		} {
			c.endpoints(step.service, step.ready)
			advance(5 * time.Second)
			assert.Equal(c, step.backend, c.backend("a/web0"))
			assert.Equal(c, step.writes, c.writes(), step)
		}
		assert.Equal(c, counts{report.Unready: 1}, outcomes(w.latest()))
		assert.Zero(c, w.latest().Errors())
		assert.Equal(c, 1, c.events()["BackendUnready"])
	})
}

func TestDeadRoutesAreNeverHealthy(t *testing.T) {
	withKey := func(key string) func(*cluster) {
		return func(c *cluster) {
			ingress := conformance.Case{}.Object(conformance.Route{Paths: []conformance.Path{{}}})
			ingress.SetAnnotations(map[string]string{key: "app=web"})
			c.put("ingresses", "a/web0", ingress)
		}
	}
	for says, test := range map[string]struct {
		store   func(*cluster)
		outcome report.Outcome
		event   string
	}{
		"myorg.io/backend-labels looks like a misspelling":   {withKey("myorg.io/backend-labels"), report.Unresolved, "BackendUnresolved"},
		"acme.com/backend-match-labels has another prefix":   {withKey("acme.com/backend-match-labels"), report.Unresolved, "BackendUnresolved"},
		"path-0: it names placeholder, which does not exist": {func(c *cluster) { c.ingress("a/web0", "placeholder", "app=web", "match-labels-path-0", "-") }, report.Unresolved, "BackendUnresolved"},
		"has lost its backend gone":                          {func(c *cluster) { c.ingress("a/web0", "gone", "app=none", "on-no-match", "wait") }, report.Waiting, "BackendLost"},
		"has lost its backend web": {func(c *cluster) {
			c.ingress("a/web0", "web", "app=web", "on-no-match", "wait")
			service := c.get("services", "a/web").(*corev1.Service)
			service.Spec.Ports[0].Port = 8080
			c.put("services", "a/web", service)
		}, report.Waiting, "BackendLost"},
		"pinned to Service gone, which does not exist": {func(c *cluster) { c.ingress("a/web0", "gone", "app=web", "match-pin", "gone") }, report.Unresolved, "BackendUnresolved"},
	} {
		inCluster(t, func(c *cluster) {
			c.service("a/web", "app=web")
			test.store(c)
			got := c.pass()
			require.Equal(c, counts{test.outcome: 1}, outcomes(got), says)
			assert.Contains(c, got.Results[0].Reason, says)
			assert.Equal(c, 1, dangling(got), says)
			assert.Equal(c, map[string]int{test.event: 1}, c.events(), says)
		})
	}
}

func TestLiveRouteUnderAnotherPrefixIsReported(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a", 1)
		c.options.Prefix = "acme.com"
		got := c.pass()
		assert.Empty(c, got.Results)
		require.Len(c, got.OtherPrefix, 1)
		assert.Contains(c, got.OtherPrefix[0].Reason, "have the prefix myorg.io, and this run has acme.com")
		assert.Empty(c, c.writes())
	})
}

func TestRepairAwayFromACandidateWarns(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.current("a", 1)
		c.service("a/a-look-alike", "app=web")
		assert.Equal(c, 1, c.pass().Results[0].Ambiguous)
		assert.Equal(c, 1, c.events()["BackendAmbiguous"])
	})
}

func (c *cluster) inspect(name string) inspect.Inspection {
	found, err := c.inspector().Inspect(c.Context(), selector.Ingress, "a", name)
	require.NoError(c, err)
	return found
}

func TestPinHoldsUntilUnpinned(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.current("a", 1)
		c.service("a/spare", "app=other")
		c.endpoints("a/v1", 1)
		_, err := c.inspector().Pin(c.Context(), c.inspect("web0"), "", "typo")
		require.ErrorContains(c, err, "Service typo does not exist")

		changes, err := c.inspector().Pin(c.Context(), c.inspect("web0"), "", "spare")
		require.NoError(c, err)
		assert.Equal(c, []inspect.PinChange{{Slot: "path-0", From: "v0", To: "spare", Pin: "spare", Warning: "Service spare has no ready endpoint"}}, changes)
		c.replaceService("a/v0", "a/v1")
		assert.Equal(c, counts{report.Pinned: 1}, outcomes(c.pass()))

		_, err = c.inspector().Unpin(c.Context(), c.inspect("web0"), "path-9")
		require.ErrorContains(c, err, "is not one of its slots")
		changes, err = c.inspector().Unpin(c.Context(), c.inspect("web0"), "")
		require.NoError(c, err)
		assert.Equal(c, []inspect.PinChange{{Slot: "path-0", From: "spare", To: "v1"}}, changes)

		c.usePolicy(false)
		_, err = c.inspector().Pin(c.Context(), c.inspect("web0"), "", "spare")
		assert.ErrorContains(c, err, "the Kyverno policy is not in force")
	})
}

func TestSlotStatesTellADeadBackendFromAnOverlap(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for name, labels := range map[string]string{"blue": "app=web", "green": "app=web", "idle": "app=idle", "other": "app=other"} {
			if c.service("a/"+name, labels); name != "idle" {
				c.endpoints("a/"+name, 2)
			}
		}
		for want, route := range map[string][]string{
			"current false":   {"blue", "app=web"},
			"overlap false":   {"green", "app=web"},
			"stale true":      {"other", "app=web"},
			"dead true":       {"gone", "app=web"},
			"unready true":    {"idle", "app=idle"},
			"unresolved true": {"other", "app=none"},
			"invalid true":    {"other", "app in ("},
			"waiting false":   {"placeholder", "app=none", "on-no-match", "wait"},
			"pinned false":    {"other", "app=web", "match-pin", "other"},
			"fixed false":     {"other", "-"},
		} {
			c.ingress("a/web", route[0], route[1], route[2:]...)
			state := c.inspect("web").Slots[0].State
			assert.Equal(c, want, fmt.Sprint(state, " ", state.Problem()))
		}
		c.ingress("a/web", "other", "-")
		c.injectOn("list endpointslices", fail(errForbidden))
		assert.Equal(c, inspect.SlotStatus{Slot: "path-0", Where: "/", Service: "other", State: inspect.SlotFixed}, c.inspect("web").Slots[0])
		c.injectOn("list services", fail(errForbidden))
		assert.Equal(c, inspect.SlotUnknown, c.inspect("web").Slots[0].State)
	})
}

func TestEveryReferenceThatGetsTrafficCountsForTheState(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.service("a/web", "app=web")
		c.endpoints("a/web", 1)
		c.service("a/idle", "app=idle")
		for second, want := range map[string]string{
			`"name": "gone"`: "dead current", `"name": "gone", "weight": 0`: "current current", `"name": "gone", "kind": "Bucket"`: "current current",
			`"name": "idle"`: "unready current", `"name": "placeholder"`: "dead unresolved",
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
