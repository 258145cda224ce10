package inspect_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/reconciletest"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// site is a route whose paths under /api select app=api, and all others app=web. Each is PATH, or PATH>SERVICE.
func site(paths ...string) conformance.Route {
	written := conformance.Route{Set: map[string]string{"match-labels": "app=web"}}
	var lines []string
	for _, text := range paths {
		path, service, _ := strings.Cut(text, ">")
		written.Paths = append(written.Paths, conformance.Path{Path: path, To: service})
		if strings.HasPrefix(path, "/api") {
			lines = append(lines, path+": app=api")
		}
	}
	if len(lines) > 0 {
		written.Set["match-by-path"] = strings.Join(lines, "\n")
	}
	return written
}

// withSite has the Ingress a/site on web-1 and api-1, beside the Services x and y, which no selector matches.
func withSite(t *testing.T, paths []string, test func(*cluster)) {
	inCluster(t, func(c *cluster) {
		for name, labels := range map[string]string{"web-1": "app=web", "api-1": "app=api", "x": "app=x", "y": "app=y"} {
			c.Service("a/"+name, labels)
		}
		c.Route("ingresses", "a/site", conformance.Route{})
		c.replace(site(paths...))
		test(c)
	})
}

// replace writes the whole route through admission, with no annotation but its author's.
func (c *cluster) replace(written conformance.Route) {
	c.Helper()
	reconciletest.Advance(time.Second)
	object := conformance.Case{Namespace: "a", RouteName: "site"}.Object(written)
	object.SetResourceVersion(c.Get("ingresses", "a/site").GetResourceVersion())
	body, err := json.Marshal(object)
	require.NoError(c, err)
	url := c.Config().Host + "/apis/networking.k8s.io/v1/namespaces/a/ingresses/site"
	request, err := http.NewRequestWithContext(c.Context(), http.MethodPut, url, bytes.NewReader(body))
	require.NoError(c, err)
	reply, err := c.RoundTrip(request)
	require.NoError(c, err)
	defer reply.Body.Close()
	require.Equal(c, http.StatusOK, reply.StatusCode, "the edit is admitted")
}

func (c *cluster) pinSite(slotID, service string) {
	c.Helper()
	reconciletest.Advance(time.Second)
	_, err := c.inspector().Pin(c.Context(), c.inspect("site"), slotID, service)
	require.NoError(c, err)
}

func (c *cluster) unpinSite(slotID string) {
	c.Helper()
	reconciletest.Advance(time.Second)
	_, err := c.inspector().Unpin(c.Context(), c.inspect("site"), slotID)
	require.NoError(c, err)
}

func (c *cluster) undoSite() error {
	reconciletest.Advance(time.Second)
	_, _, err := c.inspector().Undo(c.Context(), c.inspect("site"))
	return err
}

func (c *cluster) siteIsOn(services ...string) {
	c.Helper()
	require.Equal(c, services, conformance.Backends(c.Get("ingresses", "a/site").(*networkingv1.Ingress)))
}

func TestThePinOfASlotFollowsItsPathAndEndsWithIt(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		c.pinSite("path-0", "x")
		c.pinSite("path-1", "y")
		c.replace(site("/new", "/a", "/b"))
		c.siteIsOn("web-1", "x", "y")
		c.replace(site("/b", "/a"))
		c.siteIsOn("y", "x")
		c.replace(site("/b"))
		c.siteIsOn("y")
		c.replace(site("/b", "/a"))
		c.siteIsOn("y", "web-1")
		c.replace(site("/renamed", "/a"))
		c.siteIsOn("web-1", "web-1")
		assert.Empty(c, c.Annotation("a/site", "reconcile-pins"))
	})
}

func TestThePinOfAGroupCoversItsAddedAndRenamedPaths(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		c.pinSite("", "x")
		c.replace(site("/new", "/", "/api"))
		c.siteIsOn("x", "x", "api-1")
		c.replace(site("/renamed"))
		c.siteIsOn("x")
		c.unpinSite("")
		c.siteIsOn("web-1")
	})
}

func TestAnUnpinnedSlotStaysOutOfThePinOfItsGroup(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		c.pinSite("", "x")
		c.unpinSite("path-0")
		c.replace(site("/b", "/a"))
		c.siteIsOn("x", "web-1")
	})
}

