//go:build e2e && ship

package upgrade

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var keys = stack.Policies(route.CEL).Config

// site is a namespace in which a release stores routes, for this one to take over.
type site struct {
	suite.Namespace
	flavor route.Flavor
	old    stack.Reconciler
}

// newSite puts the release's policies in force.
func newSite(t *testing.T, commit string, flavor route.Flavor) site {
	return site{Namespace: suite.NewNamespace(t), flavor: flavor, old: useRelease(t, commit, stack.Policies(flavor))}
}

// onRelease runs a test for each flavour.
func onRelease(t *testing.T, commit string, test func(*testing.T, site)) {
	for _, flavor := range suite.Flavors() {
		t.Run(commit+"/"+string(flavor), func(t *testing.T) { test(t, newSite(t, commit, flavor)) })
	}
}

func (s site) upgradePolicies() { suite.UsePolicies(s.T, stack.Policies(s.flavor)) }

func (s site) run(binary stack.Reconciler) *suite.Execution {
	s.T.Helper()
	return suite.Start(s.T, binary.Command(s.T.Context(), "-o", "json", "-n", s.Name)).Wait(0)
}

// oldCommand runs a subcommand of the release as an administrator.
func (s site) oldCommand(args ...string) {
	s.T.Helper()
	suite.Output(s.T, s.old.ByHand(s.T.Context(), append(args, "-n", s.Name, "--kubeconfig", suite.Cluster().Kubeconfig)...))
}

// addApp creates a route of that name, on the Service NAME-1.
func (s site) addApp(name string) {
	s.T.Helper()
	s.AddService(name+"-1", "app="+name)
	s.Create(stack.Ingress(name, "app="+name))
}

// addNewer adds a Service that is newer than all routes and Services.
func (s site) addNewer(name, labels string) {
	s.T.Helper()
	require.NoError(s.T, suite.Cluster().NextSecond(s.T.Context()))
	s.AddService(name, labels)
}

func (s site) record(name string) route.Record { return keys.FromObject(s.Get(name)).Record }

// line returns the state of a route that has one group.
func (s site) line(name string) record.Line {
	s.T.Helper()
	state := record.ParseState(s.record(name).State)
	require.Len(s.T, state, 1, name)
	return state[0]
}

// assertAtHome takes the Service that each route is to name, and to have as its home.
func (s site) assertAtHome(services map[string]string) {
	s.T.Helper()
	for name, service := range services {
		assert.Equal(s.T, service, s.Backend(name))
		if homes := record.ParseHomes(s.record(name).Home); assert.Len(s.T, homes, 1, name) {
			assert.Equal(s.T, service, homes[0].Service)
		}
	}
}

// addHold writes what a Job does whose probe of the Service is refused.
func (s site) addHold(name, service string) {
	s.T.Helper()
	stamp := record.Timestamp(time.Now())
	state := s.record(name).State + " hold=" + service + "/" + record.FormatTime(time.Now().Add(5*time.Minute))
	annotations, err := json.Marshal(map[string]string{keys.TimestampKey(): stamp, keys.ProposalKey(): stamp, keys.StateKey(): state})
	require.NoError(s.T, err)
	s.Patch(name, `{"metadata": {"annotations": `+string(annotations)+`}}`)
}

func TestShipAHealthyRouteIsWrittenOnceAndTakesItsServiceAsHome(t *testing.T) {
	for _, commit := range releases {
		onRelease(t, commit, func(t *testing.T, s site) {
			labels, matchLabels := tenantLabels()
			s.AddService("shop-1", labels)
			s.Create(stack.Ingress("shop", matchLabels))
			s.addApp("web")
			s.addApp("blog")
			s.AddService("blog-preview", "app=blog,preview=true")
			s.run(s.old)

			s.upgradePolicies()
			first := s.run(suite.Reconciler())
			assert.Equal(t, 3, first.Summary["current"])
			assert.Equal(t, 3, first.Stamps())
			s.assertAtHome(map[string]string{"shop": "shop-1", "web": "web-1", "blog": "blog-1"})
			assert.Equal(t, "prod", s.line("shop").Cluster)
			for _, name := range []string{"shop", "web", "blog"} {
				assert.EqualValues(t, 1, s.Get(name).Generation, name)
			}
			assert.Zero(t, s.run(suite.Reconciler()).Stamps())

			s.ReplaceService("blog-1", "blog-2", "app=blog")
			s.run(suite.Reconciler())
			s.assertAtHome(map[string]string{"blog": "blog-2"})
		})
	}
}

func TestShipAPinOutlastsTheUpgrade(t *testing.T) {
	for _, commit := range []string{secondRelease, lastRelease} {
		// The classic policies have no pins.
		t.Run(commit, func(t *testing.T) {
			s := newSite(t, commit, route.CEL)
			s.addApp("web")
			s.AddService("web-preview", "app=web,preview=true")
			s.AddService("spare", "app=spare")
			s.oldCommand("pin", "web", "--to", "spare")
			s.run(s.old)

			s.upgradePolicies()
			first := s.run(suite.Reconciler())
			assert.Equal(t, map[string]string{"web": "pinned"}, first.Outcomes())
			assert.LessOrEqual(t, first.Stamps(), 1)
			assert.Zero(t, s.run(suite.Reconciler()).Stamps())
			assert.Equal(t, "spare", s.Backend("web"))

			suite.AsAdmin(t, 0, "unpin", "-n", s.Name, "web")
			s.run(suite.Reconciler())
			s.assertAtHome(map[string]string{"web": "web-1"})
		})
	}
}

