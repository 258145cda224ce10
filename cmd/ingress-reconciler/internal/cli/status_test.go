package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestStatusShowsTheColumnsThatFitTheRequest(t *testing.T) {
	c := newCluster(t)
	c.Ingress("b/dead", "gone", "app=web")
	c.plainIngress("a/plain", "v1")
	c.expect("status -n a --strict", exitDone, `
ROUTE  HOST/PATH  SERVICE  READY  STATE    MOVED  FROM  REASON
web    /          v1       2      current  -      -
1 slot in a: 1 current
`)
	c.expect("status -A -o wide", exitDone, `
NAMESPACE  ROUTE  SLOT    HOST/PATH  SELECTOR  SERVICE  READY  STATE    MOVED  FROM  REASON
a          web    path-0  /          app=web   v1       2      current  -      -
b          dead   path-0  /          app=web   gone     -      dead     -      -     Service gone does not exist; selector "app=web" in namespace b matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait
2 slots in all namespaces: 1 current, 1 dead
`)
	c.expect("status -n a,b --problems --strict", exitStrict, `
NAMESPACE  ROUTE  HOST/PATH  SERVICE  READY  STATE  MOVED  FROM  REASON
b          dead   /          gone     -      dead   -      -     Service gone does not exist; selector "app=web" in namespace b matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait
2 slots in a, b: 1 current, 1 dead
`)
	c.expect("status", exitDone, `
warning: namespace default does not exist
0 slots in default
`)
	assert.Empty(t, c.Writes())
}

func TestStatusAsJSON(t *testing.T) {
	c := newCluster(t)
	c.annotate("a/web", map[string]string{config.Default().TimestampKey(): "2020-01-02T03:04:05Z"})
	c.expect("status a/web -o json", exitDone, `
{
  "summary": {
    "current": 1
  },
  "slots": [
    {
      "kind": "Ingress",
      "namespace": "a",
      "name": "web",
      "slot": "path-0",
      "where": "/",
      "selector": "app=web",
      "service": "v1",
      "readyEndpoints": 2,
      "state": "current",
      "reason": "",
      "problem": false,
      "lastStamp": "2020-01-02T03:04:05Z"
    }
  ],
  "unknown": []
}
`)
}

func TestStatusFindsAGatewayRouteByItsName(t *testing.T) {
	c := newCluster(t)
	c.HTTPRoute("a/shop", "v1", "app=web")
	c.expect("status -n a shop", exitDone, `
Using --gateway-routes=httproute from the routes that you can see.
ROUTE           HOST/PATH                                     SERVICE  READY  STATE    MOVED  FROM  REASON
httproute/shop  [{"path":{"type":"PathPrefix","value":"/"}}]  v1       2      current  -      -
1 slot in a: 1 current
`)
	c.expect("status -n a --kind ingress shop", exitFailed, `
Using --gateway-routes=httproute from the routes that you can see.
error: get ingresses a/shop: ingresses "shop" not found
`)
}

func TestStatusShowsAWeightedEntryWithNoReadyServiceAsAProblem(t *testing.T) {
	c := newCluster(t)
	c.Service("b/stable-1", "app=web,track=stable")
	c.Service("b/canary", "app=web,track=canary")
	c.HTTPRoute("b/shop", "placeholder", "app=web", "strategy", "weighted", "weights", "track=stable:90,track=canary:10")
	refsAfterARun := func() string {
		assert.Equal(t, exitDone, c.run("--httproutes"+quiet).code)
		return conformance.Backends(c.Get("httproutes", "b/shop"))[0]
	}
	const problems = "status -n b --httproutes --problems --strict"
	before := refsAfterARun()
	assert.Contains(t, before, "stable-1")

	c.BareService("b/stable-2", "app=web,track=stable")
	assert.Equal(t, before, refsAfterARun(), "a Service joins only once it is ready")
	c.expect(problems, exitDone, "\n1 slot in b: 1 current\n")

	c.Endpoints("b/stable-1", 0)
	assert.Equal(t, before, refsAfterARun(), "the canary does not inherit the stable share")
	shown := c.run(problems)
	assert.Equal(t, exitStrict, shown.code)
	assert.Regexp(t, "httproute/shop .* unready .* Service stable-1 .*has no ready endpoint", shown.stdout)

	c.Endpoints("b/stable-2", 1)
	assert.Equal(t, strings.ReplaceAll(before, "stable-1", "stable-2"), refsAfterARun())
	c.expect(problems, exitDone, "\n1 slot in b: 1 current\n")
}

func TestStatusSaysWhatItCannotSee(t *testing.T) {
	c := newCluster(t)
	c.expect("status -n typo --strict", exitStrict, `
warning: namespace typo does not exist
0 slots in typo
`)
	c.forbid("list ingresses b", "list services a")
	c.expect("status -n a,b --problems", exitDone, `
unknown: list ingresses in namespace b: things is forbidden: User "u" cannot
NAMESPACE  ROUTE  HOST/PATH  SERVICE  READY  STATE    MOVED  FROM  REASON
a          web    /          v1       ?      unknown  -      -     list services in namespace a: things is forbidden: User "u" cannot
1 slot in a, b: 1 unknown
`)
}

func TestStatusNeverShowsAFailedListAsAHealthyOne(t *testing.T) {
	c := newCluster(t)
	c.forbid("list ingresses b")
	c.expect("status -n b", exitFailed, `
error: list ingresses in namespace b: things is forbidden: User "u" cannot
`)
	c.InjectOn("list ingresses b", reconciletest.Fail(reconciletest.Denial("no")))
	c.expect("status -n a,b", exitFailed, `
error: list ingresses in namespace b: admission webhook "example.com" denied the request: no
`)
}

func TestStatusMarksANamespaceThatTheInstallLeavesOut(t *testing.T) {
	c := newCluster(t)
	c.installPolicy("myorg.io", "", "a")
	c.Ingress("a/dead", "gone", "app=web")
	c.expect("status -n a", exitDone, `
ROUTE  HOST/PATH  SERVICE  READY  STATE    MOVED  FROM  REASON
dead   /          gone     -      dead     -      -     the install leaves this namespace out; Service gone does not exist; the next run moves it to v1
web    /          v1       2      skipped  -      -     the install leaves this namespace out
2 slots in a: 1 dead, 1 skipped
`)
}

func TestAnAgeIsNeverNegative(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, "90s", age(time.Now().Add(-90*time.Second)))
		assert.Equal(t, "0s", age(time.Now().Add(time.Hour)))
	})
}
