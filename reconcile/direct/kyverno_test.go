package direct_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func (c *cluster) kyverno() *direct.Kyverno {
	return direct.NewKyverno(c.Context(), c.client, &c.scope)
}

func TestKyvernoIsDownOnlyOnceATrialShowsIt(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		kyverno := c.kyverno()
		assert.False(t, kyverno.Check(c.Context(), target))
		c.Inject(reconciletest.Fail(errUnreachable))
		assert.False(t, kyverno.IsDown(target))
		require.NoError(t, kyverno.DownSince(time.Time{}))

		assert.True(t, kyverno.Check(c.Context(), target))
		assert.True(t, kyverno.IsDown(c.stale("b")))
		assert.ErrorContains(t, kyverno.DownSince(time.Time{}), "no endpoints available")
	})
}

func TestKyvernoIsNeverDownWithoutDirectWrites(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		c.UsePolicy(false)
		c.scope.DirectWrites = false
		kyverno := c.kyverno()
		kyverno.Witness(&snapshot.Route{Route: *target})
		assert.False(t, kyverno.Check(c.Context(), target))
		assert.False(t, kyverno.IsDown(target))
		assert.NoError(t, kyverno.DownSince(time.Time{}))
		assert.Empty(t, c.Requests(""))
	})
}

func TestKyvernoIsUpIfItAnswersForAWitness(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		kyverno := c.kyverno()
		kyverno.Witness(&snapshot.Route{Route: *c.stale("b")})
		c.InjectOn("dry-run ingresses a/", reconciletest.Fail(errUnreachable))
		assert.False(t, kyverno.Check(c.Context(), target))

		c.Inject(reconciletest.Fail(errUnreachable))
		assert.True(t, kyverno.Check(c.Context(), target))
	})
}

func TestKyvernoIsUpIfItAnswersForAnotherKindInTheNamespace(t *testing.T) {
	inCluster(t, func(c *cluster) {
		kyverno := c.kyverno()
		kyverno.Witness(&snapshot.Route{Route: *c.stale("a")})
		c.HTTPRoute("a/web", "old", "app=web")
		target := new(keys.FromObject(c.Get("httproutes", "a/web")))
		kyverno.Witness(&snapshot.Route{Route: *target})
		c.InjectOn("dry-run httproutes", reconciletest.Fail(errUnreachable))
		assert.False(t, kyverno.Check(c.Context(), target))
	})
}

func TestWitnessCannotHideAnOutageByFailing(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		kyverno := c.kyverno()
		kyverno.Witness(&snapshot.Route{Route: *c.stale("b")})
		c.UsePolicy(false)
		c.InjectOn("dry-run ingresses b/", reconciletest.Fail(reconciletest.Denial("no")))
		assert.True(t, kyverno.Check(c.Context(), target))
	})
}

func TestChecksOfANamespaceShareOneTrialWithAFewWitnesses(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		kyverno := c.kyverno()
		for i := range 20 {
			kyverno.Witness(&snapshot.Route{Route: *c.stale(fmt.Sprint("n", i))})
		}
		c.Inject(reconciletest.Takes(time.Second))
		var checks sync.WaitGroup
		for range 10 {
			checks.Go(func() { assert.False(t, kyverno.Check(c.Context(), target)) })
		}
		checks.Wait()
		assert.Len(t, c.Requests("dry-run"), 4)
	})
}

func TestSkippedNamespaceIsNeverWrittenDirectly(t *testing.T) {
	for _, namespace := range []string{"kube-system", "excluded"} {
		t.Run(namespace, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.scope.Excluded = []string{"excluded"}
				skipped := c.stale(namespace)
				c.UsePolicy(false)
				kyverno := c.kyverno()
				assert.False(t, kyverno.Check(c.Context(), skipped))
				assert.Empty(t, c.Requests(""))

				assert.True(t, kyverno.Check(c.Context(), c.stale("a")))
				assert.False(t, kyverno.IsDown(skipped))
			})
		})
	}
}

func TestKyvernoIsTriedEveryThreeSecondsUntilItIsBack(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		kyverno := c.kyverno()
		c.UsePolicy(false)
		began := time.Now()
		require.True(t, kyverno.Check(c.Context(), target))
		require.True(t, kyverno.Check(c.Context(), target))
		assert.Len(t, c.Requests("dry-run"), 1)
		reconciletest.Advance(9 * time.Second)
		assert.Len(t, c.Requests("dry-run"), 3)

		c.UsePolicy(true)
		reconciletest.Advance(time.Minute)
		assert.Len(t, c.Requests("dry-run"), 1)
		assert.False(t, kyverno.IsDown(target))
		assert.Error(t, kyverno.DownSince(began))
		assert.NoError(t, kyverno.DownSince(began.Add(10*time.Second)))
	})
}