func TestShipTheUpgradeKeepsAllOfTheRecordButTheWaysBack(t *testing.T) {
	onRelease(t, lastRelease, func(t *testing.T, s site) {
		labels, matchLabels := tenantLabels()
		s.AddService("shop-1", labels)
		s.Create(stack.Ingress("shop", matchLabels))
		for _, name := range []string{"rescued", "held", "paused"} {
			s.addApp(name)
		}
		s.AddService("rescued-spare", "app=rescued,spare=true")
		s.oldCommand("pause", "paused", "--for=1h")
		s.run(s.old)
		s.SetEndpoints("rescued-1", "n")
		s.DeleteService("shop-1")
		s.AddService("shop-elsewhere", strings.Replace(labels, "cluster-name=prod", "cluster-name=staging", 1))
		s.run(s.old)
		s.addHold("held", "held-2")
		s.addNewer("held-2", "app=held")
		s.AddService("paused-2", "app=paused")
		rescued := s.line("rescued")
		require.Equal(t, "rescued-1", rescued.WayBack)
		require.NotEmpty(t, rescued.Failures)
		history := s.record("rescued").History
		require.Contains(t, history, "rescued-1 -> rescued-spare")
		holds := s.line("held").Holds
		require.NotEmpty(t, holds)

		s.upgradePolicies()
		listed := suite.Subcommand(t, 0, "--dry-run", "-n", s.Name, "--log-level=error")
		assert.Regexp(t, `rescued +Ingress +current +.*it had a way back to rescued-1`, listed)
		assert.Equal(t, 1, strings.Count(listed, "way back"), listed)

		first := s.run(suite.Reconciler())
		assert.Equal(t, map[string]string{"shop": "unresolved", "rescued": "current", "held": "held", "paused": "held"}, first.Outcomes())
		assert.Equal(t, 3, first.Stamps(), "shop has no Service to take as its home")
		assert.Equal(t, "prod", s.line("shop").Cluster)
		assert.Equal(t, history, s.record("rescued").History)
		assert.Equal(t, rescued.Failures, s.line("rescued").Failures)
		assert.Equal(t, holds, s.line("held").Holds)

		s.SetEndpoints("rescued-1", "r")
		second := s.run(suite.Reconciler())
		assert.Zero(t, second.Stamps())
		assert.Equal(t, first.Outcomes(), second.Outcomes(), "no move back is due")
		s.assertAtHome(map[string]string{"rescued": "rescued-spare", "held": "held-1", "paused": "paused-1"})

		suite.AsAdmin(t, 0, "resume", "-n", s.Name, "paused")
		s.run(suite.Reconciler())
		s.assertAtHome(map[string]string{"paused": "paused-2"})
	})
}

// requireWritesToStop has the two binaries take turns. The old one may put the state into its own words once.
func (s site) requireWritesToStop() {
	s.T.Helper()
	s.run(s.old)
	for range 2 {
		require.Zero(s.T, s.run(suite.Reconciler()).Stamps(), "the new Job")
		require.Zero(s.T, s.run(s.old).Stamps(), "the old Job")
	}
}

func TestShipOldAndNewJobsThatOverlapStopWriting(t *testing.T) {
	for _, commit := range releases {
		onRelease(t, commit, func(t *testing.T, s site) {
			labels, matchLabels := tenantLabels()
			s.AddService("shop-1", labels)
			s.Create(stack.Ingress("shop", matchLabels))
			s.addApp("web")
			s.addApp("blog")
			s.AddService("blog-preview", "app=blog,preview=true")
			s.run(s.old)

			s.upgradePolicies()
			require.Equal(t, 3, s.run(suite.Reconciler()).Stamps())
			s.requireWritesToStop()
			s.assertAtHome(map[string]string{"shop": "shop-1", "web": "web-1", "blog": "blog-1"})

			for _, round := range []struct {
				rescuer  stack.Reconciler
				from, to string
			}{{s.old, "1", "2"}, {suite.Reconciler(), "2", "3"}} {
				s.ReplaceService("shop-"+round.from, "shop-"+round.to, labels)
				s.ReplaceService("web-"+round.from, "web-"+round.to, "app=web")
				require.Equal(t, 2, s.run(round.rescuer).Summary["repaired"])

				// The classic policies leave a choice among several to a proposal, and the first two releases send none.
				if s.flavor == route.Classic && commit != lastRelease {
					round.rescuer = suite.Reconciler()
				}
				s.ReplaceService("blog-"+round.from, "blog-"+round.to, "app=blog")
				require.Equal(t, 1, s.run(round.rescuer).Summary["repaired"])
				assert.LessOrEqual(t, s.run(suite.Reconciler()).Stamps(), 3, "home passes to the Service in use")
				s.requireWritesToStop()
				s.assertAtHome(map[string]string{"shop": "shop-" + round.to, "web": "web-" + round.to, "blog": "blog-" + round.to})
			}
		})
	}
}
