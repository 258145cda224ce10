//go:build e2e && ship

package e2e

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// load sends 50 requests a second to a host, and keeps the answers.
type load struct {
	t       *testing.T
	mutex   sync.Mutex
	answers []string
}

func startLoad(t *testing.T, host string) *load {
	l, pace := &load{t: t}, rate.NewLimiter(rate.Every(20*time.Millisecond), 1)
	var sender sync.WaitGroup
	t.Cleanup(sender.Wait)
	sender.Go(func() {
		for pace.Wait(t.Context()) == nil {
			answer := ask(context.WithoutCancel(t.Context()), host)
			l.mutex.Lock()
			l.answers = append(l.answers, answer)
			l.mutex.Unlock()
		}
	})
	return l
}

func (l *load) seen() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.answers)
}

// phase lasts for a number of requests, and returns who answered them.
func (l *load) phase(requests int) map[string]int {
	before, counts := len(l.seen()), map[string]int{}
	eventually(l.t, "the requests of a phase", func() bool { return len(l.seen()) >= before+requests })
	for _, answer := range l.seen()[before:] {
		counts[answer]++
	}
	return counts
}

func (l *load) requireOnly(answers ...string) {
	l.t.Helper()
	require.Equal(l.t, answers, slices.Compact(slices.Sorted(slices.Values(l.seen()))), "no request may fail")
	l.t.Logf("%d requests, none failed", len(l.seen()))
}

// testRollouts is a part of TestShipTraffic. At 50 requests a second, a phase of 300 takes 6 s.
func testRollouts(t *testing.T, ns namespace) {
	w := watch(t, reconciler, "--bridges", "--httproutes")
	defer w.stop()
	// begin has a route serve from APP-1, and adds APP-2, which is newer and has no ready endpoint.
	begin := func(t *testing.T, app, strategy string) (l *load, stopOld func()) {
		ns := namespace{t, ns.name}
		ns.addService(app+"-1", "app="+app)
		stopOld = ns.serve(t, app+"-1")
		ns.create(annotate(stack.Ingress(app, "app="+app), "strategy", strategy, "match-endpoints", "ready"))
		awaitAnswer(t, app, app+"-1")
		l = startLoad(t, app)
		// Creation times are in whole seconds.
		l.phase(60)
		ns.addService(app+"-2", "app="+app)
		ns.declarePod(t, app+"-2", false, false)
		l.phase(300)
		return l, stopOld
	}
	rollout := func(strategy string) func(*testing.T) {
		return func(t *testing.T) {
			ns, old, next := namespace{t, ns.name}, strategy+"-1", strategy+"-2"
			l, stopOld := begin(t, strategy, strategy)
			ns.serve(t, next)
			l.phase(200)
			ns.declarePod(t, old, false, true)
			l.phase(200)
			stopOld()
			ns.declarePod(t, old, false, false)
			l.phase(150)
			ns.deleteService(old)
			l.phase(50)
			l.requireOnly(old, next)
		}
	}
	// The scenarios mostly wait, so they all run at once, whatever -parallel is.
	var scenarios sync.WaitGroup
	defer scenarios.Wait()
	for name, scenario := range map[string]func(*testing.T){
		"newest": rollout("newest"), "first": rollout("first"), "sticky": rollout("sticky"),
		"the new Service never becomes ready": func(t *testing.T) {
			l, _ := begin(t, "never", "newest")
			namespace{t, ns.name}.deleteService("never-2")
			l.phase(50)
			l.requireOnly("never-1")
		},
		"traffic returns if the new Service fails": func(t *testing.T) {
			ns := namespace{t, ns.name}
			begin(t, "back", "newest")
			stop := ns.serve(t, "back-2")
			awaitAnswer(t, "back", "back-2")
			stop()
			ns.declarePod(t, "back-2", false, false)
			awaitAnswer(t, "back", "back-1")
		},
		"round-robin and weighted drop a dead target": func(t *testing.T) { testDeadTarget(t, namespace{t, ns.name}) },
	} {
		scenarios.Go(func() { t.Run(name, scenario) })
	}
}

func testDeadTarget(t *testing.T, ns namespace) {
	ns.addService("pool-a", "app=pool,track=stable")
	ns.addService("pool-b", "app=pool,track=canary")
	ns.serve(t, "pool-a")
	stop := ns.serve(t, "pool-b")
	ns.create(annotate(roundRobin("pool"), "match-endpoints", "ready"))
	route := annotate(stack.HTTPRoute("split", "app=pool"), "strategy", "weighted", "weights", "track=stable:50, track=canary:50", "match-endpoints", "ready")
	route.Spec.ParentRefs = []gatewayv1.ParentReference{{Name: "traefik"}}
	ns.createRoute(route)
	awaitAnswer(t, "pool", "pool-b")
	awaitAnswer(t, "split", "pool-b")
	stop()
	ns.declarePod(t, "pool-b", false, false)
	for _, host := range []string{"pool", "split"} {
		l := startLoad(t, host)
		eventually(t, "only the live target", func() bool { return slices.Equal(slices.Collect(maps.Keys(l.phase(50))), []string{"pool-a"}) })
	}
	assert.Equal(t, ns.addresses("pool-a"), ns.endpoints("pool"))
	assert.NotContains(t, ns.refs("split"), "pool-b")
}
