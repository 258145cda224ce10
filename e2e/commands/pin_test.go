//go:build e2e

package commands

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/e2e/story"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var keys = stack.Policies(route.CEL).Config

// site is a namespace with one route, which selects the Service web-1. No selector matches the Services x and y.
type site struct {
	suite.Namespace
	form story.Form
}

func newSite(ns suite.Namespace, form story.Form, paths ...string) site {
	ns.AddService("web-1", "app=web")
	ns.AddService("x", "app=x")
	ns.AddService("y", "app=y")
	s := site{ns, form}
	applyFromGit(ns, s.inGit(paths...))
	return s
}

// inEachForm runs a test on an Ingress and on an HTTPRoute, under the cel policies.
func inEachForm(t *testing.T, paths []string, test func(site)) {
	suite.WithHTTPRoutes(t)
	for _, form := range []story.Form{story.Ingress, story.HTTPRoute} {
		t.Run(string(form), func(t *testing.T) { test(newSite(suite.NewNamespace(t), form, paths...)) })
	}
}

func (s site) inGit(paths ...string) stack.Object {
	manifest := story.Manifest{Host: "web.example.com", Options: map[string]string{"match-labels": "app=web"}}
	for _, path := range paths {
		manifest.Paths = append(manifest.Paths, story.Path{Path: path})
	}
	return manifest.Object(s.form, s.Name)
}

func (s site) stored() stack.Object {
	stored, _, err := suite.Cluster().Send(s.T.Context(), http.MethodGet, s.inGit(), false)
	require.NoError(s.T, err)
	return stored
}

func (s site) isOn(services ...string) {
	s.T.Helper()
	require.Equal(s.T, services, conformance.Backends(s.stored()))
}

func (s site) slot(position int) string {
	return keys.FromObject(s.stored()).Slots[position].ID
}

func (s site) pause() string { return s.stored().GetAnnotations()[keys.PauseKey()] }

// command runs one on the route.
func (s site) command(code int, args ...string) string {
	s.T.Helper()
	return suite.AsAdmin(s.T, code, append(args, s.Name+"/"+story.RouteName)...)
}

// writeInEveryWay writes a manifest as each kind of tool does, and calls check after each.
func (s site) writeInEveryWay(manifest stack.Object, check func()) {
	text, err := yaml.Marshal(manifest)
	require.NoError(s.T, err)
	file := suite.WriteFile(s.T, "route.yaml", string(text))
	for _, command := range []string{"apply", "apply --server-side --force-conflicts", "replace"} {
		s.T.Log("kubectl", command)
		suite.Kubectl(s.T, append(strings.Fields(command), "-f", file)...)
		check()
	}
	s.T.Log("a PUT of the whole object")
	_, _, err = suite.Cluster().SendAs(s.T.Context(), "Terraform", http.MethodPut, manifest, false)
	require.NoError(s.T, err)
	check()
}

func TestPinsAndPausesSurviveEveryWriteButThoseOfTheCommands(t *testing.T) {
	inEachForm(t, []string{"/a", "/b"}, func(s site) {
		s.command(0, "pin", "--to=x")
		s.command(0, "pin", "--to=y", "--slot", s.slot(1))
		s.command(0, "pause", "--reason=an incident")
		s.writeInEveryWay(s.inGit("/a", "/b"), func() {
			s.isOn("x", "y")
			assert.Contains(s.T, s.pause(), "Z an incident")
		})
		applyFromGit(s.Namespace, s.inGit("/renamed", "/added", "/b"))
		s.isOn("x", "x", "y")

		s.command(0, "unpin")
		s.command(0, "resume")
		s.writeInEveryWay(s.inGit("/a", "/b"), func() {
			s.isOn("web-1", "web-1")
			assert.Empty(s.T, s.pause())
		})
	})
}

func TestPinsStayOnTheirPathsWhenTheseAreRenumbered(t *testing.T) {
	inEachForm(t, []string{"/a", "/b"}, func(s site) {
		s.command(0, "pin", "--to=x", "--slot", s.slot(0))
		s.command(0, "pin", "--to=y", "--slot", s.slot(1))
		applyFromGit(s.Namespace, s.inGit("/new", "/a", "/b"))
		s.isOn("web-1", "x", "y")
		assert.Contains(s.T, s.command(1, "undo"), "the route has changed since that move")
		applyFromGit(s.Namespace, s.inGit("/b", "/a"), "--server-side", "--force-conflicts")
		s.isOn("y", "x")
		applyFromGit(s.Namespace, s.inGit("/b"), "--server-side", "--force-conflicts")
		s.isOn("y")
		applyFromGit(s.Namespace, s.inGit("/b", "/a"), "--server-side", "--force-conflicts")
		s.isOn("y", "web-1")
		assert.Empty(s.T, suite.Run(s.T, 0, "--httproutes", "-n", s.Name).Writes())
		assert.Equal(s.T, []string{"pin web-1 y", "pin web-1 x"}, causesOf(s.Namespace, story.RouteName))
	})
}

