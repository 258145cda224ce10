package direct_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/direct"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	id    = "a/web0"
	write = "patch ingresses " + id
)

func owners(managers ...string) (entries []metav1.ManagedFieldsEntry) {
	for _, manager := range managers {
		entries = append(entries, metav1.ManagedFieldsEntry{Manager: manager})
	}
	return entries
}

// own stores a new version of the route, which has these field managers, and returns it.
func (c *cluster) own(managers ...string) route.Object {
	stored := c.Get("ingresses", id)
	stored.SetManagedFields(owners(managers...))
	c.Put("ingresses", id, stored)
	return c.Get("ingresses", id)
}

// onSecondWrite applies a fault to that request alone.
func (c *cluster) onSecondWrite(fault reconciletest.Fault) {
	writes := 0
	c.InjectOn("patch", func(r reconciletest.Request) error {
		assert.Equal(c, route.DirectManager, r.URL.Query().Get("fieldManager"))
		if writes++; writes == 2 {
			return fault(r)
		}
		return nil
	})
}

func TestSecondWriteRestoresTheOwners(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		stored := c.own("git", route.DirectManager)
		c.onSecondWrite(func(reconciletest.Request) error {
			c.Tamper("ingresses", id, func(o reconciletest.Object) { o.SetManagedFields(owners(route.DirectManager)) })
			return nil
		})
		written, err := stamp(stored).Write(c.Context(), c.client, stored)
		require.NoError(t, err)
		assert.Equal(t, []string{write, write}, c.Writes())
		assert.Equal(t, "new", c.Backend(id))
		assert.Equal(t, owners("git"), c.Get("ingresses", id).GetManagedFields())
		assert.Equal(t, c.Get("ingresses", id).GetResourceVersion(), written.GetResourceVersion())
	})
}

func TestWriteLeavesARouteThatHasChangedSinceItWasRead(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		stored := c.own("git")
		c.own("git", "kubectl")
		_, err := stamp(stored).Write(c.Context(), c.client, stored)
		assert.True(t, kube.Conflict(err), err)
		assert.Equal(t, "old", c.Backend(id))
	})
}

func TestRefusedRequestIsNotSent(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		_, err := request("", map[string]*string{keys.Key("match-labels"): new("app=none")}).Write(c.Context(), c.client, c.own("git"))
		assert.True(t, kube.Refused(err), err)
		assert.Empty(t, c.Writes())
	})
}

func TestConflictOfTheSecondWriteRemovesOnlyOurManager(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		stored := c.own("git")
		c.onSecondWrite(func(reconciletest.Request) error {
			c.own("kubectl", route.DirectManager)
			return nil
		})
		_, err := stamp(stored).Write(c.Context(), c.client, stored)
		require.NoError(t, err)
		assert.Equal(t, owners("kubectl"), c.Get("ingresses", id).GetManagedFields())
	})
}

func TestRepairStandsIfTheSecondWriteFails(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		stored := c.own("git")
		c.onSecondWrite(reconciletest.Fail(reconciletest.ErrInternal))
		written, err := stamp(stored).Write(c.Context(), c.client, stored)
		require.NoError(t, err)
		assert.Equal(t, []string{"new"}, conformance.Backends(written))
	})
}

func TestDryRunShowsWhatWouldBeStored(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.stale("a")
		c.connect(true)
		stored := c.own("git")
		written, err := stamp(stored).Write(c.Context(), c.client, stored)
		require.NoError(t, err)
		assert.Equal(t, []string{"new"}, conformance.Backends(written))
		assert.Empty(t, c.Writes())
	})
}

func TestDisownWritesOnlyARouteThatHasOurManager(t *testing.T) {
	inCluster(t, func(c *cluster) {
		target := c.stale("a")
		c.own(route.DirectManager)
		require.NoError(t, direct.Disown(c.Context(), c.client, target))
		assert.Equal(t, []string{write}, c.Writes())
		assert.Equal(t, owners(""), c.Get("ingresses", id).GetManagedFields(), "an empty list would change nothing")

		require.NoError(t, direct.Disown(c.Context(), c.client, target))
		c.Delete("ingresses", id)
		require.NoError(t, direct.Disown(c.Context(), c.client, target))
		assert.Empty(t, c.Writes())
	})
}
