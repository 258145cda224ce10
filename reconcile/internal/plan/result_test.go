package plan

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestEachRouteHasItsOutcome(t *testing.T) {
	deleting := ingress("old", "match-labels", "app=web")
	deleting.Deleting = true
	inKubeSystem := ingress("old", "match-labels", "app=web")
	inKubeSystem.Namespace = "kube-system"
	mixed := routeOf(conformance.Route{
		Set:   map[string]string{"match-labels": "app=web", "match-labels-path-1": "app=none"},
		Paths: []conformance.Path{{Path: "/a", To: "blue"}, {Path: "/b", To: "x"}, {Path: "/c", To: "blue"}},
	})
	for name, tc := range map[string]struct {
		route    *snapshot.Route
		outcome  report.Outcome
		reason   string
		dangling int
	}{
		"current":                 {ingress("blue", "match-labels", "app=web"), report.Current, "", 0},
		"idle, and any will do":   {ingress("idle", "match-labels", "app=idle", "match-endpoints", "any"), report.Current, "", 0},
		"unready":                 {ingress("idle", "match-labels", "app=idle"), report.Unready, "ready endpoint", 0},
		"stale and working":       {ingress("x", "match-labels", "app=web"), report.Stale, "path-0: x -> blue", 0},
		"stale and dead":          {ingress("old", "match-labels", "app=web"), report.Stale, "path-0: old -> blue", 1},
		"no match":                {ingress("old", "match-labels", "app=none"), report.Unresolved, "matches no Service", 1},
		"the worst slot counts":   {mixed, report.Unresolved, "path-1: ", 0},
		"left on the placeholder": {ingress("placeholder"), report.Unresolved, "placeholder", 1},
		"waiting":                 {ingress("placeholder", "match-labels", "app=none", "on-no-match", "wait"), report.Waiting, "matches no Service yet", 0},
		"waiting and dead":        {ingress("old", "match-labels", "app=none", "on-no-match", "wait"), report.Waiting, ", and has lost its backend old", 1},
		"beside another match":    {ingress("y", "match-labels", "app=pair"), report.Current, "path-0: ambiguous", 0},
		"pinned":                  {ingress("x", "match-labels", "app=web", "match-pin", "x"), report.Pinned, "path-0: pinned to x", 0},
		"invalid":                 {ingress("old", "match-labels", "app: web"), report.Invalid, "not a label selector", 0},
		"being deleted":           {deleting, report.Skipped, "it is being deleted", 0},
		"gone":                    {snapshot.FormerIngress("a", "web"), report.Skipped, "it is gone or no longer annotated", 0},
		"skipped by Kyverno":      {inKubeSystem, report.Skipped, "Kyverno skips this namespace", 0},
	} {
		p := New(scope, tc.route, namespaceWith())
		got := p.Result()
		assert.Equal(t, tc.outcome, got.Outcome, name)
		assert.Contains(t, got.Reason, tc.reason, name)
		assert.Equal(t, tc.dangling, got.Dangling, name)
		assert.Equal(t, tc.outcome == report.Pinned, got.Pinned, name)
	}
}

func TestResultDescribesEachSlot(t *testing.T) {
	stale := admitted("y", "app=pair")
	stale.Slots[0].Backends[0].Name = "old"
	p := New(scope, stale, namespaceWith())
	assert.Equal(t, report.Result{
		Kind: route.Ingress, Namespace: "a", Name: "web", Outcome: report.Stale, Reason: "path-0: old -> y",
		Backends: []report.Backend{{Slot: "path-0", Selector: "app=pair", From: "old", To: "y"}},
		Dangling: 1, Ambiguous: 1, RecordDue: true,
	}, p.Result())
}

func TestBridgeThatWasJustWrittenDoesNotDangle(t *testing.T) {
	p := New(scope, ingress(bridgeName, "match-labels", "app=pair", "strategy", "round-robin"), namespaceWith())
	assert.Equal(t, 1, p.Result().Dangling)
	p.BridgesWritten = true
	assert.Equal(t, 0, p.Result().Dangling)
	assert.Equal(t, report.Current, p.Result().Outcome)
}

func TestRouteOverTheLookupLimitIsRefusedWithNoRequest(t *testing.T) {
	p := New(scope, ingress("old", "match-labels", "app=web"), namespaceWith())
	p.Decision.OverLimit = "too many"
	assert.False(t, p.NeedsWrite())
	assert.False(t, p.NeedsRefresh())
	assert.Equal(t, p.ResultAs(report.Refused, "too many"), p.Result())
}

func TestNamespaceThatMayNotBeReadRefusesTheRoute(t *testing.T) {
	seen := namespaceWith()
	seen.Forbidden = errors.New("forbidden")
	p := New(scope, ingress("blue", "match-labels", "app=web"), seen)
	assert.Equal(t, p.ResultAs(report.Refused, "forbidden"), p.Result())
}
