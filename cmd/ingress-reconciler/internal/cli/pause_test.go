package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
)

func TestPauseShowsInStatusUntilItIsResumed(t *testing.T) {
	c := newCluster(t)
	assert.Regexp(t, `^Ingress a/web is paused until \S+Z \(dry run\)\n$`, c.run("pause a/web --dry-run").stdout)
	assert.Empty(t, c.Writes())
	assert.Contains(t, c.run("pause a/web --reason \x1b[2J").stdout, `("\x1b[2J")`)
	assert.Regexp(t, `current .* paused until \S+Z \("\\x1b\[2J"\)`, c.run("status a/web").stdout)
	c.expect("resume a/web", exitDone, `
Ingress a/web is resumed
`)
	c.Writes()
	c.expect("resume -n a --all", exitDone, `
Ingress a/web was not paused
`)
	assert.Empty(t, c.Writes())
}

func TestPauseGoesOnPastARouteThatFails(t *testing.T) {
	c := newCluster(t)
	c.Current("b", 1)
	c.plainIngress("b/plain", "v0")
	c.refuses("pause a/web b/plain", exitFailed, "pause b/plain: it has no selector")
	c.refuses("pause -A -l team=none", exitFailed, "there is no annotated route in this scope")
	assert.Empty(t, c.Writes())

	c.InjectOn("patch ingresses a/", reconciletest.Fail(reconciletest.Denial("no")))
	ended := c.run("pause -A --all")
	assert.Equal(t, exitFailed, ended.code)
	assert.Regexp(t, "^Ingress a/web: error: .*denied the request: no\nIngress b/web0 is paused until", ended.stdout)
}
