package inspect_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func (c *cluster) pin(service string) error {
	_, err := c.inspector().Pin(c.Context(), c.inspect("web0"), "", service)
	return err
}

func withSpare(t *testing.T, test func(*cluster)) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.Service("a/spare", "app=other")
		test(c)
	})
}

func TestAPinIsRecordedWithItsEventBeforeAnyRun(t *testing.T) {
	withSpare(t, func(c *cluster) {
		require.NoError(c, c.pin("spare"))
		assert.Equal(c, []string{"patch ingresses a/web0", "patch ingresses a/web0", "post events a"}, c.Writes())
		reconciletest.Advance(time.Second)
		_, obstacles, err := c.inspector().Undo(c.Context(), c.inspect("web0"))
		require.NoError(c, err)
		assert.Empty(c, obstacles)
		assert.Regexp(c, `^\S+Z pin path-0: spare -> v0\n\S+Z pin path-0: v0 -> spare$`, c.Annotation("a/web0", "reconcile-history"))
	})
}

func TestAUserWhoMayNotSendEventsLeavesTheRecordToARun(t *testing.T) {
	withSpare(t, func(c *cluster) {
		c.InjectOn("dry-run events", reconciletest.Fail(reconciletest.ErrForbidden))
		require.NoError(c, c.pin("spare"))
		assert.Equal(c, "- pin path-0: v0 -> spare", c.Annotation("a/web0", "reconcile-history"))
		change := record.Change{Slots: []string{"path-0"}, From: "v0", To: "spare", Why: record.ByPin}
		assert.Equal(c, []record.Move{{Changes: []record.Change{change}}}, c.inspect("web0").Moves)
	})
}

func TestAPinThatNoPolicyCarriesOutLeavesNothing(t *testing.T) {
	withSpare(t, func(c *cluster) {
		c.UsePolicy(false)
		for _, service := range []string{"", "spare"} {
			require.ErrorContains(c, c.pin(service), "nothing was pinned")
		}
		assert.Empty(c, c.Writes())

		c.UsePolicy(true)
		c.InjectOn("patch", func(reconciletest.Request) error {
			c.UsePolicy(false)
			return nil
		})
		require.ErrorContains(c, c.pin("spare"), "nothing was pinned")
		assert.NotContains(c, c.Get("ingresses", "a/web0").GetAnnotations(), c.scope.PinsKey())
	})
}

func TestAPauseEndsByItself(t *testing.T) {
	withSpare(t, func(c *cluster) {
		pause := record.NewPause(time.Now().Add(time.Minute), "test")
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("web0"), pause))
		assert.Equal(c, pause, c.inspect("web0").Pause)
		reconciletest.Advance(time.Minute)
		assert.Nil(c, c.inspect("web0").Pause)
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("web0"), nil))
		assert.Empty(c, c.Annotation("a/web0", "reconcile-pause"))
	})
}

func TestWaitOutlastsAnOutageAndEndsAtItsTimeout(t *testing.T) {
	withSpare(t, func(c *cluster) {
		wait := func() (string, error) {
			_, unmet, err := c.inspector().Wait(c.Context(), c.inspect("web0"), inspect.Goal{From: "v0"}, time.Minute)
			return unmet, err
		}
		began := time.Now()
		unmet, err := wait()
		require.NoError(c, err)
		assert.True(c, strings.HasPrefix(unmet, "path-0: it is on v0"), unmet)
		assert.Equal(c, time.Minute, time.Since(began))

		time.AfterFunc(time.Second/2, func() { c.Inject(reconciletest.Fail(reconciletest.ErrInternal)) })
		time.AfterFunc(40*time.Second, func() {
			c.Heal()
			assert.NoError(c, c.pin("spare"))
		})
		unmet, err = wait()
		require.NoError(c, err)
		assert.Empty(c, unmet)
	})
}

func TestNoPinIsWrittenDirectlyInANamespaceThatKyvernoSkips(t *testing.T) {
	withSpare(t, func(c *cluster) {
		c.scope.DirectWrites = true
		c.Current("covered", 1)
		c.Inject(func(r reconciletest.Request) error {
			if r.Namespace == "a" {
				// The fake policy lets this manager pass untouched.
				query := r.URL.Query()
				query.Set("fieldManager", route.DirectManager)
				r.URL.RawQuery = query.Encode()
			}
			return nil
		})
		require.ErrorContains(c, c.pin("spare"), "nothing was pinned")
		assert.Empty(c, c.Writes())
	})
}
