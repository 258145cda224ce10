package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

const heldReason = `the move from v1 to next is held: the route is paused until 2999-01-01T00:00:00Z ("sale")`

// holdMove has a/web prefer the Service next, and pauses it.
func (c *fakeCluster) holdMove() {
	c.Service("a/next", "app=web")
	c.Annotate("a/web", "backend-strategy", "first")
	c.Annotate("a/web", "reconcile-pause", "2999-01-01T00:00:00Z sale")
}

func TestRunStatusAndExplainGiveOneVerdict(t *testing.T) {
	for name, tc := range map[string]struct {
		setUp   func(*fakeCluster)
		outcome report.Outcome
		code    int
	}{
		"held":      {(*fakeCluster).holdMove, report.Held, exitDone},
		"ambiguous": {func(c *fakeCluster) { c.Service("a/preview", "app=web,preview=yes") }, report.Current, exitDone},
		"unready":   {func(c *fakeCluster) { c.Endpoints("a/v1", 0) }, report.Unready, exitStrict},
		"pinned":    {func(c *fakeCluster) { c.Annotate("a/web", "backend-match-pin", "v1") }, report.Pinned, exitDone},
		"no match":  {func(c *fakeCluster) { c.Service("a/v1", "app=other") }, report.Unresolved, exitStrict},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			tc.setUp(c)
			asJSON := func(args string) []byte {
				ended := c.run(args + " -n a --strict -o json")
				assert.Equal(t, tc.code, ended.code, args)
				return []byte(ended.stdout)
			}
			var status statusDocument
			var explained explanation
			var run runDocument
			require.NoError(t, json.Unmarshal(asJSON("status"), &status))
			require.NoError(t, json.Unmarshal(asJSON("explain web"), &explained))
			require.NoError(t, json.Unmarshal(asJSON(""), &run))

			result := run.Results[0]
			assert.Equal(t, tc.outcome, result.Outcome)
			assert.Equal(t, result, explained.Result)
			assert.EqualValues(t, tc.outcome, status.Slots[0].State)
			assert.Equal(t, result.Reason, "path-0: "+status.Slots[0].Reason)
		})
	}
}

func TestTablesSayWhyAMoveIsHeldAndUntilWhen(t *testing.T) {
	c := newCluster(t)
	c.holdMove()
	assert.Equal(t, `NAMESPACE  NAME  KIND     OUTCOME  REASON
a          web   Ingress  held     path-0: `+heldReason+`
1 annotated: 1 held
`, c.run("-n a").stdout)
	c.expect("status -n a", exitDone, `
ROUTE  HOST/PATH  SERVICE  READY  STATE  MOVED  FROM  REASON
web    /          v1       2      held   -      -     `+heldReason+`
1 slot in a: 1 held
`)
	c.expect("explain a/web", exitDone, `
Ingress a/web is held: path-0: `+heldReason+`

path-0  /
  option   myorg.io/backend-match-labels: app=web
  option   myorg.io/backend-strategy: first
  stored   v1, port 80 (ready endpoints: 2)
  choice   v1
  Service  next is preferred, and the move to it is held (ready endpoints: 1)
  Service  v1 is in use (ready endpoints: 2)
`)
}

func TestExplainShowsAHoldBesideAWorseSlot(t *testing.T) {
	c := newCluster(t)
	c.Route("ingresses", "a/web", conformance.Route{
		Set:   map[string]string{"match-labels": "app=web", "match-labels-path-1": "app=none"},
		Paths: []conformance.Path{{Path: "/a", To: "v1"}, {Path: "/b", To: "v1"}},
	})
	c.holdMove()
	output := c.run("explain a/web").stdout
	assert.Contains(t, output, "Ingress a/web is unresolved: path-1: ")
	assert.Contains(t, output, "  choice   v1\n  note     "+heldReason+"\n")
}

func TestCheckAndARunAgreeOnARouteWithNoReadyService(t *testing.T) {
	const slice = "{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: v1, labels: {kubernetes.io/service-name: v1}}}"
	c := newCluster(t)
	c.Endpoints("a/v1", 0)
	const reason = "Service v1 in namespace a has no ready endpoint for port 80: check its pods and its targetPort"
	assert.Contains(t, c.run("-n a").stdout, reason)

	c.stdin = ingressYAML("placeholder", selectsWeb)
	explained := c.run("explain -n a -f - --strict")
	assert.Contains(t, explained.stdout, "Ingress a/web would be unready: default: "+reason)
	assert.Equal(t, exitStrict, explained.code)

	c.stdin += serviceYAML("v1", "web", "80")
	assert.Contains(t, c.run("check -n a -f -").stdout, "findings: 0", "without slices, readiness is unknown")
	c.stdin += slice
	assert.Contains(t, c.run("check -n a -f -").stdout, "warning: Ingress a/web: default: "+reason)
}
