package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestStatusAndExplainNameTheLabelsThatDifferFromHomes(t *testing.T) {
	const away = "Service pr-7 has other labels than its home v1 (preview=true): if that is meant, edit the selector, which resets home\n"
	c := newCluster(t)
	c.Service("a/pr-7", "app=web,preview=true")
	c.Delete("services", "a/v1")
	assert.Equal(t, exitDone, c.run(quiet).code)
	assert.Equal(t, "pr-7", c.Backend("a/web"))
	assert.Equal(t, 1, c.Events()["BackendAwayFromHome"])
	assert.Contains(t, c.run("status -n a").stdout, away)
	assert.Contains(t, c.run("explain a/web").stdout, away)
}

// giveWayBack leaves an Ingress as format 3 stored it after a rescue from the Service v0.
func (c *fakeCluster) giveWayBack(id string) {
	state := c.Annotation(id, "reconcile-state")
	c.DropRecord(id)
	c.Annotate(id, "reconcile-state", state+" back=v0/0123456789")
}

func TestDryRunListsTheRoutesThatHadAWayBack(t *testing.T) {
	c := newCluster(t)
	c.DropRecord("a/web")
	c.Ingress("a/rescued", "v1", "app=web")
	c.giveWayBack("a/rescued")
	for _, mode := range []string{"client", "server"} {
		c.expect("--dry-run="+mode+quiet, exitDone, `
NAMESPACE  NAME     KIND     OUTCOME  REASON
a          rescued  Ingress  current  it had a way back to v0, and now takes the Service in use as its home
2 annotated: 2 current
`)
	}
	assert.Empty(t, c.Writes())

	c.run(quiet)
	assert.NotContains(t, c.Annotation("a/rescued", "reconcile-state"), "back=")
	c.expect("--dry-run=client"+quiet, exitDone, "\n2 annotated: 2 current\n")
}

func TestDryRunNamesTheWayBackOfARouteThatIsToMoveToo(t *testing.T) {
	c := newCluster(t)
	c.giveWayBack("a/web")
	c.ReplaceService("a/v1", "a/v2")
	c.expect("--dry-run=client"+quiet, exitDone, `
NAMESPACE  NAME  KIND     OUTCOME  REASON
a          web   Ingress  stale    path-0: v1 -> v2; it had a way back to v0, and now takes the Service in use as its home
1 annotated: 1 stale
`)
}
