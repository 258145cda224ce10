package reconcile_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// stampTime is what a stamp takes on a real cluster whose API server is being written to.
const stampTime = 100 * time.Millisecond

// requireQuietRepair replaces the Service of the namespace quiet, and requires the repair in time.
func (c *cluster) requireQuietRepair(within time.Duration) {
	c.Helper()
	old := c.backend("quiet/web0")
	c.replaceService("quiet/"+old, "quiet/"+old+"x")
	advance(within)
	assert.Equal(c, old+"x", c.backend("quiet/web0"))
}

func TestHangingStampsHoldUpNoOtherTenantInAPass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("loud", 10)
		c.stale("quiet", 10)
		c.injectOn("patch ingresses loud", hangInWebhook)
		c.options.Timeout = 2 * time.Second
		assert.Equal(c, counts{report.Repaired: 10, report.Deferred: 10}, outcomes(c.pass()))

		c.options.Timeout = 0
		assert.Equal(c, counts{report.Current: 10, report.Failed: 10}, outcomes(c.pass()))
	})
}

func TestHangingStampsAreFailuresAndHoldUpNoOtherTenantInAWatch(t *testing.T) {
	for name, hanging := range map[string]func(request) error{"a webhook times out": hangInWebhook, "no answer at all": hang} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.current("loud", 10)
				c.current("quiet", 1)
				c.injectOn("patch ingresses loud", hanging)
				w := c.watch(25 * time.Second)
				c.replaceService("loud/v0", "loud/v1")
				advance(2 * time.Second)
				assert.Equal(c, 10, dangling(w.latest()))
				c.requireQuietRepair(time.Second)

				got := <-w.ended
				assert.Positive(c, got.Summary()[report.Failed])
				assert.Equal(c, 10, dangling(got))
			})
		})
	}
}

func TestWatchStartsWhileItsFirstStampsHang(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("loud", 10)
		c.current("quiet", 1)
		c.injectOn("patch ingresses loud", hangInWebhook)
		w := c.watch(0)
		c.requireQuietRepair(time.Second)
		advance(3 * time.Second)
		assert.Equal(c, 10, dangling(w.latest()))

		for range 60 {
			advance(5 * time.Second)
			if w.latest().Summary()[report.Failed] == 10 {
				break
			}
		}
		for range 60 {
			advance(time.Second)
			assert.Equal(c, 10, w.latest().Summary()[report.Failed], "they stay failed while they are retried")
		}
		c.inject(fail(nil))
		advance(3 * time.Minute)
		assert.Zero(c, w.latest().Errors()+dangling(w.latest()))
	})
}

func TestBacklogsHoldUpNoOtherTenant(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for i := range 5 {
			c.current(fmt.Sprint("loud", i), 100)
		}
		c.current("quiet", 1)
		c.injectOn("patch ingresses", takes(stampTime))
		c.watch(0)
		for i := range 5 {
			c.replaceService(fmt.Sprintf("loud%d/v0", i), fmt.Sprintf("loud%d/v1", i))
		}
		for range 6 {
			c.requireQuietRepair(500 * time.Millisecond)
		}
		assert.Equal(c, "v0", c.backend("loud0/web99"), "the backlog was still there")
	})
}

func TestCapIsSharedInAPass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("loud", 30)
		c.stale("quiet", 2)
		c.inject(func(r request) error {
			if r.String() == "patch ingresses loud/web0" {
				return denial("a refusal uses none of the cap")
			}
			return takes(stampTime)(r)
		})
		c.options.MaxPatches = 6
		got := c.pass()
		assert.Equal(c, counts{report.Repaired: 6, report.Refused: 1, report.Deferred: 25}, outcomes(got))
		assert.Equal(c, []string{"new", "new"}, []string{c.backend("quiet/web0"), c.backend("quiet/web1")})
		assert.Zero(c, got.Errors())
	})
}