// The release before wrote numbered annotations, under the same field managers.
func TestNumberedPinsAndEarlierPausesHoldUntilTheCommandsLiftThem(t *testing.T) {
	inEachForm(t, []string{"/a", "/b"}, func(s site) {
		annotate := func(manager string, pairs ...string) {
			name := keys.FromObject(s.stored()).Kind.Resource().Resource + "/" + story.RouteName
			suite.Kubectl(s.T, append([]string{"annotate", "-n", s.Name, name, "--field-manager", manager}, pairs...)...)
		}
		annotate("ingress-reconciler-pin", "myorg.io/backend-match-pin-"+s.slot(0)+"=x", "myorg.io/backend-match-pin-"+s.slot(1)+"=y")
		annotate("ingress-reconciler-pause", "myorg.io/reconcile-pause="+record.FormatTime(time.Now().Add(time.Hour))+" an incident")
		require.NoError(s.T, suite.Cluster().NextSecond(s.T.Context()))
		s.AddService("web-2", "app=web")
		applyFromGit(s.Namespace, s.inGit("/a", "/b"))
		run := func() string { return suite.Run(s.T, 0, "--httproutes", "-n", s.Name).Outcomes()[story.RouteName] }
		assert.Equal(s.T, "pinned", run())
		s.isOn("x", "y")

		s.command(0, "unpin", "--slot", s.slot(0))
		s.isOn("web-1", "y")
		s.command(0, "unpin")
		assert.Equal(s.T, "held", run())
		s.isOn("web-1", "web-1")
		s.command(0, "resume")
		assert.Equal(s.T, "repaired", run())
		s.isOn("web-2", "web-2")
	})
}

func TestTheCommandsSucceedBesideABusyWriter(t *testing.T) {
	s := newSite(suite.SetUp(t), story.Ingress, "/")
	busy, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	writing.Go(func() {
		t.Run("writer", func(t *testing.T) {
			for n := 0; busy.Err() == nil; n++ {
				suite.Kubectl(t, "annotate", "--overwrite", "-n", s.Name, "ingress/"+story.RouteName, fmt.Sprint("count=", n))
			}
		})
	})
	for range 2 {
		s.command(0, "pin", "--to=x")
		s.isOn("x")
		s.command(0, "pause")
		s.command(0, "unpin")
		s.isOn("web-1")
		s.command(0, "resume")
	}
}

func TestPinAndUnpinTryAgainWhenTheSpecChangesBeforeTheirWrite(t *testing.T) {
	s := newSite(suite.SetUp(t), story.Ingress, "/")
	var attempts atomic.Int32
	isPinWrite := func(r *http.Request) bool { return r.URL.Query().Get("fieldManager") == route.PinManager }
	proxy := suite.NewProxy(t, suite.On(isPinWrite, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if n := attempts.Add(1); n%3 != 0 {
			_, err := s.TryPatch(story.RouteName, fmt.Sprintf(`{"spec": {"ingressClassName": "class-%d"}}`, n))
			assert.NoError(t, err)
		}
		server.ServeHTTP(w, r)
	}))
	proxied, err := clientcmd.BuildConfigFromFlags("", strings.TrimPrefix(proxy.Flag, "--kubeconfig="))
	require.NoError(t, err)
	tenant, err := clientcmd.BuildConfigFromFlags("", s.Tenant())
	require.NoError(t, err)
	proxied.BearerToken = tenant.BearerToken
	kubeconfig := suite.WriteKubeconfig(t, proxied)

	suite.ByHand(t, kubeconfig, 0, "pin", "-n", s.Name, story.RouteName, "--to=x")
	s.isOn("x")
	suite.ByHand(t, kubeconfig, 0, "unpin", "-n", s.Name, story.RouteName)
	s.isOn("web-1")
	assert.EqualValues(t, 6, attempts.Load())
}

func TestTheClassicPoliciesKeepAPauseAndTakeNoPin(t *testing.T) {
	suite.UsePolicies(t, stack.Policies(route.Classic))
	s := newSite(suite.NewNamespace(t), story.Classic, "/")
	s.command(0, "pause", "--reason=an incident")
	s.writeInEveryWay(s.inGit("/"), func() { assert.Contains(t, s.pause(), "Z an incident") })
	s.command(0, "resume")
	assert.Empty(t, s.pause())

	assert.Contains(t, s.command(1, "pin"), "the classic policies have no pins")
	// A tenant cannot read which policies are in force.
	assert.Contains(t, suite.ByHand(t, s.Tenant(), 1, "pin", story.RouteName), "nothing was pinned")
	assert.NotContains(t, s.stored().GetAnnotations(), keys.PinsKey())
}
