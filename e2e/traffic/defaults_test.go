//go:build e2e && ship

package traffic

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// replacement is one app's move from an old Service to the next, on a route that has only a selector.
type replacement struct {
	ns  suite.Namespace
	app string
	// toLowerName is whether the next Service's name sorts before the old one's.
	toLowerName bool
	network     network
	// viaClusterIP has Traefik send to that, from where kube-proxy goes on using a draining endpoint.
	viaClusterIP bool
}

func (r replacement) names() (old, next string) {
	if r.toLowerName {
		return r.app + "-2", r.app + "-1"
	}
	return r.app + "-1", r.app + "-2"
}

func (r replacement) backend(name, labels string) *backend {
	service := stack.Service(name, labels)
	if r.viaClusterIP {
		service.Annotations = map[string]string{"traefik.ingress.kubernetes.io/service.nativelb": "true"}
	}
	return newBackend(r.ns, service, r.network)
}

// begin has the route serve a load from the old Service, and then creates the next.
func (r replacement) begin(matchLabels, labels, nextLabels string) (l *suite.Load, old, next *backend) {
	oldName, nextName := r.names()
	old = r.backend(oldName, labels)
	old.listen()
	old.declare(ready)
	r.ns.Create(stack.Ingress(r.app, matchLabels))
	suite.AwaitAnswer(r.ns.T, r.app, oldName)
	l = suite.StartLoad(r.ns.T, r.app)
	// Creation times are in whole seconds.
	l.Phase(2)
	return l, old, r.backend(nextName, nextLabels)
}

// end removes the old Service once the load has reached the next, and requires that the route moved once.
func (r replacement) end(l *suite.Load, old, next *backend, why record.Why) {
	t := r.ns.T
	suite.Eventually(t, "an answer from "+next.name, func() bool { return slices.Contains(l.Seen(), next.name) })
	old.stop()
	r.ns.DeleteService(old.name)
	l.Phase(3)

	stored := r.ns.Get(r.app)
	assert.EqualValues(t, 2, stored.Generation, "the backend must change once")
	moves := record.Moves(stack.Policies(route.CEL).FromObject(stored).Record.History)
	require.Len(t, moves, 1)
	assert.Equal(t, []record.Change{{Slots: []string{"path-0"}, From: old.name, To: next.name, Why: why}}, moves[0].Changes)
	suite.Eventually(t, "the Event of the move", func() bool { return r.events() > 0 })
	assert.Equal(t, 1, r.events())
}

// events counts the times that a move of the route was announced.
func (r replacement) events() (count int) {
	for _, event := range r.ns.Events("BackendUpdated") {
		if event.InvolvedObject.Name == r.app {
			count += int(event.Count)
		}
	}
	return count
}

func withTruthfulSlices(r replacement) {
	labels := "app=" + r.app
	l, old, next := r.begin(labels, labels, labels)
	next.declare(starting)
	l.Phase(6)
	next.listen()
	next.declare(ready)
	r.end(l, old, next, record.ToSuccessor)
	l.RequireOnly(old.name, next.name)
}

func withKubeVirtsSlices(r replacement) {
	labels := tenantLabels(r.app)
	l, old, next := r.begin(labels, labels, labels)
	next.declare(ready)
	l.Phase(6)
	next.listen()
	r.end(l, old, next, record.ToSuccessor)
	l.RequireOnly(old.name, next.name)
}

// toAnotherBuild is no planned move, as a label changes. It gives the old pod 4 s between its turning unready and its end.
func toAnotherBuild(r replacement) {
	app := "app=" + r.app
	l, old, next := r.begin(app, app+",build=1", app+",build=2")
	next.listen()
	next.declare(ready)
	l.Phase(3)
	l.RequireOnly(old.name)
	old.declare(draining)
	l.Phase(4)
	old.stop()
	r.end(l, old, next, record.NotReady)
	if r.viaClusterIP {
		l.RequireOnly(old.name, next.name)
		return
	}
	l.RequireFailuresOnlyBetween(old.name, next.name)
}

// Traefik has its defaults, and so applies a change up to 2 s late. The install is the chart's default.
func TestShipOneAnnotationLosesNoRequestInARollout(t *testing.T) {
	suite.CleanSlate(t)
	pod := suite.PodOf(t, suite.InstallChart(t, stack.Root()))
	require.NoError(t, suite.Cluster().AwaitPolicies(t.Context(), stack.Policies(route.CEL)))
	suite.StartTraefik(t)
	once, twice := suite.NewNamespace(t), suite.NewNamespace(t)
	// A second Job overlaps the first in one namespace. Both watch until the test ends, however slow the machine is.
	for _, scope := range []string{once.Name + "," + twice.Name, twice.Name} {
		address, _ := stack.FreeAddress()
		cmd := suite.CommandOf(t, pod)
		cmd.Args = append(cmd.Args, "--namespace="+scope, "--watch-for=0", "--watch", "--listen-address", address)
		job := suite.Watching{Execution: suite.Start(t, cmd), URL: "http://" + address}
		job.AwaitReady(true)
		defer job.Stop()
	}

	// The scenarios mostly wait, so they all run at once, whatever -parallel is.
	var scenarios sync.WaitGroup
	defer scenarios.Wait()
	for i, c := range []struct {
		name string
		roll func(replacement)
		replacement
	}{
		{"truthful slices, to a higher name", withTruthfulSlices, replacement{ns: once}},
		{"truthful slices, to a lower name", withTruthfulSlices, replacement{ns: once, toLowerName: true}},
		{"KubeVirt's slices, to a higher name", withKubeVirtsSlices, replacement{ns: once}},
		{"KubeVirt's slices, to a lower name", withKubeVirtsSlices, replacement{ns: once, toLowerName: true}},
		{"another build, through the cluster IP", toAnotherBuild, replacement{ns: once, toLowerName: true, viaClusterIP: true}},
		{"another build, straight to the pod, fails requests only until the rescue", toAnotherBuild, replacement{ns: once, toLowerName: true}},
		{"a sidecar accepts every probe", withTruthfulSlices, replacement{ns: once, toLowerName: true, network: sidecar}},
		{"every probe is rejected", withTruthfulSlices, replacement{ns: once, toLowerName: true, network: rejecting}},
		{"every probe is dropped", withTruthfulSlices, replacement{ns: once, toLowerName: true, network: dropping}},
		{"two Jobs, truthful slices", withTruthfulSlices, replacement{ns: twice}},
		{"two Jobs, KubeVirt's slices", withKubeVirtsSlices, replacement{ns: twice, toLowerName: true}},
		{"two Jobs, another build", toAnotherBuild, replacement{ns: twice, viaClusterIP: true}},
	} {
		scenarios.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				c.ns.T = t
				c.app = fmt.Sprint("app", i)
				c.roll(c.replacement)
			})
		})
	}
}
