package reconcile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// warnings returns the reason and message of each Warning Event that has been stored.
func (c *cluster) warnings() (warnings []string) {
	for _, object := range c.History("events") {
		if event := object.(*corev1.Event); event.Type == corev1.EventTypeWarning {
			warnings = append(warnings, event.Reason+" "+event.Message)
		}
	}
	return warnings
}

func TestMoveToOtherLabelsThanHomesDrawsAWarningThatNamesThem(t *testing.T) {
	const warning = "BackendAwayFromHome path-0: Service pr-7 has other labels than its home v0 (preview=true): " +
		"if that is meant, edit the selector, which resets home"
	for name, move := range map[string]func(*cluster){
		"by a run":     func(*cluster) {},
		"by admission": func(c *cluster) { c.apply(`"note": "x"`) },
	} {
		inCluster(t, func(c *cluster) {
			c.Current("a", 1)
			c.Service("a/pr-7", "app=web,preview=true")
			c.Delete("services", "a/v0")
			move(c)
			c.pass()
			assert.Equal(c, "pr-7", c.Backend("a/web0"), name)
			assert.Equal(c, []string{warning}, c.warnings(), name)

			advance(time.Minute)
			c.Service("a/v1", "app=web")
			assert.Empty(c, c.pass().Results[0].AwayFromHome, name)
			assert.Equal(c, "v1", c.Backend("a/web0"), name)
		})
	}
}

func TestMoveToAnotherReleaseDrawsNoWarning(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.Delete("services", "a/v0")
		c.Service("a/v1", "app=web,helm.sh/chart=web-2.0.0")
		assert.Equal(c, counts{report.Repaired: 1}, outcomes(c.pass()))
		assert.Empty(c, c.warnings())
	})
}

func TestRouteWithNoHomeIsWrittenOnceAndTakesTheServiceInUse(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.Current("a", 1)
		c.DropRecord("a/web0")
		assert.Equal(c, counts{report.Current: 1}, outcomes(c.pass()))
		assert.Equal(c, []string{stamp}, c.Writes())
		assert.Contains(c, c.Annotation("a/web0", "reconcile-home"), " v0 2000-01-01T00:00:00Z * app=web")
		c.pass()
		assert.Empty(c, c.Writes())
	})
}
