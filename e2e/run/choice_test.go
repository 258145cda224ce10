//go:build e2e

package run

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

const (
	// relay is two of the three labels that Cluster API gives a tenant's Service.
	relay = "cluster.x-k8s.io/tenant-service-name=relay,cluster.x-k8s.io/tenant-service-namespace=web"
	blue  = relay + ",cluster.x-k8s.io/cluster-name=blue"
	green = relay + ",cluster.x-k8s.io/cluster-name=green"
)

func TestRouteStaysOnAWorkingServiceUntilItShouldMove(t *testing.T) {
	playEverywhere(t, []story{
		{"stays beside a preview", staysBesideAPreview},
		{"is rescued from a Service without endpoints", isRescuedFromAServiceWithoutEndpoints},
		{"stays unready rather than go to other labels", staysUnreadyRatherThanGoToOtherLabels},
		{"returns from a preview that a run chose", returnsFromAPreviewThatARunChose},
		{"returns from a preview that an apply chose", returnsFromAPreviewThatAnApplyChose},
		{"returns from a preview though it was annotated in place", returnsFromAPreviewThoughItWasAnnotatedInPlace},
		{"stays when the strategy is deleted", staysWhenTheStrategyIsDeleted},
		{"is unready if no match is ready", isUnreadyIfNoMatchIsReady},
		{"follows a re-created tenant cluster", followsARecreatedTenantCluster},
		{"keeps to its tenant cluster", keepsToItsTenantCluster},
		{"waits until the new Service can take the traffic", waitsUntilTheNewServiceCanTakeTheTraffic},
		{"tries a flapping Service once", triesAFlappingServiceOnce},
		{"finds the ready one of 17", findsTheReadyOneOf17},
		{"keeps a canary's rule", keepsACanarysRule},
	})
}

func staysBesideAPreview(s scene) {
	s.AddService("prod", "app=web")
	route := s.inGit("app=web")
	s.apply(route, "prod")

	s.AddUnready("a-starting", "app=web")
	s.run(report.Current, "prod")
	s.apply(route, "prod")
	s.DeleteService("a-starting")

	s.addNewer("a-preview", "app=web,preview=7", "r")
	assert.Contains(s.T, s.run(report.Current, "prod").Reason, "ambiguous")
	assert.Len(s.T, s.Events("BackendAmbiguous"), 1)
	s.apply(route, "prod")
	assert.Empty(s.T, s.moves())
}

func isRescuedFromAServiceWithoutEndpoints(s scene) {
	s.AddService("a", "app=web")
	s.AddService("b", "app=web")
	route := s.inGit("app=web")
	s.apply(route, "a")
	s.settle("a")

	s.SetEndpoints("a", "")
	s.run(report.Repaired, "b")
	s.apply(route, "b")
	s.run(report.Current, "b")
	assert.Equal(s.T, []string{"unready a -> b"}, s.moves())
}

func staysUnreadyRatherThanGoToOtherLabels(s scene) {
	s.AddService("a", "app=web")
	s.AddService("b", "app=web,spare=true")
	route := s.inGit("app=web")
	s.apply(route, "a")

	s.SetEndpoints("a", "")
	assert.Contains(s.T, s.run(report.Unready, "a").Reason, "b is ready, but has other labels")
	s.apply(route, "a")
	assert.Empty(s.T, s.moves())
}

// loseProductionBesideAPreview returns the route, which still names the deleted prod-1.
func loseProductionBesideAPreview(s scene) stack.Object {
	s.AddService("prod-1", "app=web")
	route := s.inGit("app=web")
	s.apply(route, "prod-1")
	s.settle("prod-1")
	s.AddService("a-preview", "app=web,preview=7")
	s.DeleteService("prod-1")
	return route
}

func returnsFromAPreviewThatARunChose(s scene) {
	route := loseProductionBesideAPreview(s)
	s.run(report.Repaired, "a-preview")
	warnings := s.Events("BackendAwayFromHome")
	require.Len(s.T, warnings, 1)
	assert.Contains(s.T, warnings[0].Message, "Service a-preview has other labels than its home prod-1 (preview=*)")

	s.addNewer("prod-2", "app=web", "r")
	s.run(report.Repaired, "prod-2")
	s.apply(route, "prod-2")
	assert.Equal(s.T, []string{"return a-preview -> prod-2", "gone prod-1 -> a-preview"}, s.moves())
}

func returnsFromAPreviewThatAnApplyChose(s scene) {
	s.apply(loseProductionBesideAPreview(s), "a-preview")

	s.addNewer("prod-2", "app=web", "r")
	s.run(report.Repaired, "prod-2")
	assert.Equal(s.T, []string{"return a-preview -> prod-2", "apply prod-1 -> a-preview"}, s.moves())
}

func returnsFromAPreviewThoughItWasAnnotatedInPlace(s scene) {
	s.AddService("prod-1", "app=web")
	s.annotateInPlace("prod-1", "app=web")
	s.settle("prod-1")

	s.DeleteService("prod-1")
	s.AddService("a-preview", "app=web,preview=7")
	s.run(report.Repaired, "a-preview")

	s.addNewer("prod-2", "app=web", "r")
	s.run(report.Repaired, "prod-2")
	assert.Equal(s.T, []string{"return a-preview -> prod-2", "gone prod-1 -> a-preview"}, s.moves())
}

