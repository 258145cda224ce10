package inspect_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestPinHoldsUntilUnpinned(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.BareService("a/spare", "app=other")
		_, err := c.inspector().Pin(c.Context(), c.inspect("web0"), "", "typo")
		require.ErrorContains(c, err, "Service typo does not exist")

		changes, err := c.inspector().Pin(c.Context(), c.inspect("web0"), "", "spare")
		require.NoError(c, err)
		assert.Equal(c, []inspect.PinChange{{Slot: "path-0", From: "v0", To: "spare", Pin: "spare", Warning: "Service spare has no ready endpoint"}}, changes)
		c.Endpoints("a/spare", 1)
		c.ReplaceService("a/v0", "a/v1")
		reconciler, err := reconcile.New(c.Config(), reconcile.Options{Scope: c.scope})
		require.NoError(c, err)
		results := reconciler.Pass(c.Context()).Results
		require.Len(c, results, 1)
		assert.Equal(c, report.Pinned, results[0].Outcome)

		_, err = c.inspector().Unpin(c.Context(), c.inspect("web0"), "path-9")
		require.ErrorContains(c, err, "is not one of its slots")
		changes, err = c.inspector().Unpin(c.Context(), c.inspect("web0"), "")
		require.NoError(c, err)
		assert.Equal(c, []inspect.PinChange{{Slot: "path-0", From: "spare", To: "v1"}}, changes)

		c.UsePolicy(false)
		_, err = c.inspector().Pin(c.Context(), c.inspect("web0"), "", "spare")
		assert.ErrorContains(c, err, "nothing was pinned")
	})
}
