package reconcile_test

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// latency is that of the first result's repair.
func latency(got report.Report) time.Duration {
	repair := got.Results[0].Repair
	return repair.At.Sub(slices.MinFunc(repair.WentWrong, time.Time.Compare))
}

func TestListOfEndpointsKeepsOtherNamespacesFollowed(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Consent("far", "a")
		c.Service("far/x", "app=web")
		c.bridged("namespace", "far")
		c.watch(0)
		advance(time.Minute)
		c.Service("b/v0", "app=web")
		c.Ingress("b/web0", "v0", "app=web", "match-endpoints", "ready")
		advance(time.Minute)
		c.ReplaceService("far/x", "far/y")
		advance(time.Second)
		c.requireTargets("far/y")
	})
}

func TestWatchThatEndsCleanlyIsOpenedAgainAtOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.LimitWatches(2 * time.Second)
		w := c.watch(0)
		for i := range 100 {
			c.ReplaceService(fmt.Sprint("a/v", i), fmt.Sprint("a/v", i+1))
			advance(700 * time.Millisecond)
			require.Equal(c, fmt.Sprint("v", i+1), c.Backend("a/web0"))
			require.NoError(c, w.latest().Err)
		}
	})
}

func TestErrorEventShowsAsAFeedThatIsDown(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		w := c.watch(0)
		c.InjectOn("list", hang)
		c.FailWatches(http.StatusInternalServerError)
		advance(2 * time.Second)
		assert.ErrorContains(c, w.latest().Err, "watch services in all namespaces: injected")
		assert.True(c, w.latest().Partial)
	})
}

func TestSilentWatchIsOpenedAgainWithin35Seconds(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		w := c.watch(0)
		c.SilenceWatches()
		c.ReplaceService("a/v0", "a/v1")
		advance(34 * time.Second)
		require.Equal(c, "v0", c.Backend("a/web0"))
		advance(2 * time.Second)
		assert.Equal(c, "v1", c.Backend("a/web0"))
		assert.NoError(c, w.stop().Err)
	})
}

func TestOutageOfKyvernoCostsFewRequestsAndEndsForAllAtOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		begin   func(*cluster)
		outcome report.Outcome
	}{
		"refused": {func(c *cluster) { c.InjectOn("patch ingresses", fail(kyvernoError("dial tcp: connection refused"))) }, report.Failed},
		"hangs": {func(c *cluster) {
			c.InjectOn("patch ingresses", func(request) error {
				<-time.After(time.Second)
				return kyvernoError("context deadline exceeded")
			})
		}, report.Failed},
		"webhooks gone": {func(c *cluster) { c.UsePolicy(false) }, report.NotMutated},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Current("a", 30)
				c.Current("b", 30)
				w := c.watch(0)
				tc.begin(c)
				c.ReplaceService("a/v0", "a/v1")
				c.ReplaceService("b/v0", "b/v1")
				advance(time.Minute)
				assert.Equal(c, counts{tc.outcome: 60}, outcomes(w.latest()))
				first := len(c.Requests("patch ingresses"))
				if name == "refused" {
					assert.LessOrEqual(c, first, 30, "routes that have not been tried wait too")
				}
				advance(5 * time.Minute)
				assert.LessOrEqual(c, len(c.Requests("patch ingresses", "list services")), 105)

				c.Heal()
				c.UsePolicy(true)
				advance(5 * time.Second)
				assert.Equal(c, counts{report.Repaired: 60}, outcomes(w.stop()))
			})
		})
	}
}

func TestWatchWaitsForAnAPIServerThatAPassGivesUpOn(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.Inject(fail(syscall.ECONNREFUSED))
		assert.ErrorContains(c, c.pass().Err, "connection refused")

		w := c.watch(75 * time.Second)
		advance(30 * time.Second)
		assert.ErrorContains(c, w.latest().Err, "connection refused")
		c.Heal()
		got := <-w.ended
		assert.NoError(c, got.Err)
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(got))
	})
}

func TestOverlappingWatchesDoEachThingOnce(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/x", "app=web")
		c.bridged()
		c.Current("b", 1)
		c.InjectOn("p", takes(10*time.Millisecond))
		first, second := c.watch(0), c.watch(0)
		advance(time.Minute)
		c.ReplaceService("a/x", "a/y")
		c.ReplaceService("b/v0", "b/v1")
		advance(time.Minute)
		c.requireTargets("a/y")
		c.Delete("services", "b/v1")
		advance(time.Minute)
		assert.Zero(c, first.stop().Errors()+second.stop().Errors())

		assert.Equal(c, map[string]int{"BackendUpdated": 3, "BackendUnresolved": 1}, c.Events())
		for _, event := range c.History("events") {
			assert.EqualValues(c, 1, event.(*corev1.Event).Count)
		}
		versions := 0
		for _, ingress := range c.History("ingresses") {
			if ingress.GetNamespace() == "b" {
				versions++
			}
		}
		assert.Equal(c, 2, versions, "as it was made, and after one stamp")
	})
}

func TestLatencyCountsFromTheChangeOfEndpoints(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.BareService("a/blue", "app=web")
		c.Service("a/green", "app=web")
		c.Ingress("a/web0", "green", "app=web", "strategy", "first")
		advance(time.Hour)
		c.Endpoints("a/blue", 1)
		advance(40 * time.Second)
		assert.Equal(c, 40*time.Second, latency(c.pass()))

		w := c.watch(0)
		advance(time.Hour)
		c.InjectOn(stamp, takes(3*time.Second))
		c.Endpoints("a/blue", 0)
		advance(10 * time.Second)
		assert.Equal(c, 3020*time.Millisecond, latency(w.stop()))
	})
}

func TestDurationOfAWatchIsThatOfItsPass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.InjectOn(stamp, takes(20*time.Second))
		w := c.watch(0)
		advance(time.Minute)
		c.Heal()
		c.ReplaceService("a/new", "a/newer")
		advance(time.Minute)
		assert.Equal(c, 20*time.Second, w.stop().Duration)
	})
}
