package repair

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/deadline"
	"github.com/myorg/ingress-reconciler/reconcile/internal/queue"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestFailedStampSaysWhetherToTryAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		fault   reconciletest.Fault
		outcome report.Outcome
		ending  queue.Ending
	}{
		"a server error":  {fail(reconciletest.ErrInternal), report.Failed, queue.Ending{Retry: queue.Soon}},
		"throttled":       {fail(apierrors.NewTooManyRequests("", 7)), report.Failed, queue.Ending{Retry: queue.Soon, RetryAfter: 7 * time.Second}},
		"no answer":       {reconciletest.Hang, report.Failed, queue.Ending{Retry: queue.AfterTimeout}},
		"no permission":   {fail(reconciletest.ErrForbidden), report.Failed, queue.Ending{Retry: queue.Later}},
		"denied":          {fail(reconciletest.Denial("freeze")), report.Refused, queue.Ending{Retry: queue.Later}},
		"Kyverno is slow": {fail(reconciletest.KyvernoError("deadline exceeded")), report.Failed, queue.Ending{Retry: queue.AfterTimeout, Outage: queue.Partial}},
		"Kyverno is down": {fail(reconciletest.KyvernoError("dial tcp")), report.Failed, queue.Ending{Retry: queue.Soon, Outage: queue.Total}},
	} {
		inCluster(t, func(c *cluster) {
			c.Stale("a", 1)
			c.InjectOn(stamp, tc.fault)
			got := c.repair()
			assert.Equal(c, tc.ending.Outage == queue.Total, got.Cause != nil, name)
			got.Cause = nil
			assert.Equal(c, tc.ending, got, name)
			assert.Equal(c, tc.outcome, c.result.Outcome, name)
			assert.Equal(c, []string{getOld, stamp}, c.Requests(""), name)
		})
	}
}

func TestProblemIsConfirmedByAFreshRead(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Ingress("a/web0", "old", "app=web")
		assert.Equal(c, queue.Ending{}, c.repair())
		assert.Equal(c, report.Unresolved, c.result.Outcome)
		assert.Equal(c, []string{listServices, listSlices}, c.Requests(""))

		task, need := c.newTask()
		assert.Equal(c, queue.Need{Lane: queue.Check, Yields: true}, need)
		c.Service("a/new", "app=web")
		assert.Equal(c, queue.Ending{Next: &queue.Need{Lane: queue.Repair, Stamps: true, Load: 1}}, task.Turn(c.Context(), false))
		assert.Empty(c, c.Writes(), "the stamp waits for a turn that the cap counts")
	})
}

func TestFailedReadIsNotRetriedAsAWrite(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Ingress("a/web0", "old", "app=web")
		task, _ := c.newTask()
		c.Inject(fail(reconciletest.ErrInternal))
		assert.Equal(c, queue.Ending{Retry: queue.Later}, c.finish(task, false))
		assert.Equal(c, report.Failed, c.result.Outcome)
	})
}

func TestTaskThatGetsNoTurnSaysWhy(t *testing.T) {
	stop := func(cause error) func(queue.Task) {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(cause)
		return func(task queue.Task) { task.Stopped(ctx) }
	}
	for _, tc := range []struct {
		call    func(queue.Task)
		outcome report.Outcome
		reason  string
		attempt Attempt
	}{
		{queue.Task.Capped, report.Deferred, "--max-patches was reached", Attempt{}},
		{func(task queue.Task) { task.Blocked(errors.New("no\nKyverno")) }, report.Failed, "no Kyverno", Attempt{Untried: true}},
		{stop(errors.New("signal")), report.Deferred, "the run stopped: signal", Attempt{}},
		{stop(deadline.ErrOutOfTime), report.Deferred, "the run stopped: the pass ran out of time", Attempt{OutOfTime: true}},
	} {
		inCluster(t, func(c *cluster) {
			c.Stale("a", 1)
			task, _ := c.newTask()
			tc.call(task)
			assert.Equal(c, tc.outcome, c.result.Outcome)
			assert.Equal(c, tc.reason, c.result.Reason)
			assert.Equal(c, tc.attempt, c.attempt)
			assert.Equal(c, 1, c.result.Dangling)
			assert.Empty(c, c.Requests(""))
		})
	}
}

func TestEndOfTheRunHidesNoStampThatTimedOut(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Stale("a", 1)
		task, _ := c.newTask()
		c.InjectOn(stamp, reconciletest.Hang)
		ctx, cancel := context.WithCancel(c.Context())
		task.Turn(ctx, false)
		cancel()
		task.Stopped(ctx)
		assert.Equal(c, report.Failed, c.result.Outcome)
		assert.Equal(c, "stamp: the request timed out after 30s", c.result.Reason)
	})
}

func TestRecordIsWrittenAsUpkeepAndNeverChangesTheOutcome(t *testing.T) {
	for name, tc := range map[string]struct {
		err    error
		ending queue.Ending
	}{
		"written":         {nil, queue.Ending{}},
		"denied":          {reconciletest.Denial("freeze"), queue.Ending{Retry: queue.Later}},
		"Kyverno is slow": {reconciletest.KyvernoError("deadline exceeded"), queue.Ending{Retry: queue.Later, Outage: queue.Partial}},
	} {
		inCluster(t, func(c *cluster) {
			c.Current("a", 1)
			c.Service("a/v0", "app=web,cluster.x-k8s.io/cluster-name=blue")
			c.InjectOn(stamp, fail(tc.err))
			task, _ := c.newTask()
			assert.Equal(c, queue.Upkeep, task.Turn(c.Context(), false).Next.Lane, name)
			task.Blocked(errors.New("no Kyverno"))
			assert.Equal(c, report.Current, c.result.Outcome, name)

			assert.Equal(c, tc.ending, c.finish(task, false), name)
			assert.Equal(c, report.Current, c.result.Outcome, name)
			assert.Equal(c, tc.err != nil, c.attempt.RecordErr != nil, name)
		})
	}
}
