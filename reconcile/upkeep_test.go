package reconcile_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// needsRecord stores routes that are current, and have yet to record their home and tenant cluster.
func (c *cluster) needsRecord(namespace string, count int) {
	c.Service(namespace+"/v0", "app=web,cluster.x-k8s.io/cluster-name=blue")
	for i := range count {
		id := fmt.Sprint(namespace, "/web", i)
		c.Ingress(id, "v0", "app=web")
		c.DropRecord(id)
	}
}

func TestRouteIsStampedOnceToRecordItsClusterWhateverTheCap(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsRecord("a", 2)
		c.options.MaxPatches = 1
		assert.Equal(c, counts{report.Current: 2}, outcomes(c.pass()))
		assert.ElementsMatch(c, []string{stamp, "patch ingresses a/web1"}, c.Writes())
		assert.Contains(c, c.Annotation("a/web0", "reconcile-state"), "blue")
		c.pass()
		assert.Empty(c, c.Writes())
	})
}

func TestRecordThatCannotBeWrittenLeavesTheOutcomeAsItIs(t *testing.T) {
	for name, tc := range map[string]struct {
		request string
		fault   reconciletest.Fault
	}{
		"denied":                {stamp, fail(denial("freeze"))},
		"a server error":        {stamp, fail(errInternal)},
		"Kyverno is down":       {stamp, fail(kyvernoError("dial tcp"))},
		"the pass ends":         {stamp, hang},
		"its read fails":        {"list services a", fail(errForbidden)},
		"the pass ends earlier": {"list services a", hang},
	} {
		inCluster(t, func(c *cluster) {
			var log bytes.Buffer
			c.options.Log = slog.New(slog.NewTextHandler(&log, nil))
			c.options.Timeout = time.Second
			c.options.Concurrency = 1
			c.needsRecord("a", 3)
			c.InjectOn(tc.request, tc.fault)
			got := c.pass()
			assert.Equal(c, counts{report.Current: 3}, outcomes(got), name)
			assert.NoError(c, got.Err, name)
			assert.Empty(c, c.Events(), name)
			assert.Contains(c, log.String(), "Could not write the record", name)
		})
	}
}

func TestWatchWritesARecordOnceItCan(t *testing.T) {
	for _, err := range []error{denial("freeze"), kyvernoError("dial tcp")} {
		inCluster(t, func(c *cluster) {
			c.needsRecord("a", 2)
			c.InjectOn("patch", fail(err))
			w := c.watch(0)
			advance(time.Minute)
			assert.Equal(c, counts{report.Current: 2}, outcomes(w.latest()))
			c.Heal()
			advance(3 * time.Minute)
			assert.Contains(c, c.Annotation("a/web0", "reconcile-state"), "blue")
		})
	}
}

func TestUpkeepNeverDelaysARescue(t *testing.T) {
	for name, fault := range map[string]reconciletest.Fault{"its stamps hang": hang, "its stamps succeed": fail(nil)} {
		inCluster(t, func(c *cluster) {
			c.needsRecord("a", 210)
			c.Current("b", 10)
			c.InjectOn("patch ingresses a", fault)
			c.watch(0)
			c.ReplaceService("b/v0", "b/v1")
			advance(20 * time.Millisecond)
			assert.Len(c, c.Requests("patch ingresses b"), 10, name)
		})
	}
}

func TestRescueTakesThePlaceOfItsRoutesUpkeep(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsRecord("a", 40)
		c.watch(0)
		c.ReplaceService("a/v0", "a/v1")
		advance(20 * time.Millisecond)
		// A turn that has just ended has its namespace planned once more.
		advance(20 * time.Millisecond)
		for i := range 40 {
			assert.Equal(c, "v1", c.Backend(fmt.Sprint("a/web", i)))
		}
	})
}

func TestRepairThatUpkeepFindsCountsTowardTheCap(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.needsRecord("a", 1)
		c.Stale("b", 1)
		c.options.MaxPatches = 1
		c.InjectOn(stamp, func(request) error {
			c.Heal()
			<-time.After(time.Second)
			c.Ingress("a/web0", "gone", "app=web")
			return nil
		})
		assert.Equal(c, counts{report.Repaired: 1, report.Deferred: 1}, outcomes(c.pass()))
	})
}

func TestRecordThatCannotBeWrittenHidesNoRepair(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		// Admission turns the proposal down, and makes a choice of its own that the next stamp would record.
		c.InjectOn(stamp, func(request) error {
			c.InjectOn(stamp, fail(denial("freeze")))
			c.ReplaceService("a/new", "a/newer")
			return nil
		})
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
		assert.Equal(c, []string{stamp, stamp, newEvent}, c.Writes())
	})
}
