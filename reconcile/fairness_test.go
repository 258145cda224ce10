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
	old := c.Backend("quiet/web0")
	c.ReplaceService("quiet/"+old, "quiet/"+old+"x")
	advance(within)
	assert.Equal(c, old+"x", c.Backend("quiet/web0"))
}

func TestHangingStampsHoldUpNoOtherTenantInAPass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("loud", 10)
		c.Stale("quiet", 10)
		c.InjectOn("patch ingresses loud", hangInWebhook)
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
				c.Current("loud", 10)
				c.Current("quiet", 1)
				c.InjectOn("patch ingresses loud", hanging)
				w := c.watch(25 * time.Second)
				c.ReplaceService("loud/v0", "loud/v1")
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
		c.Stale("loud", 10)
		c.Current("quiet", 1)
		c.InjectOn("patch ingresses loud", hangInWebhook)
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
		c.Heal()
		advance(3 * time.Minute)
		assert.Zero(c, w.latest().Errors()+dangling(w.latest()))
	})
}

func TestBacklogsHoldUpNoOtherTenant(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for i := range 5 {
			c.Current(fmt.Sprint("loud", i), 100)
		}
		c.Current("quiet", 1)
		c.InjectOn("patch ingresses", takes(stampTime))
		c.watch(0)
		for i := range 5 {
			c.ReplaceService(fmt.Sprintf("loud%d/v0", i), fmt.Sprintf("loud%d/v1", i))
		}
		for range 6 {
			c.requireQuietRepair(500 * time.Millisecond)
		}
		assert.Equal(c, "v0", c.Backend("loud0/web99"), "the backlog was still there")
	})
}

func TestCapIsSharedInAPass(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("loud", 30)
		c.Stale("quiet", 2)
		c.Inject(func(r request) error {
			if r.String() == "patch ingresses loud/web0" {
				return denial("a refusal uses none of the cap")
			}
			return takes(stampTime)(r)
		})
		c.options.MaxPatches = 6
		got := c.pass()
		assert.Equal(c, counts{report.Repaired: 6, report.Refused: 1, report.Deferred: 25}, outcomes(got))
		assert.Equal(c, []string{"new", "new"}, []string{c.Backend("quiet/web0"), c.Backend("quiet/web1")})
		assert.Zero(c, got.Errors())
	})
}

func TestChurnCannotUseUpTheCapOfAWatch(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("loud", 30)
		c.Current("quiet", 1)
		c.options.MaxPatches = 20
		w := c.watch(0)
		for second := 0; second < 170; second += 2 {
			c.ReplaceService(fmt.Sprint("loud/v", second), fmt.Sprint("loud/v", second+2))
			if second%60 == 30 {
				c.requireQuietRepair(2 * time.Second)
				assert.Len(c, c.Requests("patch ingresses"), 16)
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
	c.Inject(func(r request) error {
		if r.Resource == "ingresses" && r.Name != "" {
			count(1)
			<-time.After(stampTime)
			count(-1)
		}
		return nil
	})
	got = c.pass()
	return atFirst, most, got
}

func TestConcurrencyGrowsOnceThePolicyIsProven(t *testing.T) {
	for concurrency, want := range map[int]struct {
		atFirst, most int
		took          time.Duration
	}{0: {5, 20, 2100 * time.Millisecond}, 40: {40, 40, 1100 * time.Millisecond}} {
		inCluster(t, func(c *cluster) {
			for i := range 100 {
				c.Stale(fmt.Sprint("n", i), 4)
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
			c.Service(fmt.Sprint("a/s", i), "")
		}
		for i := range 6 {
			c.Ingress(fmt.Sprint("a/web", i), "old", "!canary")
		}
		_, most, _ := c.mostInFlight()
		assert.Equal(c, 2, most)
	})
}

func TestBridgesOfANamespaceShareTheirReads(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges = true
		c.Service("loud/a", "app=web")
		c.Service("loud/b", "app=web")
		for i := range 100 {
			name := fmt.Sprint("web", i)
			c.Ingress("loud/"+name, conformance.BridgeName(name, "", "/"), "app=web", "strategy", "round-robin")
		}
		c.Current("quiet", 1)
		c.Inject(takes(10 * time.Millisecond))
		w := c.watch(0)
		advance(10 * time.Second)
		c.Requests()

		c.Delete("services", "loud/a")
		c.requireQuietRepair(100 * time.Millisecond)
		advance(10 * time.Second)
		assert.LessOrEqual(c, len(c.Requests("list services")), 10)
		assert.Equal(c, counts{report.Repaired: 101}, outcomes(w.latest()))
	})
}

func TestEveryProblemGetsItsEventOverAFewRuns(t *testing.T) {
	inCluster(t, func(c *cluster) {
		for i := range 400 {
			c.Ingress(fmt.Sprint("loud/web", i), "old", "app=web")
		}
		c.Ingress("quiet/web0", "old", "app=web")
		// A run then has the time for 600 requests, and a new Event takes two.
		c.Inject(func(r request) error {
			select {
			case <-time.After(50 * time.Millisecond):
				return nil
			case <-r.Context().Done():
				return r.Context().Err()
			}
		})
		c.pass()
		assert.Len(c, c.Requests("post events quiet"), 1)
		assert.Less(c, c.Events()["BackendUnresolved"], 401)
		c.pass()
		assert.Equal(c, 401, c.Events()["BackendUnresolved"])
	})
}
