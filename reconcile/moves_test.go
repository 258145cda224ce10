package reconcile_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// rollout stores a/web0 on the Service v0, and a minute later its successor v1.
func (c *cluster) rollout() {
	c.Current("a", 1)
	advance(time.Minute)
	c.Service("a/v1", "app=web")
}

// moves returns the history of a/web0, oldest first.
func (c *cluster) moves() (moves []string) {
	route := c.options.FromObject(c.Get("ingresses", "a/web0"))
	for _, move := range slices.Backward(record.Moves(route.Record.History)) {
		for _, change := range move.Changes {
			moves = append(moves, fmt.Sprint(change.Why, " ", change))
		}
	}
	return moves
}

// apply writes annotations of a/web0 through admission, as a tenant would.
func (c *cluster) apply(annotations string) {
	c.Helper()
	url := c.Config().Host + "/apis/networking.k8s.io/v1/namespaces/a/ingresses/web0"
	body := strings.NewReader(`{"metadata": {"annotations": {` + annotations + `}}}`)
	patch, err := http.NewRequestWithContext(c.Context(), http.MethodPatch, url, body)
	require.NoError(c, err)
	reply, err := c.RoundTrip(patch)
	require.NoError(c, err)
	defer reply.Body.Close()
	require.Equal(c, http.StatusOK, reply.StatusCode)
}

func TestWatchMakesAHeldMoveWhenItsHoldEndsThoughNothingChanges(t *testing.T) {
	for reason, tc := range map[string]struct {
		hold  func(*cluster)
		lasts time.Duration
	}{
		"it has 1 ready endpoints against 10, and may get more until 2000-01-01T00:01:31Z": {
			func(c *cluster) { c.Endpoints("a/v0", 10) }, 31 * time.Second,
		},
		`the route is paused until 2000-01-01T01:01:00Z ("sale")`: {
			func(c *cluster) { c.Annotate("a/web0", "reconcile-pause", "2000-01-01T01:01:00Z sale") }, time.Hour,
		},
	} {
		inCluster(t, func(c *cluster) {
			c.rollout()
			tc.hold(c)
			w := c.watch(0)
			advance(tc.lasts - time.Millisecond)
			held := w.latest().Results[0]
			assert.Equal(c, report.Held, held.Outcome)
			assert.Equal(c, "path-0: the move from v0 to v1 is held: "+reason, held.Reason)
			assert.Equal(c, [2]bool{true, strings.Contains(reason, "paused")}, [2]bool{held.Held, held.Paused})
			assert.Empty(c, c.Writes())

			advance(2 * time.Second)
			moved := w.latest().Results[0]
			assert.Equal(c, "path-0: v0 -> v1", moved.Reason)
			assert.False(c, moved.Held || moved.Paused)
			assert.Equal(c, []string{stamp, newEvent}, c.Writes())
		})
	}
}

func TestPauseHoldsNoRescueAndEndsByItself(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.Annotate("a/web0", "reconcile-pause", "2000-01-01T00:01:00Z")
		w := c.watch(0)
		assert.Equal(c, "new", c.Backend("a/web0"))
		assert.True(c, w.latest().Results[0].Paused)
		advance(62 * time.Second)
		assert.False(c, w.latest().Results[0].Paused)
	})
}

func TestServiceThatFlapsIsHeldOffForLongerEachTime(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.rollout()
		c.watch(0)
		for _, penalty := range []time.Duration{30 * time.Second, time.Minute, 2 * time.Minute} {
			require.Equal(c, "v1", c.Backend("a/web0"))
			c.Endpoints("a/v1", 0)
			advance(time.Second)
			c.Endpoints("a/v1", 1)
			advance(penalty - 2*time.Second)
			assert.Equal(c, "v0", c.Backend("a/web0"))
			advance(3 * time.Second)
		}
	})
}

func TestOverlappingPassesMakeEachMoveAndItsEventOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		setUp  func(*cluster)
		moves  []string
		events map[string]int
	}{
		"a rescue":       {func(c *cluster) { c.Stale("a", 1) }, []string{"gone path-0: old -> new"}, map[string]int{"BackendUpdated": 1}},
		"a planned move": {(*cluster).rollout, []string{"successor path-0: v0 -> v1"}, map[string]int{"BackendUpdated": 1}},
		"a move by admission": {
			func(c *cluster) {
				c.Stale("a", 1)
				c.apply(`"note": "x"`)
			},
			[]string{"apply path-0: old -> new"}, map[string]int{"BackendReselected": 1},
		},
	} {
		inCluster(t, func(c *cluster) {
			tc.setUp(c)
			c.InjectOn("p", takes(10*time.Millisecond))
			versions := len(c.History("ingresses"))
			var running sync.WaitGroup
			for range 2 {
				running.Go(func() { assert.Zero(c, c.pass().Errors(), name) })
			}
			running.Wait()
			assert.Equal(c, tc.moves, c.moves(), name)
			assert.Equal(c, tc.events, c.Events(), name)
			assert.Len(c, c.History("events"), 1, name)
			assert.Len(c, c.History("ingresses"), versions+1, name)
		})
	}
}

