//go:build e2e && unix

package run

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/e2e/internal/suite"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// outage is a way in which Kyverno is down.
type outage string

const (
	hanging         outage = "hanging"
	killed          outage = "killed"
	withoutWebhooks outage = "without webhooks"
)

// begin needs the outages to come in the order of their constants.
func (o outage) begin(t *testing.T) {
	switch o {
	case hanging:
		require.NoError(t, suite.Cluster().Kyverno.Signal(syscall.SIGSTOP))
	case killed:
		suite.Cluster().Kyverno.Kill()
	case withoutWebhooks:
		suite.RemoveWebhooks(t)
	}
}

// outageStory starts from a route that Git has applied, and that names web-1.
type outageStory struct {
	story
	kind   route.Kind
	during outage
}

// outageStories returns each story for each kind, with Kyverno killed and without its webhooks.
func outageStories(kinds []route.Kind, stories ...story) (all []outageStory) {
	for _, during := range []outage{killed, withoutWebhooks} {
		for _, kind := range kinds {
			for _, s := range stories {
				all = append(all, outageStory{s, kind, during})
			}
		}
	}
	return all
}

// playOutages plays all the stories before one restart of Kyverno, as that takes seconds. Afterwards Git applies each route again.
func playOutages(t *testing.T, flavor route.Flavor, stories []outageStory) {
	scenes := make([]scene, len(stories))
	for i, story := range stories {
		s := scene{suite.NewNamespace(t), story.kind}
		s.AddService("web-1", "app=web")
		s.apply(s.inGit("app=web"), "web-1")
		scenes[i] = s
	}
	play := func(t *testing.T, i int, act func(scene)) {
		t.Run(fmt.Sprintf("%s/%s/%s", stories[i].during, stories[i].kind, stories[i].name), func(t *testing.T) {
			s := scenes[i]
			s.T = t
			act(s)
		})
	}
	t.Run("meanwhile", func(t *testing.T) {
		t.Cleanup(func() {
			suite.Cluster().Kyverno.Kill()
			suite.RestartKyverno(t, flavor)
		})
		for i, story := range stories {
			if i == 0 || story.during != stories[i-1].during {
				story.during.begin(t)
			}
			play(t, i, story.play)
		}
	})
	t.Run("afterwards", func(t *testing.T) {
		for i := range stories {
			play(t, i, meetsNoConflict)
		}
	})
}

func TestWhileKyvernoIsDown(t *testing.T) {
	both := []route.Kind{route.Ingress, route.HTTPRoute}
	repaired := story{"a watch repairs the route", isRepairedByAWatch}
	drained := story{"drain works", leavesADrainedService}
	paused := story{"pause works", waitsWhilePaused}

	t.Run("cel", func(t *testing.T) {
		many := suite.WithHTTPRoutes(t)
		repairsMany := addManyRoutes(many)
		frozen := suite.NewNamespace(t)
		frozen.AddStale("frozen")
		suite.Freeze(frozen, "frozen")
		stories := []outageStory{
			{repairsMany, route.Ingress, hanging},
			{repairsMany, route.Ingress, killed},
			{story{"other writes are refused", refusesOtherWrites}, route.Ingress, killed},
			{story{"another policy that fails closed blocks the repair", staysBlocked(frozen)}, route.Ingress, killed},
			{story{"one flag turns direct writes off", waitsForKyverno(report.Failed)}, route.Ingress, killed},
		}
		stories = append(stories, outageStories(both, repaired, drained, paused,
			story{"pin, unpin and undo work", followsPins},
			story{"the binary is killed between its two writes", losesTheSecondWrite},
		)...)
		playOutages(t, route.CEL, append(stories,
			outageStory{repairsMany, route.Ingress, withoutWebhooks},
			outageStory{story{"one flag turns direct writes off", waitsForKyverno(report.NotMutated)}, route.Ingress, withoutWebhooks},
		))
	})
	t.Run("classic", func(t *testing.T) {
		suite.UsePolicies(t, stack.Policies(route.Classic))
		playOutages(t, route.Classic, outageStories(both[:1], repaired, drained, paused))
	})
}

