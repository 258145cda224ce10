package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
)

func (c *fakeCluster) drainLabel(id string) string {
	return c.Get("services", id).GetLabels()["myorg.io/drain"]
}

func TestDrainTakesAServiceOutOfItsRoutesUntilItIsUndrained(t *testing.T) {
	c := newCluster(t)
	c.Service("a/next", "app=web")
	c.Endpoints("a/next", 2)
	c.expect("drain a/v1 --dry-run", exitDone, `
Service a/v1 is drained (dry run)
`)
	assert.Empty(t, c.Writes())

	c.expect("drain a/v1 --timeout 0", exitStrict, `
Service a/v1 is drained, but these routes stay on it:
Ingress a/web: path-0: no run has moved it yet
`)
	assert.Equal(t, []string{"patch services a/v1"}, c.Writes())
	c.run("-n a")
	c.expect("drain a/v1", exitDone, `
Service a/v1 is drained, and no route names it
`)
	assert.Equal(t, "next", c.Backend("a/web"))
	assert.Contains(t, c.run("history a/web").stdout, "a run: the Service was drained")

	c.expect("undrain a/v1", exitDone, `
Service a/v1 is not drained
`)
	assert.Equal(t, map[string]string{"app": "web"}, c.Get("services", "a/v1").GetLabels())
}

func TestDrainSaysWhyEachRouteStays(t *testing.T) {
	c := newCluster(t)
	c.Ingress("a/pinned", "v1", "app=web", "match-pin", "v1")
	c.plainIngress("a/plain", "v1")
	c.expect("drain a/v1 --timeout 0", exitStrict, `
Service a/v1 is drained, but these routes stay on it:
Ingress a/pinned: path-0: it is pinned to that Service
Ingress a/plain: path-0: it has no myorg.io/backend-match-labels annotation
Ingress a/web: path-0: Service v1 is drained, and no other that the slot may use is ready
`)
	assert.Regexp(t, `v1 +2 +held .*Service v1 is drained`, c.run("status a/web").stdout)
	c.expect("wait a/web --timeout 0", exitStrict, `
Ingress a/web has not settled after 0s: path-0: Service v1 is drained, and no other that the slot may use is ready
`)
}

func TestDrainWritesJSON(t *testing.T) {
	c := newCluster(t)
	c.Annotate("a/web", "backend-match-pin", "v1")
	c.expect("drain a/v1 -o json", exitStrict, `
{
  "namespace": "a",
  "service": "v1",
  "drained": true,
  "routes": [
    {
      "kind": "Ingress",
      "namespace": "a",
      "name": "web",
      "reason": "path-0: it is pinned to that Service"
    }
  ]
}
`)
	c.expect("undrain a/v1 -o json", exitDone, `
{
  "namespace": "a",
  "service": "v1",
  "drained": false,
  "routes": []
}
`)
}

func TestDrainNamesAServiceAsKubectlDoes(t *testing.T) {
	c := newCluster(t)
	c.Service("a/idle", "app=idle")
	for _, operand := range []string{"a/idle", "-n a idle", "-n a a/idle", "-n a service/idle", "-n a svc/idle", "a/services/idle"} {
		c.expect("drain "+operand, exitDone, `
Service a/idle is drained, and no route names it
`)
	}
	c.Writes()
	c.refuses("drain a/ingress/web", exitUsage, "does not name one Service")
	c.refuses("drain a/", exitUsage, "does not name one Service")
	c.refuses("undrain a/Idle", exitUsage, "does not name one Service")
	c.refuses("drain -n a,b idle", exitUsage, "does not name one Service")
	c.refuses("drain -n b a/idle", exitUsage, "is not in the namespace of -n")
	c.refuses("drain a/idle --timeout=-1s", exitUsage, "cannot be negative")
	assert.Equal(t, exitUsage, c.run("drain").code)
	assert.Equal(t, exitUsage, c.run("drain a/idle a/v1").code)
	assert.Empty(t, c.Writes())
	c.refuses("drain a/typo", exitFailed, `label Service a/typo: `)
}

func TestDrainFollowsTheInstallIntoOtherNamespaces(t *testing.T) {
	c := newCluster(t)
	c.installPolicy("myorg.io", "true", "kube-system")
	c.Consent("b", "a")
	c.Service("b/far", "app=far")
	c.Ingress("a/bridged", conformance.BridgeName("bridged", "", "/"), "app=far", "namespace", "b")
	c.run("-n a")
	ended := c.run("drain b/far --timeout 0")
	assert.Equal(t, exitStrict, ended.code)
	assert.Contains(t, ended.stdout, "Ingress a/bridged: path-0: Service far is drained, and no other")

	c.forbid("list ingresses")
	c.refuses("drain b/far", exitFailed, "wait for the routes of Service b/far, which is drained: list ingresses")
	assert.Equal(t, "true", c.drainLabel("b/far"))
}

func TestDrainUsesThePrefixOfTheInstall(t *testing.T) {
	c := newCluster(t)
	c.installPolicy("acme.com", "false", "kube-system")
	c.Service("b/idle", "app=idle")
	assert.Equal(t, exitDone, c.run("drain b/idle").code)
	assert.Equal(t, map[string]string{"app": "idle", "acme.com/drain": "true"}, c.Get("services", "b/idle").GetLabels())
}
