package repair

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestRescueFirstConfirmsTheServiceThatItLeaves(t *testing.T) {
	for name, tc := range map[string]struct {
		// before is what the plan sees of the Service old, and then what becomes of it.
		before, then func(*cluster)
		outcome      report.Outcome
		requests     []string
	}{
		"it has been made": {
			func(*cluster) {}, func(c *cluster) { c.Service("a/old", "app=web") },
			report.Current, []string{getOld, listServices, listSlices},
		},
		"it has got its labels": {
			func(c *cluster) { c.Service("a/old", "app=other") }, func(c *cluster) { c.Service("a/old", "app=web") },
			report.Current, []string{getOld, listServices, listSlices},
		},
		"it has got ready": {
			func(c *cluster) { c.BareService("a/old", "app=web") }, func(c *cluster) { c.Endpoints("a/old", 1) },
			report.Current, []string{getOld, listSlices, listServices, listSlices},
		},
		"it is still unready": {
			func(c *cluster) { c.BareService("a/old", "app=web") }, func(*cluster) {},
			report.Repaired, []string{getOld, listSlices, stamp},
		},
		"it may only be listed": {
			func(*cluster) {}, func(c *cluster) { c.InjectOn("get", fail(reconciletest.ErrForbidden)) },
			report.Repaired, []string{getOld, listServices, listSlices, stamp},
		},
		"it cannot be read": {
			func(*cluster) {}, func(c *cluster) { c.Inject(fail(reconciletest.ErrForbidden)) },
			report.Failed, []string{getOld, listServices},
		},
	} {
		inCluster(t, func(c *cluster) {
			c.Service("a/new", "app=web")
			c.Ingress("a/web0", "old", "app=web", "strategy", "sticky")
			tc.before(c)
			task, _ := c.newTask()
			tc.then(c)
			c.finish(task, false)
			assert.Equal(c, tc.outcome, c.result.Outcome, name)
			assert.Equal(c, tc.requests, c.Requests(""), name)
		})
	}
}

func TestRescueFromManyServicesReadsTheNamespaceInstead(t *testing.T) {
	inCluster(t, func(c *cluster) {
		route := conformance.Route{Set: map[string]string{"match-labels": "app=web"}}
		for i := range maxConfirmed + 1 {
			route.Paths = append(route.Paths, conformance.Path{Path: fmt.Sprint("/", i), To: fmt.Sprint("old", i)})
		}
		c.Route("ingresses", "a/web0", route)
		c.Service("a/new", "app=web")
		c.repair()
		assert.Equal(c, []string{listServices, listSlices, stamp}, c.Requests(""))
	})
}

func TestRescueToAServiceWhoseEndpointsTheCacheLacksIsNotUnready(t *testing.T) {
	for want, then := range map[report.Outcome]func(*cluster){
		report.Repaired: func(c *cluster) { c.Endpoints("a/new", 1) },
		report.Unready:  func(c *cluster) { c.InjectOn(listServices, fail(reconciletest.ErrForbidden)) },
	} {
		inCluster(t, func(c *cluster) {
			c.BareService("a/new", "app=web")
			c.Ingress("a/web0", "old", "app=web")
			task, _ := c.newTask()
			then(c)
			c.finish(task, false)
			assert.Equal(c, want, c.result.Outcome)
			assert.Equal(c, []string{"path-0: old -> new"}, c.result.Repair.Changes)
		})
	}
}
