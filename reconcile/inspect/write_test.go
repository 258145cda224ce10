package inspect_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// interfere has someone else write the route just before each of the next patches.
func (c *cluster) interfere(times int) {
	c.InjectOn("patch ingresses", func(reconciletest.Request) error {
		if times > 0 {
			times--
			c.Annotate("a/site", "note", strconv.Itoa(times))
		}
		return nil
	})
}

func TestTheCommandsTryAgainAfterConflicts(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		c.interfere(5)
		c.pinSite("", "x")
		c.siteIsOn("x")
		c.interfere(5)
		c.unpinSite("")
		c.siteIsOn("web-1")
		c.interfere(5)
		require.NoError(c, c.undoSite())
		c.siteIsOn("x")
		c.interfere(5)
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("site"), record.NewPause(time.Now().Add(time.Hour), "")))
		assert.NotNil(c, c.inspect("site").Pause)
	})
}

func TestPinGivesUpIfEveryWriteMeetsAConflict(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		c.interfere(1000)
		_, err := c.inspector().Pin(c.Context(), c.inspect("site"), "", "x")
		require.ErrorContains(c, err, "it has just been changed")
		c.siteIsOn("web-1")
	})
}

func TestAPinThatIsTriedAgainStartsFromTheLatestRoute(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		seen := c.inspect("site")
		c.pinSite("path-1", "y")
		c.ReplaceService("a/web-1", "a/web-2")
		c.replace(site("/a", "/b"))
		_, err := c.inspector().Pin(c.Context(), seen, "path-0", "")
		require.NoError(c, err)
		assert.Equal(c, "path-0 web-2\npath-1 y", c.Annotation("a/site", "reconcile-pins"))
	})
}

func TestNoCommandActsOnAPathThatHasTakenTheNumberOfAnother(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		c.pinSite("", "x")
		seen := c.inspect("site")
		c.replace(site("/b", "/a"))
		_, err := c.inspector().Pin(c.Context(), seen, "path-0", "y")
		require.ErrorContains(c, err, "it has just been changed")
		_, err = c.inspector().Unpin(c.Context(), seen, "path-0")
		require.ErrorContains(c, err, "it has just been changed")
		_, _, err = c.inspector().Undo(c.Context(), seen)
		require.ErrorContains(c, err, "it has just been changed")
		c.siteIsOn("x", "x")
	})
}

func TestNoCommandActsOnARouteThatWasMadeAgain(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		seen := c.inspect("site")
		c.Delete("ingresses", "a/site")
		c.Ingress("a/site", "web-1", "app=web")
		_, err := c.inspector().Pin(c.Context(), seen, "", "x")
		require.ErrorContains(c, err, "it has just been changed")
		c.siteIsOn("web-1")
	})
}
