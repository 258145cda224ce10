package source

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestServiceIsUnchangedOnlyIfItAndItsEndpointsAre(t *testing.T) {
	for name, tc := range map[string]struct {
		service          string
		then             func(*cluster)
		unchanged, fails bool
	}{
		"nothing happens":          {service: "v0", then: func(*cluster) {}, unchanged: true},
		"it is still missing":      {service: "gone", then: func(*cluster) {}, unchanged: true},
		"another one changes":      {service: "v0", then: func(c *cluster) { c.Service("a/other", "app=web") }, unchanged: true},
		"a pod replaces another":   {service: "v0", then: func(c *cluster) { c.Endpoints("a/v0", 1) }, unchanged: true},
		"it appears":               {service: "new", then: func(c *cluster) { c.Service("a/new", "app=web") }},
		"it is deleted":            {service: "v0", then: func(c *cluster) { c.Delete("services", "a/v0") }},
		"it gets other labels":     {service: "v0", then: func(c *cluster) { c.Service("a/v0", "app=other") }},
		"it loses its endpoints":   {service: "v0", then: func(c *cluster) { c.Endpoints("a/v0", 0) }},
		"it loses its slice":       {service: "v0", then: func(c *cluster) { c.Delete("endpointslices", "a/v0") }},
		"it gets its first slice":  {service: "bare", then: func(c *cluster) { c.Endpoints("a/bare", 1) }},
		"it may only be listed":    {service: "v0", then: func(c *cluster) { c.InjectOn("get", forbidden) }},
		"it cannot be read":        {service: "v0", then: func(c *cluster) { c.InjectOn("get", reconciletest.Fail(reconciletest.ErrInternal)) }, fails: true},
		"its slices are forbidden": {service: "v0", then: func(c *cluster) { c.InjectOn("list", forbidden) }, fails: true},
	} {
		inCluster(t, func(c *cluster) {
			c.Current("a", 1)
			c.BareService("a/bare", "app=web")
			cached := c.snapshotOfA(c.list())
			tc.then(c)
			unchanged, err := c.refresher().Unchanged(c.Context(), cached.Catalog, "a", tc.service)
			assert.Equal(c, tc.unchanged, unchanged, name)
			assert.Equal(c, tc.fails, IsReadError(err), name)
		})
	}
}
