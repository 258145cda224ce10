package source

import (
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func departedFromA(feeds *Feeds) []string {
	advance(0)
	return slices.Sorted(maps.Keys(feeds.cache.departures.in("a")))
}

func TestWatchRemembersTheServicesThatAreDeletedOrRelabelled(t *testing.T) {
	for _, missesTheChanges := range []bool{false, true} {
		inCluster(t, func(c *cluster) {
			for _, name := range []string{"a/deleted", "a/relabelled", "a/rewritten", "b/elsewhere"} {
				c.Service(name, "app=web")
			}
			feeds, _ := c.follow()
			assert.Empty(c, departedFromA(feeds))
			if missesTheChanges {
				c.FailWatches(http.StatusGone)
			}

			c.Delete("services", "a/deleted")
			c.Delete("services", "b/elsewhere")
			c.Service("a/relabelled", "app=retired")
			c.Service("a/rewritten", "app=web")
			advance(time.Second)
			assert.Equal(c, []string{"deleted", "relabelled"}, departedFromA(feeds))
		})
	}
}

func TestDepartureIsForgottenAWhileAfterItsLastChange(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/web", "app=web")
		feeds, _ := c.follow()
		c.Service("a/web", "app=retired")
		advance(departureMemory / 2)
		c.Delete("services", "a/web")
		advance(departureMemory / 2)
		assert.Equal(c, []string{"web"}, departedFromA(feeds))

		advance(departureMemory)
		assert.Empty(c, departedFromA(feeds))
		assert.NotContains(c, feeds.cache.departures.byNamespace, "a")
	})
}