func TestEachMoveThatAdmissionMakesGetsOneEvent(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		c.Service("a/spare", "app=other")
		for _, step := range []struct {
			annotations string
			outcome     report.Outcome
		}{
			{`"note": "x"`, report.Current},
			{`"myorg.io/backend-match-pin": "spare"`, report.Pinned},
			{`"myorg.io/backend-match-pin": null`, report.Current},
		} {
			advance(time.Second)
			c.apply(step.annotations)
			c.Writes()
			assert.Equal(c, counts{step.outcome: 1}, outcomes(c.pass()))
			assert.Equal(c, []string{stamp, newEvent}, c.Writes())
			c.pass()
			assert.Empty(c, c.Writes())
		}
		var events []string
		for _, object := range c.History("events") {
			event := object.(*corev1.Event)
			events = append(events, event.Reason+" "+event.Message)
		}
		assert.Equal(c, []string{
			"BackendReselected path-0: old -> new", "BackendPinned path-0: new -> spare", "BackendUnpinned path-0: spare -> new",
		}, events)
	})
}

func TestDryRunShowsAPlannedMoveAndStoresNothing(t *testing.T) {
	for mode, requests := range map[config.DryRun][]string{config.DryRunClient: nil, config.DryRunServer: {"dry-run ingresses a/web0"}} {
		inCluster(t, func(c *cluster) {
			c.rollout()
			c.needsRecord("b", 1)
			c.options.DryRun = mode
			got := c.pass()
			assert.Equal(c, counts{report.Stale: 1, report.Current: 1}, outcomes(got))
			assert.Equal(c, "path-0: v0 -> v1", got.Results[0].Reason)
			assert.Equal(c, requests, c.Requests("patch", "post", "dry-run"))
		})
	}
}

func TestNoStoredTimestampKeepsARouteFromItsPlannedMove(t *testing.T) {
	for stored, want := range map[string]struct {
		writes []string
		stamp  string
	}{
		"2000-01-01T00:01:00.000Z":     {[]string{stamp, newEvent}, "2000-01-01T00:01:00.001Z"},
		"2000-01-01T00:01:00Z":         {[]string{stamp, newEvent}, "2000-01-01T00:01:01.000Z"},
		"2000-01-01T00:03:00.000Z":     {[]string{stamp, newEvent}, "2000-01-01T00:03:00.001Z"},
		"2000-01-01T09:01:00+09:00":    {[]string{stamp, stamp, newEvent}, "2000-01-01T00:01:00.001Z"},
		"2999-01-01T00:00:00.000Z":     {[]string{stamp, stamp, newEvent}, "2000-01-01T00:01:00.001Z"},
		"Sat Jan  1 00:00:00 UTC 2000": {[]string{stamp, stamp, newEvent}, "2000-01-01T00:01:00.001Z"},
	} {
		inCluster(t, func(c *cluster) {
			c.rollout()
			c.Annotate("a/web0", "reconcile-timestamp", stored)
			c.options.DryRun = config.DryRunServer
			assert.Equal(c, counts{report.Stale: 1}, outcomes(c.pass()), stored)
			c.options.DryRun = config.DryRunNone
			assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()), stored)
			assert.Equal(c, want.writes, c.Writes(), stored)
			assert.Equal(c, want.stamp, c.Annotation("a/web0", "reconcile-timestamp"), stored)
			assert.Equal(c, []string{"successor path-0: v0 -> v1"}, c.moves(), stored)
		})
	}
}

func TestCacheThatLagsTakesNoRouteOffAServiceThatWorks(t *testing.T) {
	for name, lagging := range map[string]string{"it lacks the Service": "watch services", "it lacks its endpoints": "watch endpointslices"} {
		inCluster(t, func(c *cluster) {
			c.Current("a", 1)
			// The watch that is open now ends in a second, and the next never starts.
			c.LimitWatches(time.Second)
			c.watch(0)
			c.LimitWatches(0)
			c.InjectOn(lagging, hang)
			advance(3 * time.Second)
			c.Requests()
			c.Service("a/v1", "app=web")
			c.Ingress("a/web0", "v1", "app=web", "strategy", "newest")
			advance(time.Second)
			assert.Equal(c, []string{"get services a/v1"}, c.Requests("get services", "patch"), name)
			assert.Equal(c, "v1", c.Backend("a/web0"), name)
		})
	}
}

func TestBridgeMovesAsASlotDoesAndIsRecorded(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.options.Bridges = true
		c.Consent("b", "a")
		c.Service("b/v0", "app=web")
		c.Endpoints("b/v0", 2)
		c.Ingress("a/web0", bridgeName, "app=web", "namespace", "b")
		w := c.watch(0)
		advance(time.Minute)
		for _, step := range []struct {
			change func()
			held   bool
			target string
		}{
			{func() { c.Service("b/v1", "app=web") }, true, "b/v0"},
			{func() { c.Endpoints("b/v1", 2) }, false, "b/v1"},
			{func() { c.Endpoints("b/v1", 0) }, false, "b/v0"},
			{func() { c.Endpoints("b/v1", 2) }, true, "b/v0"},
		} {
			step.change()
			advance(2 * time.Second)
			c.requireTargets(step.target)
			assert.Equal(c, step.held, w.latest().Results[0].Held, step.target)
		}
		assert.Equal(c, []string{"successor path-0: v0 -> v1", "unready path-0: v1 -> v0"}, c.moves())
		assert.Equal(c, map[string]int{"BackendUpdated": 3}, c.Events())
	})
}