func staysWhenTheStrategyIsDeleted(s scene) {
	s.AddService("a-leftover", "app=web")
	s.addNewer("b", "app=web", "r")
	s.apply(s.inGit("app=web", "strategy", "newest"), "b")

	s.apply(s.inGit("app=web"), "b")
	s.run(report.Current, "b")
}

func isUnreadyIfNoMatchIsReady(s scene) {
	s.AddUnready("a", "app=web")
	s.apply(s.inGit("app=web"), "a")
	s.run(report.Unready, "a")
	assert.Len(s.T, s.Events("BackendUnready"), 1)

	s.apply(s.inGit("app=web", "match-endpoints", "any"), "a")
	s.run(report.Current, "a")
}

func followsARecreatedTenantCluster(s scene) {
	s.AddService("a-left-behind", blue)
	route := s.inGit(blue)
	s.apply(route, "a-left-behind")

	s.addNewer("b", blue+",generation=2", "r")
	s.apply(route, "a-left-behind")
	s.run(report.Repaired, "b")
	s.apply(route, "b")
	assert.Empty(s.T, s.run(report.Current, "b").Reason, "a successor is not ambiguous")
	assert.Equal(s.T, []string{"successor a-left-behind -> b"}, s.moves())
}

func keepsToItsTenantCluster(s scene) {
	s.AddService("blue-1", blue)
	route := s.inGit(relay)
	s.apply(route, "blue-1")
	s.AddService("a-green", green)
	s.run(report.Current, "blue-1")

	s.DeleteService("blue-1")
	assert.Contains(s.T, s.run(report.Unresolved, "blue-1").Reason, "matches only Services of other tenant clusters than blue")
	s.apply(route, "blue-1")
	_, _, err := suite.Cluster().Send(s.T.Context(), http.MethodPut, s.inGit(relay), false)
	require.NoError(s.T, err)
	s.run(report.Unresolved, "blue-1")

	s.AddService("blue-2", blue)
	s.run(report.Repaired, "blue-2")
}

func waitsUntilTheNewServiceCanTakeTheTraffic(s scene) {
	const ten = "rrrrrrrrrr"
	s.AddService("old", "app=web")
	s.SetEndpoints("old", ten)
	route := s.inGit("app=web", "strategy", "newest")
	s.apply(route, "old")

	// Its addresses are published, and its pods are still starting.
	s.addNewer("new", "app=web", "pppppppppp")
	s.run(report.Current, "old")

	// Its targetPort names no port of the pods.
	portless := stack.EndpointSlice("new", ten)
	portless.Ports = nil
	require.NoError(s.T, suite.Cluster().SetEndpoints(s.T.Context(), s.Name, portless))
	s.run(report.Current, "old")

	s.SetEndpoints("new", "rnnnnnnnnn")
	assert.Contains(s.T, s.run(report.Held, "old").Reason, "it has 1 ready endpoints against 10, and more are starting")
	s.apply(route, "old")

	s.SetEndpoints("new", ten)
	s.run(report.Repaired, "new")
	assert.Equal(s.T, []string{"strategy old -> new"}, s.moves())
}

func triesAFlappingServiceOnce(s scene) {
	s.AddService("old", "app=web")
	route := s.inGit("app=web", "strategy", "newest")
	s.apply(route, "old")
	s.addNewer("new", "app=web", "r")
	s.run(report.Repaired, "new")
	s.SetEndpoints("new", "n")
	s.run(report.Repaired, "old")

	s.SetEndpoints("new", "r")
	assert.Regexp(s.T, "it failed at .*, and waits until ", s.run(report.Held, "old").Reason)
	s.apply(route, "old")

	// In place of a wait for the hold's end, the failure is made older.
	failure := regexp.MustCompile(`failed=new/[^/]+/`)
	earlier := "failed=new/" + time.Now().Add(-time.Minute).UTC().Format(time.RFC3339) + "/"
	s.writeState(failure.ReplaceAllString(s.stored().GetAnnotations()[keys.StateKey()], earlier))
	s.run(report.Repaired, "new")
}

func findsTheReadyOneOf17(s scene) {
	// No part of these names is generated, so the lowest is chosen however old it is.
	for i := range 17 {
		s.PutUnready(stack.Headless(fmt.Sprintf("web-%c", 'a'+i), "app=web"))
	}
	s.SetEndpoints("web-q", "r")
	// Admission reads the EndpointSlices of 16 Services at most.
	route := s.inGit("app=web")
	s.apply(route, "web-a")
	s.run(report.Repaired, "web-q")
	s.apply(route, "web-q")
}

func keepsACanarysRule(s scene) {
	s.AddService("a-stable", "app=web")
	s.apply(s.inGit("app=web"), "a-stable")
	s.AddService("canary", "app=web,track=canary")
	s.AddService("stranger", "app=other")

	err := s.addRule("stranger")
	require.Error(s.T, err)
	assert.Contains(s.T, suite.Unfold(err.Error()), "does not match Service stranger, which the backend names: write placeholder")
	require.NoError(s.T, s.addRule("canary"))
	s.run(report.Current, "a-stable canary")
}
