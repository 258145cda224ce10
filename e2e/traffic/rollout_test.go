//go:build e2e && ship

package traffic

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
)

// rollout replaces an app's old Service by the next.
type rollout struct {
	app, strategy, old, next string
	// clusterIP has Traefik send to that, from where kube-proxy goes on using a draining endpoint.
	clusterIP bool
}

// testRollouts is a part of TestShipTraffic. Its routes have strategies, and its watch makes no probes.
func testRollouts(t *testing.T, ns suite.Namespace) {
	w := suite.Watch(t, suite.Reconciler(), "--bridges", "--httproutes")
	defer w.Stop()
	// begin has a route serve from the old Service, and adds the next, which has no ready endpoint.
	begin := func(t *testing.T, r rollout) (l *suite.Load, stopOld func()) {
		ns := suite.Namespace{T: t, Name: ns.Name}
		add := func(name string) {
			service := stack.Service(name, "app="+r.app)
			service.Annotations = map[string]string{"traefik.ingress.kubernetes.io/service.nativelb": fmt.Sprint(r.clusterIP)}
			ns.PutUnready(service)
		}
		add(r.old)
		stopOld = serve(ns, t, r.old)
		ns.Create(suite.Annotate(stack.Ingress(r.app, "app="+r.app), "strategy", r.strategy))
		suite.AwaitAnswer(t, r.app, r.old)
		l = suite.StartLoad(t, r.app)
		// Creation times are in whole seconds.
		l.Phase(2)
		add(r.next)
		declarePod(ns, t, r.next, false, false)
		l.Phase(6)
		return l, stopOld
	}
	roll := func(t *testing.T, r rollout) *suite.Load {
		ns := suite.Namespace{T: t, Name: ns.Name}
		l, stopOld := begin(t, r)
		serve(ns, t, r.next)
		l.Phase(4)
		declarePod(ns, t, r.old, false, true)
		l.Phase(4)
		stopOld()
		declarePod(ns, t, r.old, false, false)
		l.Phase(3)
		ns.DeleteService(r.old)
		l.Phase(1)
		return l
	}
	losesNothing := func(r rollout) func(*testing.T) {
		return func(t *testing.T) { roll(t, r).RequireOnly(r.old, r.next) }
	}
	// The scenarios mostly wait, so they all run at once, whatever -parallel is.
	var scenarios sync.WaitGroup
	defer scenarios.Wait()
	for name, scenario := range map[string]func(*testing.T){
		"newest":                         losesNothing(rollout{"newest", "newest", "newest-1", "newest-2", false}),
		"first, to a lower name":         losesNothing(rollout{"lower", "first", "lower-2", "lower-1", false}),
		"first, through the cluster IP":  losesNothing(rollout{"first", "first", "first-1", "first-2", true}),
		"sticky, through the cluster IP": losesNothing(rollout{"sticky", "sticky", "sticky-1", "sticky-2", true}),
		"sticky, straight to the endpoints, fails requests only until the rescue": func(t *testing.T) {
			roll(t, rollout{"direct", "sticky", "direct-1", "direct-2", false}).RequireFailuresOnlyBetween("direct-1", "direct-2")
		},
		"the new Service never becomes ready": func(t *testing.T) {
			l, _ := begin(t, rollout{"never", "newest", "never-1", "never-2", false})
			suite.Namespace{T: t, Name: ns.Name}.DeleteService("never-2")
			l.Phase(1)
			l.RequireOnly("never-1")
		},
		"traffic returns if the new Service fails": func(t *testing.T) {
			ns := suite.Namespace{T: t, Name: ns.Name}
			begin(t, rollout{"back", "newest", "back-1", "back-2", false})
			stop := serve(ns, t, "back-2")
			suite.AwaitAnswer(t, "back", "back-2")
			stop()
			declarePod(ns, t, "back-2", false, false)
			suite.AwaitAnswer(t, "back", "back-1")
		},
		"round-robin and weighted drop a dead target": func(t *testing.T) { testDeadTarget(t, suite.Namespace{T: t, Name: ns.Name}) },
	} {
		scenarios.Go(func() { t.Run(name, scenario) })
	}
}

func testDeadTarget(t *testing.T, ns suite.Namespace) {
	ns.AddService("pool-a", "app=pool,track=stable")
	// A weighted list drops a Service only while another of its entry is ready.
	ns.AddService("pool-b", "app=pool,track=stable")
	serve(ns, t, "pool-a")
	stop := serve(ns, t, "pool-b")
	ns.Create(suite.RoundRobin("pool"))
	route := suite.Annotate(stack.HTTPRoute("split", "app=pool"), "strategy", "weighted", "weights", "track=stable:50, track=canary:50")
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "traefik"}}
	ns.CreateRoute(route)
	suite.AwaitAnswer(t, "pool", "pool-b")
	suite.AwaitAnswer(t, "split", "pool-b")
	stop()
	declarePod(ns, t, "pool-b", false, false)
	for _, host := range []string{"pool", "split"} {
		l := suite.StartLoad(t, host)
		suite.Eventually(t, "only the live target", func() bool { return slices.Equal(slices.Collect(maps.Keys(l.Phase(1))), []string{"pool-a"}) })
	}
	assert.Equal(t, ns.Addresses("pool-a"), ns.Endpoints("pool"))
	assert.NotContains(t, ns.Refs("split"), "pool-b")
}