// subcommand runs one on the scene's route as an administrator, and requires that it succeeds.
func (s scene) subcommand(name string, args ...string) string {
	s.T.Helper()
	return suite.AsAdmin(s.T, 0, append([]string{name, s.Name + "/web", "--kind", string(s.kind)}, args...)...)
}

func (s scene) managers() (names []string) {
	for _, entry := range s.stored().GetManagedFields() {
		names = append(names, entry.Manager)
	}
	return names
}

// runInOutage makes a pass that has to write the route, and so fails.
func (s scene) runInOutage(outcome report.Outcome, want string) {
	s.T.Helper()
	result := suite.Run(s.T, 1, s.flags()...)
	require.Equal(s.T, map[string]string{"web": string(outcome)}, result.Outcomes())
	require.Equal(s.T, want, s.backends())
}

func stopInOutage(w suite.Watching) {
	w.T.Helper()
	require.NoError(w.T, w.Cmd.Process.Signal(syscall.SIGTERM))
	assert.Contains(w.T, w.Wait(1).Stderr.String(), "routes were written directly, as Kyverno is down")
}

func isRepairedByAWatch(s scene) {
	w := suite.Watch(s.T, suite.Reconciler(), s.flags()...)
	s.DeleteService("web-1")
	began := time.Now()
	s.AddService("web-2", "app=web")
	suite.Eventually(s.T, "the repair", func() bool { return s.backends() == "web-2" })
	s.T.Logf("repaired %s after the new Service was sent", time.Since(began).Round(time.Millisecond))

	w.AwaitOutcome("repaired", 1)
	assert.Subset(s.T, suite.Scrape(s.T, http.DefaultClient, w.URL, ""), map[string]float64{"kyverno_down": 1, "last_run_success": 0})
	stopInOutage(w)
	assert.Contains(s.T, w.Results[0].Reason, "web-1 -> web-2, written directly as Kyverno is down")
	events := s.Events("BackendUpdated")
	require.Len(s.T, events, 1)
	assert.Contains(s.T, events[0].Message, "written directly")
	assert.Equal(s.T, []string{"gone web-1 -> web-2"}, s.moves())
	assert.Contains(s.T, s.home(), " web-2 ")
	assert.Contains(s.T, s.managers(), "git")
	assert.NotContains(s.T, s.managers(), route.DirectManager)
}

// addManyRoutes returns a story that replaces the Service of 200 routes, and can be played again.
func addManyRoutes(ns suite.Namespace) story {
	const routes = 200
	release := 0
	ns.AddService("web-0", "app=web")
	require.NoError(ns.T, suite.InParallel(routes, func(i int) error {
		_, err := ns.TryCreate(stack.Ingress(fmt.Sprint("web", i), "app=web"))
		return err
	}))
	return story{"one pass repairs 200 routes", func(s scene) {
		ns.T = s.T
		release++
		next := fmt.Sprint("web-", release)
		ns.ReplaceService(fmt.Sprint("web-", release-1), next, "app=web")
		began := time.Now()
		result := suite.Run(s.T, 1, "-n", ns.Name)
		toKyverno, direct := result.RoutePatches()
		s.T.Logf("%d routes in %s, with %d requests to Kyverno", routes, time.Since(began).Round(time.Millisecond), toKyverno)
		assert.Equal(s.T, routes, result.Summary["repaired"])
		assert.Equal(s.T, next, ns.Backend("web199"))
		assert.Equal(s.T, 2*routes, direct)
		assert.Less(s.T, toKyverno, routes/5)
	}}
}

func leavesADrainedService(s scene) {
	s.AddService("web-next", "app=web")
	w := suite.Watch(s.T, suite.Reconciler(), s.flags()...)
	suite.AsAdmin(s.T, 0, "drain", s.Name+"/web-1", "--timeout=1m")
	assert.Equal(s.T, "web-next", s.backends())
	w.AwaitOutcome("repaired", 1)
	stopInOutage(w)
}

func waitsWhilePaused(s scene) {
	s.subcommand("pause", "--reason=incident")
	assert.Contains(s.T, s.stored().GetAnnotations()[keys.PauseKey()], "incident")
	s.addNewer("web-2", "app=web", "r")
	result := suite.Run(s.T, 0, append(s.flags(), "--dry-run=client")...)
	assert.Equal(s.T, map[string]string{"web": "held"}, result.Outcomes())

	s.subcommand("resume")
	s.runInOutage(report.Repaired, "web-2")
}

