package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

var (
	bridgeName  = conformance.BridgeName("web0", "", "/")
	bridge      = "a/" + bridgeName
	bridgeSlice = bridge + "-ipv4-80-0"
)

// bridged stores an Ingress that names its bridge, which does not exist yet.
func (c *cluster) bridged(options ...string) {
	c.options.Bridges = true
	c.Ingress("a/web0", bridgeName, "app=web", append(options, "strategy", "round-robin")...)
}

// requireTargets requires that the bridge leads to exactly these Services.
func (c *cluster) requireTargets(services ...string) {
	c.Helper()
	var want, got []string
	for _, id := range services {
		want = append(want, c.Get("services", id).(*corev1.Service).Spec.ClusterIP)
	}
	if slice, ok := c.Get("endpointslices", bridgeSlice).(*discoveryv1.EndpointSlice); ok {
		for _, endpoint := range slice.Endpoints {
			got = append(got, endpoint.Addresses...)
		}
	}
	assert.Equal(c, want, got)
}

func TestBridgeIsMadeChangedAndRemovedWithExactlyTheseWrites(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.bridged()
		for _, step := range []struct {
			change  func()
			reason  string
			writes  []string
			targets []string
		}{
			{func() { c.Service("a/x", "app=web"); c.Service("a/y", "app=web") }, "leads to x y", []string{"post services a", "post endpointslices a"}, []string{"a/x", "a/y"}},
			{func() { c.ReplaceService("a/x", "a/z") }, "leads to y z", []string{"patch endpointslices " + bridgeSlice}, []string{"a/y", "a/z"}},
			{
				func() { c.Ingress("a/web0", bridgeName, "app=web", "strategy", "first") }, "path-0: " + bridgeName + " -> y, " + bridgeName + ": removed",
				[]string{"delete services " + bridge, "delete endpointslices " + bridgeSlice, stamp}, nil,
			},
			{
				func() { c.Ingress("a/web0", "y", "app=web", "strategy", "round-robin") }, "path-0: y -> " + bridgeName,
				[]string{"post services a", "post endpointslices a", stamp}, []string{"a/y", "a/z"},
			},
		} {
			step.change()
			got := c.pass()
			assert.Equal(c, counts{report.Repaired: 1}, outcomes(got))
			assert.Contains(c, got.Results[0].Reason, step.reason)
			assert.Zero(c, dangling(got))
			assert.Equal(c, append(step.writes, newEvent), c.Writes())
			c.requireTargets(step.targets...)
			c.pass()
			assert.Empty(c, c.Writes())
		}
		c.Delete("ingresses", "a/web0")
		c.options.Labels = "team=other"
		assert.Empty(c, c.pass().Results, "the Ingress may only have left the scope")
		c.options.Labels = ""
		assert.Equal(c, counts{report.Skipped: 1}, outcomes(c.pass()))
		assert.Equal(c, []string{"delete services " + bridge, "delete endpointslices " + bridgeSlice}, c.Writes())
	})
}

func TestFailedListOfIngressesOrphansNoBridge(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.bridged()
		c.Service("a/x", "app=web")
		c.pass()
		c.InjectOn("list ingresses", fail(errForbidden))
		assert.Empty(c, c.pass().Results)
		c.requireTargets("a/x")
	})
}

func TestServiceThatTakesTheBridgesNameIsLeftAlone(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.bridged()
		c.Service("a/x", "app=web")
		c.InjectOn("post services", func(request) error { c.Service(bridge, "app=squatter"); return nil })
		assert.Equal(c, counts{report.Unresolved: 1}, outcomes(c.pass()))
		assert.Equal(c, bridgeName+"-taken", c.Backend("a/web0"))
		c.requireTargets()
	})
}

func TestBridgeThatCannotBeWritten(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges = true
		c.Service("a/x", "app=web")
		c.Ingress("a/web0", "x", "app=web", "strategy", "round-robin")
		c.InjectOn("post services", fail(denial("quota")))
		assert.Equal(c, counts{report.Refused: 1}, outcomes(c.pass()))
		assert.Equal(c, "x", c.Backend("a/web0"), "no stamp may name it")

		c.Heal()
		c.Put("endpointslices", bridgeSlice, &discoveryv1.EndpointSlice{})
		assert.Equal(c, counts{report.Refused: 1}, outcomes(c.pass()), "a tenant holds the slice's name")

		c.Delete("endpointslices", bridgeSlice)
		c.pass()
		c.Ingress("a/web0", bridgeName, "app: web")
		c.InjectOn("delete", fail(errForbidden))
		assert.Equal(c, counts{report.Failed: 1}, outcomes(c.pass()), "invalid must not hide an address that stays")
	})
}

func TestNeitherTheCapNorHangingStampsHoldUpAWithdrawal(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.bridged()
		c.Service("a/x", "app=web")
		c.pass()
		c.Stale("loud", 3)
		c.InjectOn("patch ingresses", hang)
		c.options.Concurrency, c.options.MaxPatches = 1, 1
		c.watch(0)
		c.Delete("services", "a/x")
		advance(time.Second)
		c.requireTargets()
	})
}

func TestPassPlansNamespacesThatLookIntoEachOtherFromOneList(t *testing.T) {
	inCluster(t, func(c *cluster) {
		const count = 20
		c.options.Bridges = true
		for i := range count {
			own, next := fmt.Sprint("team", i), fmt.Sprint("team", (i+1)%count)
			c.Consent(own, "*")
			c.Service(own+"/x", "app=web")
			c.Ingress(own+"/web0", bridgeName, "app=web", "namespace", next)
		}
		assert.Equal(c, counts{report.Repaired: count}, outcomes(c.pass()))
		c.Requests()
		assert.Equal(c, counts{report.Current: count}, outcomes(c.pass()))
		assert.Len(c, c.Requests("list services"), 1)
	})
}

func TestWatchFollowsConsent(t *testing.T) {
	for _, scope := range [][]string{nil, {"a"}} {
		inCluster(t, func(c *cluster) {
			c.bridged("namespace", "b")
			c.Service("b/x", "app=web")
			c.options.Namespaces = scope
			w := c.watch(0)
			for _, step := range []struct {
				change  func()
				targets []string
			}{
				{func() {}, nil},
				{func() { c.Consent("b", "a") }, []string{"b/x"}},
				{func() { c.ReplaceService("b/x", "b/y") }, []string{"b/y"}},
				{func() { c.Delete("endpointslices", bridgeSlice) }, []string{"b/y"}},
				{func() { c.Consent("b", "") }, nil},
			} {
				step.change()
				advance(7 * time.Second)
				c.requireTargets(step.targets...)
				assert.Equal(c, 1-len(step.targets), dangling(w.latest()))
			}
		})
	}
}

func TestConsentThatMayNotBeReadIsNone(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.bridged("namespace", "b")
		c.Service("b/x", "app=web")
		c.Consent("b", "*")
		c.pass()
		c.options.Namespaces = []string{"a"}
		c.InjectOn("get namespaces", fail(errForbidden))
		assert.Equal(c, counts{report.Refused: 1}, outcomes(c.pass()))
		c.requireTargets()
	})
}
