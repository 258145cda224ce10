package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/selector/record"
)

// moved gives an Ingress a history. Each line is for a move of some hours ago, the latest first.
func (c *fakeCluster) moved(id string, lines ...string) {
	for i := range lines {
		lines[i] = record.Timestamp(time.Now().Add(-time.Duration(i+1)*10*time.Hour)) + " " + lines[i]
	}
	c.Annotate(id, "reconcile-history", strings.Join(lines, "\n"))
}

func TestHistorySaysWhatMovedAndWho(t *testing.T) {
	c := newCluster(t)
	c.moved("a/web", "successor path-0: v0 -> v1", "pin path-0: old -> v0", "apply path-0: \x1b[2J -> old")
	c.expect("history a/web", exitDone, `
ROUTE  AGE  SLOTS   FROM  TO  CAUSE
web    10h  path-0  v0    v1  a run: a successor was ready
web    20h  path-0  old   v0  a pin
2 moves in a
`)
	c.expect("history -A --since 11h", exitDone, `
NAMESPACE  ROUTE  AGE  SLOTS   FROM  TO  CAUSE
a          web    10h  path-0  v0    v1  a run: a successor was ready
1 move in all namespaces
`)
	c.expect("history -n a --since 1h -o json", exitDone, `
{
  "moves": [],
  "unknown": []
}
`)
	c.expect("status a/web", exitDone, `
ROUTE  HOST/PATH  SERVICE  READY  STATE    MOVED  FROM  REASON
web    /          v1       2      current  10h    v0
1 slot in a: 1 current
`)
	assert.Empty(t, c.Writes())
}

func TestSlotsThatFollowEachOtherAreARange(t *testing.T) {
	assert.Equal(t, "path-0,path-1,path-3..path-5,default", slotsCell(strings.Fields("path-0 path-1 path-3 path-4 path-5 default")))
}

func TestUndoPinsToTheServiceThatWasLeft(t *testing.T) {
	c := newCluster(t)
	c.refuses("undo a/web", exitFailed, "undo a/web: it has no recorded move")
	c.moved("a/web", "successor path-0: v0 -> v1")
	c.refuses("undo a/web", exitFailed, "path-0 cannot go back to v0: that Service does not exist")
	c.Service("a/v0", "app=old")
	c.expect("undo a/web --dry-run", exitDone, `
Ingress a/web: path-0 is pinned, and goes from v1 to v0 (dry run)
`)
	assert.Empty(t, c.Writes())
	c.expect("undo a/web", exitDone, `
Ingress a/web: path-0 is pinned, and goes from v1 to v0
`)
	assert.Equal(t, "v0", c.Backend("a/web"))
	assert.Regexp(t, `v1 +v0 +a pin\n.*v0 +v1 +a run`, c.run("history a/web").stdout)
}
