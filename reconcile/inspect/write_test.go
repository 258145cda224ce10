package inspect_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// interfere has someone else change the route's spec just before each of the next patches.
func (c *cluster) interfere(times int) {
	c.InjectOn("patch ingresses", func(reconciletest.Request) error {
		if times > 0 {
			times--
			ingress := c.Get("ingresses", "a/site").(*networkingv1.Ingress)
			ingress.Spec.IngressClassName = new(strconv.Itoa(times))
			c.Put("ingresses", "a/site", ingress)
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
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("site"), record.NewPause(time.Now().Add(time.Hour), "")))
		assert.NotNil(c, c.inspect("site").Pause)
	})
}

func TestAWriteThatLeavesTheSpecAndThePinsAloneIsNoConflict(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		c.InjectOn("patch ingresses", func(reconciletest.Request) error {
			c.Annotate("a/site", "note", time.Now().String())
			return nil
		})
		c.pinSite("", "x")
		c.siteIsOn("x")
		require.NoError(c, c.undoSite())
		c.siteIsOn("web-1")
	})
}

func TestAPinKeepsOneThatWasMadeMeanwhile(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		seen := c.inspect("site")
		c.pinSite("path-1", "")
		_, err := c.inspector().Pin(c.Context(), seen, "path-0", "")
		require.NoError(c, err)
		assert.Equal(c, "path-0 web-1\npath-1 web-1", c.Annotation("a/site", "reconcile-pins"))
	})
}

func TestAnInvalidWriteIsNotTriedAgain(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		c.Writes()
		c.InjectOn("patch ingresses", reconciletest.Fail(apierrors.NewInvalid(schema.GroupKind{}, "site", nil)))
		_, err := c.inspector().Pin(c.Context(), c.inspect("site"), "", "x")
		assert.True(c, apierrors.IsInvalid(err))
		assert.Equal(c, []string{"patch ingresses a/site"}, c.Writes())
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