func TestChurnCannotUseUpTheCapOfAWatch(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.current("loud", 30)
		c.current("quiet", 1)
		c.options.MaxPatches = 20
		w := c.watch(0)
		for second := 0; second < 170; second += 2 {
			c.replaceService(fmt.Sprint("loud/v", second), fmt.Sprint("loud/v", second+2))
			if second%60 == 30 {
				c.requireQuietRepair(2 * time.Second)
				assert.Len(c, c.requests("patch ingresses"), 16)
			} else {
				advance(2 * time.Second)
			}
		}
		assert.Equal(c, 30, w.latest().Summary()[report.Deferred])
		advance(2 * time.Minute)
		assert.Zero(c, dangling(w.latest()))
	})
}

// mostInFlight makes a pass, and returns how many stamps ran at once before the first reply, and at most.
func (c *cluster) mostInFlight() (atFirst, most int, got report.Report) {
	var mutex sync.Mutex
	inFlight, replied := 0, false
	count := func(n int) {
		mutex.Lock()
		defer mutex.Unlock()
		if inFlight, replied = inFlight+n, replied || n < 0; !replied {
			atFirst = inFlight
		}
		most = max(most, inFlight)
	}
	c.inject(func(r request) error {
		if r.resource == "ingresses" && r.name != "" {
			count(1)
			<-time.After(stampTime)
			count(-1)
		}
		return nil
	})
	got = c.pass()
	return atFirst, most, got
}

func TestConcurrencyGrowsOnceThePolicyIsProvenAndIsPaced(t *testing.T) {
	for concurrency, want := range map[int]struct {
		atFirst, most int
		took          time.Duration
	}{0: {5, 20, 4 * time.Second}, 40: {40, 40, 1100 * time.Millisecond}} {
		inCluster(t, func(c *cluster) {
			for i := range 100 {
				c.stale(fmt.Sprint("n", i), 4)
			}
			c.options.Concurrency = concurrency
			atFirst, most, got := c.mostInFlight()
			assert.Equal(c, counts{report.Repaired: 400}, outcomes(got))
			assert.Equal(c, []int{want.atFirst, want.most}, []int{atFirst, most})
			assert.InDelta(c, want.took, got.Duration, float64(2*stampTime))
		})
	}
}

func TestLargeLookupsOfOneNamespaceTakeTurns(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for i := range 2000 {
			c.service(fmt.Sprint("a/s", i), "")
		}
		for i := range 6 {
			c.ingress(fmt.Sprint("a/web", i), "old", "!canary")
		}
		_, most, _ := c.mostInFlight()
		assert.Equal(c, 2, most)
	})
}

func TestBridgesOfANamespaceShareTheirReads(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges = true
		c.service("loud/a", "app=web")
		c.service("loud/b", "app=web")
		for i := range 100 {
			name := fmt.Sprint("web", i)
			c.ingress("loud/"+name, conformance.BridgeName(name, "", "/"), "app=web", "strategy", "round-robin")
		}
		c.current("quiet", 1)
		c.inject(takes(10 * time.Millisecond))
		w := c.watch(0)
		advance(10 * time.Second)
		c.requests()

		c.delete("services", "loud/a")
		c.requireQuietRepair(100 * time.Millisecond)
		advance(10 * time.Second)
		assert.LessOrEqual(c, len(c.requests("list services")), 10)
		assert.Equal(c, counts{report.Repaired: 101}, outcomes(w.latest()))
	})
}

func TestEveryProblemGetsItsEventOverAFewRuns(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for i := range 400 {
			c.ingress(fmt.Sprint("loud/web", i), "old", "app=web")
		}
		c.ingress("quiet/web0", "old", "app=web")
		// A run then has the time for 600 requests, and a new Event takes two.
		c.inject(func(r request) error {
			select {
			case <-time.After(50 * time.Millisecond):
				return nil
			case <-r.Context().Done():
				return r.Context().Err()
			}
		})
		c.pass()
		assert.Len(c, c.requests("post events quiet"), 1)
		assert.Less(c, c.events()["BackendUnresolved"], 401)
		c.pass()
		assert.Equal(c, 401, c.events()["BackendUnresolved"])
	})
}