func TestAPinMakesNoEditBeRefused(t *testing.T) {
	edits := map[string]conformance.Route{
		"the last path is dropped":    site("/a"),
		"the first path is dropped":   site("/b"),
		"a path is inserted":          site("/new", "/a", "/b"),
		"every path is renamed":       site("/c", "/d"),
		"a path is renamed in place":  site("/a>x", "/c>x"),
		"a path gets another port":    {Set: site().Set, Paths: []conformance.Path{{Path: "/a", Port: "http"}}},
		"a path leads to a resource":  {Set: site().Set, Paths: []conformance.Path{{Path: "/a"}, {Path: "/b", Resource: true}}},
		"a path loses its selector":   {Set: map[string]string{"match-labels": "app=web", "match-labels-path-1": "-"}, Paths: site("/a", "/b>y").Paths},
		"the selector is another":     {Set: map[string]string{"match-labels": "app=api"}, Paths: site("/a", "/b").Paths},
		"the annotations are removed": {Paths: site("/a>y").Paths},
	}
	for name, edit := range edits {
		for _, slotIDs := range [][]string{{""}, {"path-0", "path-1"}} {
			t.Run(name+"/"+strings.Join(slotIDs, ","), func(t *testing.T) {
				withSite(t, []string{"/a", "/b"}, func(c *cluster) {
					for _, slotID := range slotIDs {
						c.pinSite(slotID, "x")
					}
					c.replace(edit)
					assert.Nil(c, c.inspect("site").Decision.Invalid)
				})
			})
		}
	}
}

func TestAPauseOutlastsEveryWriteButResume(t *testing.T) {
	withSite(t, []string{"/"}, func(c *cluster) {
		pause := record.NewPause(time.Now().Add(time.Hour), "an incident")
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("site"), pause))
		c.replace(site("/renamed"))
		c.pinSite("", "x")
		c.unpinSite("")
		assert.Equal(c, pause, c.inspect("site").Pause)
		require.NoError(c, c.inspector().SetPause(c.Context(), c.inspect("site"), nil))
		assert.Nil(c, c.inspect("site").Pause)
	})
}

func TestUnpinLiftsNumberedPinsBesideThoseOfTheCommands(t *testing.T) {
	withSite(t, []string{"/a", "/b"}, func(c *cluster) {
		numbered := site("/a", "/b")
		numbered.Set["match-pin-path-0"] = "x"
		numbered.Set["match-pin-path-1"] = "x"
		c.replace(numbered)
		c.pinSite("path-1", "y")
		c.siteIsOn("x", "y")
		c.unpinSite("path-1")
		c.siteIsOn("x", "web-1")
		c.unpinSite("")
		c.siteIsOn("web-1", "web-1")
	})
}

func TestRenumberingPinnedPathsIsNoMoveAndUndoSwapsNothing(t *testing.T) {
	type pin struct{ slotID, service string }
	for name, c := range map[string]struct {
		pins  []pin
		paths []string
		want  []string
	}{
		"two pins change places":       {[]pin{{"path-0", "x"}, {"path-1", "y"}}, []string{"/api", "/"}, []string{"y", "x"}},
		"two groups change places":     {[]pin{{"", "x"}}, []string{"/api", "/"}, []string{"x", "x"}},
		"a path comes before a pin":    {[]pin{{"path-0", "x"}}, []string{"/new", "/", "/api"}, []string{"web-1", "x", "api-1"}},
		"a path joins a pinned group":  {[]pin{{"", "x"}}, []string{"/new", "/", "/api"}, []string{"x", "x", "x"}},
		"the first pinned path leaves": {[]pin{{"", "x"}}, []string{"/api"}, []string{"x"}},
	} {
		t.Run(name, func(t *testing.T) {
			withSite(t, []string{"/", "/api"}, func(cluster *cluster) {
				for _, pin := range c.pins {
					cluster.pinSite(pin.slotID, pin.service)
				}
				moves := cluster.inspect("site").Moves
				cluster.replace(site(c.paths...))
				assert.Equal(t, moves, cluster.inspect("site").Moves)
				assert.ErrorContains(t, cluster.undoSite(), "the route has changed since that move")
				cluster.siteIsOn(c.want...)
			})
		})
	}
}

func TestUndoTakesBackAPinOfSeveralGroupsAndThenItself(t *testing.T) {
	withSite(t, []string{"/", "/api"}, func(c *cluster) {
		c.pinSite("", "x")
		require.NoError(c, c.undoSite())
		c.siteIsOn("web-1", "api-1")
		require.NoError(c, c.undoSite())
		c.siteIsOn("x", "x")
		require.NoError(c, c.undoSite())
		c.replace(site("/", "/api", "/api/new", "/new"))
		c.siteIsOn("web-1", "api-1", "api-1", "web-1")
		assert.Equal(c, 4, strings.Count(c.Annotation("a/site", "reconcile-pins"), "path-"), "the pins are those of the groups")
	})
}
