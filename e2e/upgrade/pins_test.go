//go:build e2e && ship

package upgrade

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// apply applies a route with two paths on the server, as a GitOps tool would for each revision.
func (s site) apply(name, revision string) {
	s.T.Helper()
	ingress := stack.Ingress(name, "app=web")
	ingress.Labels = map[string]string{"revision": revision}
	paths := &ingress.Spec.Rules[0].HTTP.Paths
	*paths = append(*paths, stack.Path("/api", "placeholder"))
	text, err := yaml.Marshal(ingress)
	require.NoError(s.T, err)
	suite.Kubectl(s.T, "apply", "--server-side", "--field-manager=git", "-n", s.Name, "-f", suite.WriteFile(s.T, "route.yaml", string(text)))
}

func TestShipPinsAndPausesOfTheLastReleaseHoldUntilTheCommandsLiftThem(t *testing.T) {
	s := newSite(t, lastRelease, route.CEL)
	names := []string{"whole", "slot", "undone", "repinned", "paused"}
	requireBackends := func(want map[string][]string) {
		t.Helper()
		got := map[string][]string{}
		for _, name := range names {
			got[name] = conformance.Backends(s.Get(name))
		}
		require.Equal(t, want, got)
	}
	s.AddService("web-1", "app=web")
	s.AddService("spare", "app=spare")
	for _, name := range names {
		s.apply(name, "1")
	}
	s.oldCommand("pin", "whole")
	s.oldCommand("pin", "slot", "--slot=path-1", "--to=spare")
	s.oldCommand("pin", "repinned", "--to=spare")
	s.oldCommand("pause", "paused", "--for=1h")
	s.addNewer("web-2", "app=web")
	s.run(s.old)
	s.oldCommand("undo", "undone")
	held := map[string][]string{
		"whole":    {"web-1", "web-1"},
		"slot":     {"web-2", "spare"},
		"undone":   {"web-1", "web-1"},
		"repinned": {"spare", "spare"},
		"paused":   {"web-1", "web-1"},
	}
	requireBackends(held)

	t.Log("they hold through a run and an apply")
	s.upgradePolicies()
	s.run(suite.Reconciler())
	for _, name := range names {
		s.apply(name, "2")
	}
	outcomes := map[string]string{"whole": "pinned", "slot": "pinned", "undone": "pinned", "repinned": "pinned", "paused": "held"}
	assert.Equal(t, outcomes, s.run(suite.Reconciler()).Outcomes())
	requireBackends(held)

	t.Log("a new pin comes before an old one")
	suite.AsAdmin(t, 0, "pin", "-n", s.Name, "repinned", "--to=web-1")
	held["repinned"] = []string{"web-1", "web-1"}
	requireBackends(held)

	t.Log("the commands lift them")
	suite.AsAdmin(t, 0, "unpin", "-n", s.Name, "slot", "--slot=path-1")
	for _, name := range []string{"whole", "undone", "repinned"} {
		suite.AsAdmin(t, 0, "unpin", "-n", s.Name, name)
	}
	suite.AsAdmin(t, 0, "resume", "-n", s.Name, "paused")
	s.run(suite.Reconciler())
	for _, name := range names {
		assert.Equal(t, []string{"web-2", "web-2"}, conformance.Backends(s.Get(name)), name)
	}
	assert.Equal(t, len(names), s.run(suite.Reconciler()).Summary["current"])
}
