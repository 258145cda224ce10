package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPinMovesARouteUntilItIsUnpinned(t *testing.T) {
	c := newCluster(t)
	c.BareService("a/spare", "app=other")
	c.expect("pin a/web --dry-run", exitDone, `
Ingress a/web: path-0 is pinned, and stays on v1 (dry run)
`)
	assert.Empty(t, c.Writes())

	c.expect("pin a/web --to spare", exitDone, `
Ingress a/web: path-0 is pinned, and goes from v1 to spare
warning: Service spare has no ready endpoint
`)
	assert.Equal(t, "spare", c.Backend("a/web"))

	c.expect("unpin -n a web", exitDone, `
Ingress a/web: path-0 is unpinned, and goes from spare to v1
`)
	assert.Equal(t, "v1", c.Backend("a/web"))

	c.expect("unpin a/web", exitDone, `
Ingress a/web: nothing changed
`)
	c.expect("unpin a/web -o json", exitDone, `
{
  "changes": []
}
`)
}

func TestUnpinSaysWhereTheRouteGoesNext(t *testing.T) {
	c := newCluster(t)
	c.Annotate("a/web", "backend-strategy", "first")
	c.Annotate("a/web", "backend-match-pin-path-0", "v1")
	c.Service("a/v0", "app=web")
	c.expect("unpin a/web --dry-run", exitDone, `
Ingress a/web: path-0 is unpinned, and stays on v1 until a run moves it to v0 (dry run)
`)
}

func TestPinWritesNothingThatItCannotCheck(t *testing.T) {
	c := newCluster(t)
	c.expect("pin a/web --to typo", exitFailed, `
error: pin a/web: path-0: Service typo does not exist: name another with --to
`)
	c.expect("pin a/web --annotation-prefix acme.com", exitFailed, `
error: pin a/web: its annotations have the prefix myorg.io, and this run has acme.com: correct them, or --annotation-prefix
`)
	c.forbid("list services")
	c.expect("pin a/web", exitFailed, `
error: pin a/web: list services in namespace a: things is forbidden: User "u" cannot
`)
	assert.Empty(t, c.Writes())
}
