package reconcile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestWatchFollowsReadinessAndNothingElseAboutEndpoints(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.BareService("a/blue", "app=web")
		c.Service("a/green", "app=web")
		c.Ingress("a/web0", "green", "app=web", "strategy", "first")
		w := c.watch(0)
		for _, step := range []struct {
			service string
			ready   int
			backend string
			writes  []string
		}{
			{"a/green", 3, "green", nil},
			{"a/blue", 1, "green", nil},
			{"a/blue", 3, "blue", []string{stamp, newEvent}},
			{"a/blue", 2, "blue", nil},
			{"a/green", 0, "blue", nil},
			{"a/blue", 0, "blue", []string{newEvent}},
		} {
			c.Endpoints(step.service, step.ready)
			advance(5 * time.Second)
			assert.Equal(c, step.backend, c.Backend("a/web0"))
			assert.Equal(c, step.writes, c.Writes(), step)
		}
		assert.Equal(c, counts{report.Unready: 1}, outcomes(w.latest()))
		assert.Zero(c, w.latest().Errors())
		assert.Equal(c, 1, c.Events()["BackendUnready"])
	})
}

func TestDeadRoutesAreNeverHealthy(t *testing.T) {
	withKey := func(key string) func(*cluster) {
		return func(c *cluster) {
			ingress := conformance.Case{}.Object(conformance.Route{Paths: []conformance.Path{{}}})
			ingress.SetAnnotations(map[string]string{key: "app=web"})
			c.Put("ingresses", "a/web0", ingress)
		}
	}
	for says, test := range map[string]struct {
		store   func(*cluster)
		outcome report.Outcome
		event   string
	}{
		"myorg.io/backend-labels looks like a misspelling":   {withKey("myorg.io/backend-labels"), report.Unresolved, "BackendUnresolved"},
		"acme.com/backend-match-labels has another prefix":   {withKey("acme.com/backend-match-labels"), report.Unresolved, "BackendUnresolved"},
		"path-0: it names placeholder, which does not exist": {func(c *cluster) { c.Ingress("a/web0", "placeholder", "app=web", "match-labels-path-0", "-") }, report.Unresolved, "BackendUnresolved"},
		"has lost its backend gone":                          {func(c *cluster) { c.Ingress("a/web0", "gone", "app=none", "on-no-match", "wait") }, report.Waiting, "BackendLost"},
		"has lost its backend web": {func(c *cluster) {
			c.Ingress("a/web0", "web", "app=web", "on-no-match", "wait")
			service := c.Get("services", "a/web").(*corev1.Service)
			service.Spec.Ports[0].Port = 8080
			c.Put("services", "a/web", service)
		}, report.Waiting, "BackendLost"},
		"pinned to Service gone, which does not exist": {func(c *cluster) { c.Ingress("a/web0", "gone", "app=web", "match-pin", "gone") }, report.Unresolved, "BackendUnresolved"},
	} {
		inCluster(t, func(c *cluster) {
			c.Service("a/web", "app=web")
			test.store(c)
			got := c.pass()
			require.Equal(c, counts{test.outcome: 1}, outcomes(got), says)
			assert.Contains(c, got.Results[0].Reason, says)
			assert.Equal(c, 1, dangling(got), says)
			assert.Equal(c, map[string]int{test.event: 1}, c.Events(), says)
		})
	}
}

func TestLiveRouteUnderAnotherPrefixIsReported(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.options.Prefix = "acme.com"
		got := c.pass()
		assert.Empty(c, got.Results)
		require.Len(c, got.OtherPrefix, 1)
		assert.Contains(c, got.OtherPrefix[0].Reason, "have the prefix myorg.io, and this run has acme.com")
		assert.Empty(c, c.Writes())
	})
}

func TestMatchThatIsNoSuccessorGetsNoTrafficAndDrawsAWarning(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.Service("a/a-twin", "app=web")
		assert.Equal(c, 1, c.pass().Results[0].Ambiguous)
		assert.Equal(c, map[string]int{"BackendAmbiguous": 1}, c.Events())
		assert.Equal(c, []string{newEvent}, c.Writes())
		c.pass()
		assert.Equal(c, []string{sameEvent}, c.Writes())
		assert.Equal(c, "v0", c.Backend("a/web0"))
	})
}