func followsPins(s scene) {
	s.AddService("spare", "app=spare")
	assert.Contains(s.T, s.subcommand("pin", "--to=spare", "--dry-run"), "goes from web-1 to spare (dry run)")
	assert.Equal(s.T, "web-1", s.backends())
	s.subcommand("pin", "--to=spare")
	assert.Equal(s.T, "spare", s.backends())
	s.subcommand("unpin")
	assert.Equal(s.T, "web-1", s.backends())

	s.addNewer("web-2", "app=web", "r")
	s.runInOutage(report.Repaired, "web-2")
	s.subcommand("undo")
	assert.Equal(s.T, "web-1", s.backends())
	assert.NotContains(s.T, s.managers(), route.DirectManager)
}

func losesTheSecondWrite(s scene) {
	s.ReplaceService("web-1", "web-2", "app=web")
	var writes atomic.Int32
	isSecond := func(r *http.Request) bool { return suite.IsDirectWrite(r) && writes.Add(1) == 2 }
	stuck := suite.NewProxy(s.T, suite.On(isSecond, suite.Hang))
	running := suite.Begin(s.T, append(s.flags(), stuck.Flag)...)
	suite.Eventually(s.T, "the second write", func() bool { return writes.Load() == 2 })
	require.NoError(s.T, running.Cmd.Process.Kill())
	running.Wait(-1)
	require.Contains(s.T, s.managers(), route.DirectManager)

	s.run(report.Current, "web-2")
	assert.NotContains(s.T, s.managers(), route.DirectManager)
	assert.Empty(s.T, suite.Run(s.T, 0, s.flags()...).Writes())
}

func refusesOtherWrites(s scene) {
	_, err := s.TryPatch("web", `{"metadata":{"labels":{"a":"b"}}}`)
	assert.ErrorContains(s.T, err, "failed calling webhook")
}

func staysBlocked(frozen suite.Namespace) func(scene) {
	return func(s scene) {
		result := suite.Run(s.T, 1, "-n", frozen.Name)
		assert.Equal(s.T, map[string]string{"frozen": "failed"}, result.Outcomes())
		assert.Contains(s.T, result.Results[0].Reason, "freeze")
		assert.Equal(s.T, "frozen-old", frozen.Backend("frozen"))
	}
}

func waitsForKyverno(outcome report.Outcome) func(scene) {
	return func(s scene) {
		s.ReplaceService("web-1", "web-2", "app=web")
		result := suite.Run(s.T, 1, append(s.flags(), "--direct-writes=false")...)
		assert.Equal(s.T, map[string]string{"web": string(outcome)}, result.Outcomes())
		suite.AsAdmin(s.T, 1, "pin", s.Name+"/web", "--to=web-2", "--direct-writes=false")
		assert.Equal(s.T, "web-1", s.backends())
		s.runInOutage(report.Repaired, "web-2")
	}
}

// meetsNoConflict applies the route again without force. That must change nothing, and leave a run nothing to do.
func meetsNoConflict(s scene) {
	before := s.stored()
	body, err := json.Marshal(s.inGit("app=web"))
	require.NoError(s.T, err)
	// Kyverno loads the policies for each kind by themselves.
	suite.Eventually(s.T, "the policy in force", func() bool {
		err := s.patch(types.ApplyPatchType, string(body), metav1.PatchOptions{FieldManager: "git", DryRun: suite.DryCreate.DryRun})
		return err == nil || strings.Contains(err.Error(), "conflict")
	})
	require.NoError(s.T, s.patch(types.ApplyPatchType, string(body), metav1.PatchOptions{FieldManager: "git"}))
	assert.Equal(s.T, before.GetGeneration(), s.stored().GetGeneration())
	assert.Equal(s.T, before.GetAnnotations(), s.stored().GetAnnotations())
	suite.Run(s.T, 0, s.flags()...)
	assert.Equal(s.T, before.GetGeneration(), s.stored().GetGeneration())
}
