package reconcile_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestWatchStampsOnceForEachChangeAndThenRests(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		w := c.watch(0)
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(w.latest()))
		c.ReplaceService("a/new", "a/newer")
		advance(2 * time.Second)
		assert.Equal(c, "path-0: new -> newer", w.latest().Results[0].Reason)
		assert.Equal(c, []string{stamp, newEvent, stamp, newEvent}, c.Writes())

		advance(time.Hour)
		assert.Empty(c, c.Requests("list", "get", "post", "patch", "dry-run"))
		assert.Equal(c, counts{report.Current: 1}, outcomes(w.latest()))

		c.Delete("ingresses", "a/web0")
		advance(0)
		assert.Empty(c, w.stop().Results)
	})
}

func TestHomeOutlastsALongGapWithNoWrite(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		first := c.watch(0)
		advance(time.Minute)
		c.Delete("services", "a/v0")
		advance(2 * time.Second)
		assert.Equal(c, []string{newEvent}, c.Writes())
		advance(20 * time.Minute)
		assert.Empty(c, c.Writes())
		assert.Equal(c, counts{report.Unresolved: 1}, outcomes(first.stop()))

		c.watch(0)
		c.Service("a/preview", "app=web,preview=7")
		advance(2 * time.Second)
		assert.Equal(c, "preview", c.Backend("a/web0"))
		c.Service("a/v1", "app=web")
		advance(2 * time.Second)
		assert.Equal(c, "v1", c.Backend("a/web0"))
	})
}

func TestLastingProblemIsAnnouncedEachHalfHour(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Ingress("a/web0", "old", "app=web")
		c.Ingress("b/web0", "placeholder", "app=web", "on-no-match", "wait")
		c.watch(0)
		advance(70 * time.Minute)
		assert.Equal(c, []string{newEvent, sameEvent, sameEvent}, c.Writes())
	})
}

func TestFallBackToAnOldServiceIsNoSlowRepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.Service("a/v1", "app=web")
		advance(time.Hour)
		w := c.watch(0)
		c.Delete("services", "a/v0")
		advance(2 * time.Second)
		assert.Equal(c, 20*time.Millisecond, latency(w.latest()))
	})
}

func TestWatchRetriesWithoutLooping(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.UsePolicy(false)
		w := c.watch(0)
		advance(59 * time.Second)
		assert.Equal(c, counts{report.NotMutated: 1}, outcomes(w.latest()))
		assert.Equal(c, []string{stamp, newEvent}, c.Writes(), "the retries are dry runs")

		c.UsePolicy(true)
		c.InjectOn(stamp, fail(denial("freeze")))
		advance(3 * time.Minute)
		assert.Equal(c, counts{report.Refused: 1}, outcomes(w.latest()))
		c.Heal()
		advance(3 * time.Minute)
		assert.Equal(c, "new", c.Backend("a/web0"))
	})
}

func TestFeedThatCannotBeListedIsReportedAndRetried(t *testing.T) {
	for broken, err := range map[string]error{
		"list services a": errForbidden, "list ingresses a": errInternal, "watch services a": errForbidden,
		"list httproutes": apierrors.NewNotFound(schema.GroupResource{}, ""),
	} {
		t.Run(broken, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Current("a", 1)
				c.HTTPRoute("a/web0", "v0", "app=web")
				c.Current("quiet", 1)
				c.options.Namespaces = []string{"a", "quiet"}
				c.options.GatewayRoutes = []route.Kind{route.HTTPRoute}
				c.InjectOn(broken, fail(err))
				w := c.watch(0)
				c.ReplaceService("a/v0", "a/v1")
				c.requireQuietRepair(time.Second)
				advance(time.Minute)
				assert.Error(c, w.latest().Err)
				assert.Equal(c, !strings.Contains(broken, "httproutes"), w.latest().Partial)

				c.Heal()
				advance(time.Minute)
				assert.Equal(c, counts{report.Repaired: 3}, outcomes(w.latest()))
				assert.NoError(c, w.stop().Err)
			})
		})
	}
}

func TestWatchThatCanFollowNothingEndsAfterItsPass(t *testing.T) {
	for broken, want := range map[string]counts{"watch": {report.Repaired: 1}, "list": {}} {
		inCluster(t, func(c *cluster) {
			c.Stale("a", 1)
			c.InjectOn(broken, fail(errForbidden))
			got := <-c.watch(0).ended
			assert.ErrorContains(c, got.Err, "forbidden")
			assert.Equal(c, want, outcomes(got))
		})
	}
}

func TestExpiredWatchListsAgain(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 2)
		w := c.watch(0)
		c.FailWatches(http.StatusGone)
		c.ReplaceService("a/v0", "a/v1")
		c.Delete("ingresses", "a/web1")
		advance(10 * time.Second)
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(w.stop()))
	})
}

func TestEndOfAWatchDefersWhatItHasSeen(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.Service("a/spare", "app=web,spare=true")
		w := c.watch(0)
		c.Delete("services", "a/v0")
		advance(0)
		got := w.stop()
		assert.Equal(c, counts{report.Deferred: 1}, outcomes(got))
		assert.Equal(c, 1, dangling(got))
		assert.Zero(c, got.Errors())
	})
}

func TestWatchFinishesItsPassHoweverShortItIs(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 50)
		c.InjectOn("patch ingresses", takes(time.Second))
		assert.Equal(c, counts{report.Repaired: 50}, outcomes(<-c.watch(time.Second).ended))

		c.ReplaceService("a/new", "a/newer")
		c.options.Timeout = 3500 * time.Millisecond
		assert.ErrorContains(c, (<-c.watch(time.Second).ended).Err, "ran out of time")
	})
}

func TestRescueToAServiceThatGetsReadyLaterIsReportedAsARepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		w := c.watch(0)
		c.Delete("services", "a/v0")
		c.BareService("a/v1", "app=web")
		advance(2 * time.Second)
		assert.Equal(c, counts{report.Unready: 1}, outcomes(w.latest()))
		c.Endpoints("a/v1", 1)
		advance(2 * time.Second)
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(w.latest()))
		assert.Equal(c, "path-0: v0 -> v1", w.latest().Results[0].Reason)
	})
}
