package source

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func departedFrom(feeds *Feeds, namespace string) int {
	advance(0)
	return len(feeds.cache.departures.in(namespace))
}

func TestWatchRemembersTheServicesThatAreDeletedOrRelabelled(t *testing.T) {
	for _, missesTheChanges := range []bool{false, true} {
		inCluster(t, func(c *cluster) {
			for _, name := range []string{"deleted/web", "relabelled/web", "rewritten/web"} {
				c.Service(name, "app=web")
			}
			feeds, _ := c.follow()
			if missesTheChanges {
				c.FailWatches(http.StatusGone)
			}

			c.Delete("services", "deleted/web")
			c.Service("relabelled/web", "app=retired")
			c.Service("rewritten/web", "app=web")
			advance(time.Second)
			assert.Equal(c, 1, departedFrom(feeds, "deleted"))
			assert.Equal(c, 1, departedFrom(feeds, "relabelled"))
			assert.Zero(c, departedFrom(feeds, "rewritten"))
		})
	}
}

func TestEachDepartureIsForgottenInItsTime(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("a/web", "app=web")
		feeds, _ := c.follow()
		c.Service("a/web", "app=retired")
		advance(departureMemory / 2)
		c.Delete("services", "a/web")
		assert.Equal(c, 2, departedFrom(feeds, "a"))

		advance(departureMemory/2 + time.Second)
		assert.Equal(c, 1, departedFrom(feeds, "a"))
		advance(departureMemory / 2)
		assert.Zero(c, departedFrom(feeds, "a"))
		assert.NotContains(c, feeds.cache.departures.byNamespace, "a")
	})
}

func TestOneNamespaceCrowdsOutOnlyItsOwnDepartures(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Service("quiet/web", "app=web")
		feeds, _ := c.follow()
		c.Delete("services", "quiet/web")
		for i := range maxDepartures + 10 {
			c.BareService("busy/web", fmt.Sprint("version=", i))
			advance(0)
		}
		assert.Equal(c, maxDepartures, departedFrom(feeds, "busy"))
		assert.Equal(c, 1, departedFrom(feeds, "quiet"))
	})
}
