//go:build e2e

package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// applyFromGit writes the route as its author has it.
func applyFromGit(ns suite.Namespace, route stack.Object, flags ...string) {
	text, err := yaml.Marshal(route)
	require.NoError(ns.T, err)
	suite.Kubectl(ns.T, append([]string{"apply", "-n", ns.Name, "-f", suite.WriteFile(ns.T, "route.yaml", string(text))}, flags...)...)
}

// causesOf returns the route's moves as "WHY FROM TO", the latest first.
func causesOf(ns suite.Namespace, route string) (moves []string) {
	output := suite.Start(ns.T, suite.Admin().ByHand(ns.T.Context(), "history", "-n", ns.Name, route, "-o", "json")).Wait(0).Stdout.String()
	for _, move := range suite.ParseJSON[struct{ Moves []record.Move }](ns.T, output).Moves {
		assert.NotZero(ns.T, move.Time)
		moves = append(moves, fmt.Sprint(move.Changes[0].Why, " ", move.Changes[0].From, " ", move.Changes[0].To))
	}
	return moves
}

func eventCounts(ns suite.Namespace) (counts []int) {
	for _, reason := range []string{"BackendUpdated", "BackendPinned", "BackendUnpinned", "BackendReselected"} {
		counts = append(counts, len(ns.Events(reason)))
	}
	return counts
}

func TestEveryMoveIsInTheRecordAndHasItsEvent(t *testing.T) {
	suite.WithHTTPRoutes(t)
	for name, route := range map[string]stack.Object{
		"ingress":   stack.Ingress("web", "app=web"),
		"httproute": suite.Annotate(stack.HTTPRoute("web", "app=web"), "strategy", "round-robin"),
	} {
		t.Run(name, func(t *testing.T) {
			ns := suite.NewNamespace(t)
			ns.AddService("web-1", "app=web")
			ns.AddService("spare", "app=spare")
			applyFromGit(ns, route)
			ns.ReplaceService("web-1", "web-2", "app=web")
			suite.Run(t, 0, "--httproutes")
			// No run comes between these, as under a schedule.
			ns.ReplaceService("web-2", "web-3", "app=web")
			applyFromGit(ns, route)
			suite.AsAdmin(t, 0, "pin", "-n", ns.Name, name+"/web", "--to=spare")
			suite.AsAdmin(t, 0, "unpin", "-n", ns.Name, name+"/web")
			assert.Empty(t, suite.Run(t, 0, "--httproutes").Writes(), "the commands have left nothing to record")

			first := map[string]string{"ingress": "gone", "httproute": "list"}[name]
			assert.Equal(t, []string{"unpin spare web-3", "pin web-3 spare", "apply web-2 web-3", first + " web-1 web-2"}, causesOf(ns, name+"/web"))
			assert.Equal(t, []int{1, 1, 1, 1}, eventCounts(ns))
		})
	}
}

func TestATenantRunsAnIncidentInItsOwnNamespace(t *testing.T) {
	ns := suite.SetUp(t)
	tenant := ns.Tenant()
	says := func(code int, want, args string) {
		t.Helper()
		assert.Regexp(t, want, suite.ByHand(t, tenant, code, strings.Fields(args)...))
	}
	ns.AddService("web-1", "app=web")
	applyFromGit(ns, stack.Ingress("web", "app=web"))
	watch := suite.Watch(t, suite.Reconciler(), "-n", ns.Name)
	defer watch.Stop()
	paused := func(want float64) {
		suite.Eventually(t, "the metric of the pause", func() bool { return watch.Sum("ingress_paused") == want })
	}

	require.NoError(t, suite.Cluster().NextSecond(t.Context()))
	ns.SetEndpoints("web-2", "n")
	ns.AddUnready("web-2", "app=web")
	says(3, "it is to move to web-2, which is not ready yet", "wait ingress/web --timeout=0")

	says(0, "is paused until", "pause --all --reason={{request.object}}\x1b[2J")
	for _, flags := range [][]string{nil, {"--server-side", "--force-conflicts"}} {
		applyFromGit(ns, stack.Ingress("web", "app=web"), flags...)
	}
	paused(1)
	ns.SetEndpoints("web-2", "r")
	says(0, `web-1 +1 +held .* paused until \S+ \("{{request.object}}\\x1b\[2J"\)`, "status")
	says(3, "is held: the route is paused", "wait web --from=web-1 --timeout=1s")

	says(0, "is resumed", "resume web")
	says(0, "has settled on web-2", "wait web --from=web-1 --to=app=web")
	paused(0)
	says(0, `web-2 +1 +current +\d+s +web-1`, "status")
	says(0, "goes from web-2 to web-1", "undo web")
	says(0, `web-2 +web-1 +a pin\n.* web-1 +web-2 +a run: a successor was ready`, "history")
	suite.Eventually(t, "the Event of the pin", func() bool { return len(ns.Events("BackendPinned")) == 1 })

	says(0, "is paused until", "pause web --for=3s")
	says(0, "is unpinned", "unpin web")
	says(0, "has settled on web-2", "wait web --from=web-1")
}

func TestARescueGoesOnInAPause(t *testing.T) {
	suite.ForEachFlavor(t, func(t *testing.T, _ route.Flavor, ns suite.Namespace) {
		ns.AddService("web-1", "app=web")
		ns.Create(stack.Ingress("web", "app=web"))
		suite.AsAdmin(t, 0, "pause", ns.Name+"/web", "--reason={{ request.object }}")
		ns.ReplaceService("web-1", "web-2", "app=web")
		assert.Equal(t, 1, suite.Run(t, 0).Summary["repaired"])
	})
}
