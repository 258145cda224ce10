package selector_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

const (
	probeHoldTime = 5 * time.Minute
	maxProbed     = 16
)

const notAccepting = "it does not accept connections yet"

func heldByRecordUntil(until string) string {
	return "a probe found that it does not accept connections, which counts until " + until
}

func TestThreeRefusalsLoseTheSlotAndARunWithoutProbesKeepsThat(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("a-twin", fixture.Production)
		w.Probe(1)
		w.Replies("prod", selector.Refused)
		w.Probe(2)
		w.RunsTo("prod")
		w.Probe(1)
		w.Explains("*a-twin is the closest to home", "prod has stopped accepting connections")
		w.RunsTo("a-twin")
		w.HasHistory("refusing #0: prod -> a-twin")

		until := w.In(probeHoldTime)
		w.Probes = nil
		w.Pass(time.Minute)
		w.IsHeld("a-twin", "prod", heldByRecordUntil(until))
	})
}

func TestProbesThatCannotBeComparedMoveNothing(t *testing.T) {
	for name, rounds := range map[string][][2]selector.Reply{
		"timeouts":                    {{selector.Accepted, selector.Accepted}, {selector.TimedOut, selector.Accepted}, {selector.TimedOut, selector.Accepted}, {selector.TimedOut, selector.Accepted}},
		"never seen to accept":        {{selector.Refused, selector.Accepted}, {selector.Refused, selector.Accepted}, {selector.Refused, selector.Accepted}},
		"no other accepts":            {{selector.Accepted, selector.Accepted}, {selector.Refused, selector.Refused}, {selector.Refused, selector.Refused}, {selector.Refused, selector.Refused}},
		"refusals that are not a run": {{selector.Accepted, selector.Accepted}, {selector.Refused, selector.Accepted}, {selector.Refused, selector.Accepted}, {selector.TimedOut, selector.Accepted}, {selector.Refused, selector.Accepted}},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
				w.StartOn("a", fixture.Production, fixture.Selecting())
				w.Add("b", fixture.Production)
				for _, round := range rounds {
					w.Replies("a", round[0])
					w.Replies("b", round[1])
					w.Probe(1)
					w.RunsTo("a")
				}
			})
		})
	}
}

func TestAJobWithOlderProbesDoesNotUndoTheReturnThatAnotherMade(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("a-twin", fixture.Production)
		w.Probe(1)
		w.Replies("prod", selector.Refused)
		w.Probe(3)
		w.RunsTo("a-twin")
		w.Pass(time.Minute)

		older := w.Probes
		w.Probes = nil
		w.Replies("prod", selector.Accepted)
		w.Probe(1)
		w.RunsTo("prod")

		w.Probes = older
		w.RunsTo("prod")
		// Refusals that outlast the doubt are believed.
		w.Now = w.Decide().Expires
		w.RunsTo("a-twin")
	})
}

func TestARescuePassesOverAServiceThatRefuses(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production)
		w.Add("c", fixture.Production)
		w.Replies("c", selector.Refused)
		w.Probe(1)
		w.Remove("a")
		w.Explains("*b is the best that can be had", "c is preferred, and the move to it is held")
		w.RunsTo("b")
		w.Probes = nil
		w.IsHeld("b", "c", heldByRecordUntil(w.In(probeHoldTime)))
	})
}

func TestARunWithoutProbesObeysTheHoldOfEachGroup(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		slotWord := map[bool]string{false: "path", true: "rule"}[w.Gateway]
		w.Add("canary-1", "app=canary")
		w.StartOn("prod-1", fixture.Production, fixture.Selecting(fmt.Sprintf("match-labels-%s-1", slotWord), "app=canary"), "/>prod-1", "/canary>canary-1")
		w.Add("prod-2", fixture.Production)
		w.Add("canary-2", "app=canary")
		w.Replies("prod-2", selector.Refused)
		w.Replies("canary-2", selector.Refused)
		w.Probe(1)
		w.RunsTo("prod-1", "canary-1")
		w.Probes = nil
		w.RunsTo("prod-1", "canary-1")
	})
}

func TestOnlyTheClusterIPsOfSeveralCandidatesAreProbed(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.Selecting())
		w.Probes = selector.Probes{}
		w.Add("db", "app=db")
		assert.Empty(w, w.Decide().Probed)
		w.Add("b", fixture.Production)
		w.Add("external", fixture.Production, fixture.External)
		w.Add("headless", fixture.Production, fixture.Headless)
		assert.Equal(w, []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:80"), netip.MustParseAddrPort("10.0.0.3:80")}, w.Decide().Probed)
		for i := range 20 {
			w.Add(fmt.Sprint("web-", i), fixture.Production)
		}
		assert.Len(w, w.Decide().Probed, maxProbed)
	})
}

func TestAMoveWaitsUntilTheNewServiceAccepts(t *testing.T) {
	for _, n := range []fixture.Notes{fixture.Selecting(), fixture.ByNewest} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.StartOn("a", fixture.OfCluster("blue"), n)
			w.Add("b", fixture.OfCluster("blue"))
			w.Replies("b", selector.Refused)
			w.Probes = selector.Probes{}
			w.IsHeld("a", "b", "its probe has yet to end")
			assert.True(w, w.Decide().AwaitsProbe())
			before := w.Stamps
			for range 6 {
				w.Probe(1)
				w.IsHeld("a", "b", notAccepting)
			}
			assert.Equal(w, before+1, w.Stamps)
			w.Replies("b", selector.Accepted)
			w.Probe(1)
			w.RunsTo("b")
			assert.NotContains(w, w.Route().Record.State, "hold=")
		})
	}
}

func TestARunWithoutProbesObeysAHoldUntilItExpires(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production)
		w.Replies("b", selector.TimedOut)
		w.Probe(1)
		w.Run()
		assert.Equal(w, w.In(probeHoldTime/2), record.FormatTime(w.Decide().Expires))
		w.Pass(probeHoldTime / 2)
		w.Run()
		w.Probes = nil
		w.IsHeld("a", "b", heldByRecordUntil(w.In(probeHoldTime)))
		w.Pass(probeHoldTime)
		w.RunsTo("b")
	})
}

func TestWhereEveryProbeEndsAlikeReadinessAloneDecides(t *testing.T) {
	for _, reply := range []selector.Reply{selector.Accepted, selector.Refused, selector.TimedOut} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			w.StartOn("a", fixture.Production, fixture.ByNewest)
			w.Add("b", fixture.Production)
			w.Replies("a", reply)
			w.Replies("b", reply)
			w.Probe(3)
			w.RunsTo("b")
			w.Pods("b", 0, 0)
			w.Probe(1)
			w.RunsTo("a")
		})
	}
}

func TestARescueWithoutProbesPassesOverAServiceThatIsHeld(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production)
		w.Add("c", fixture.Production)
		w.Replies("c", selector.Refused)
		w.Probe(1)
		w.Run()
		w.Probes = nil
		w.Remove("a")
		w.RunsTo("b")
	})
}

func TestAServiceWithoutAClusterIPNeedsNoProbe(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("a", fixture.Production, fixture.ByNewest)
		w.Add("b", fixture.Production, fixture.Headless)
		w.Probes = selector.Probes{}
		w.RunsTo("b")
	})
}

func TestOnlyServicesThatTheSlotCouldMoveToAreProbed(t *testing.T) {
	nodeLocal := func(s *corev1.Service) { s.Spec.InternalTrafficPolicy = new(corev1.ServiceInternalTrafficPolicyLocal) }
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web", fixture.Production, fixture.Selecting())
		w.Add("preview", fixture.Preview)
		w.Add("unready", fixture.Production)
		w.Pods("unready", 0, 1)
		w.Probe(1)
		assert.Empty(w, w.Decide().Probed)

		w.Add("local", fixture.Production, nodeLocal)
		w.Add("twin", fixture.Production)
		assert.Equal(w, []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:80"), netip.MustParseAddrPort("10.0.0.5:80")}, w.Decide().Probed)
	})
}

func TestATCPRouteIsProbedOnlyWhileAPlannedMoveWaitsForIt(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	probed := func() []netip.AddrPort {
		r := w.Route()
		r.Kind = route.TCPRoute
		return selector.Decide(r, w.Catalog(), selector.Observation{Now: w.Now, Probes: selector.Probes{}}).Probed
	}
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("twin", fixture.Production)
	assert.Empty(t, probed())

	w.Add("web-2", fixture.Production)
	w.Pause(time.Minute, "")
	assert.Empty(t, probed(), "the move waits for a pause")
	w.Pass(time.Minute)
	assert.Equal(t, []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:80"), netip.MustParseAddrPort("10.0.0.3:80")}, probed())

	w.RunsTo("web-2")
	assert.Empty(t, probed())
}

// startHeld leaves the route on web-1, with a recorded hold on web-2, and returns when that ends. The next probes are a new Job's.
func startHeld(w *fixture.World) (until string) {
	w.StartOn("web-1", fixture.Production, fixture.Selecting())
	w.Add("web-2", fixture.Production)
	w.Replies("web-2", selector.Refused)
	w.Probe(1)
	w.RunsTo("web-1")
	w.Probes = nil
	return w.In(probeHoldTime)
}

func TestAJobThatSeesNoServiceAcceptObeysAHoldAndDoesNotRenewIt(t *testing.T) {
	for _, reply := range []selector.Reply{selector.Refused, selector.TimedOut} {
		fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
			until := startHeld(w)
			w.Replies("web-1", reply)
			w.Replies("web-2", reply)
			for range 4 {
				w.Probe(3)
				w.IsHeld("web-1", "web-2", heldByRecordUntil(until))
				w.Pass(time.Minute)
			}
			w.Pass(time.Minute)
			w.RunsTo("web-2")
		})
	}
}

func TestAHoldEndsOnceItsServiceAccepts(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		startHeld(w)
		w.Replies("web-1", selector.TimedOut)
		w.Replies("web-2", selector.Accepted)
		w.Probe(1)
		w.RunsTo("web-2")
	})
}

func TestAServiceThatWasNeverSeenToAcceptIsLeftOnlyForANewerOneOfItsShape(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("web-0", "app=web version=0")
		w.Add("web-1", "app=web version=1")
		w.Inherit(fixture.Selecting(), "/>web-1")
		w.Add("web-next", "app=web version=2")
		w.Replies("web-1", selector.Refused)
		w.Probe(3)
		w.RunsTo("web-1")

		w.Add("web-2", "app=web version=2")
		w.Probe(1)
		w.RunsTo("web-2")
		w.HasHistory("refusing #0: web-1 -> web-2")
	})
}

func TestAServiceThatRefusesIsNotLeftForOneWithOtherLabels(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("twin", fixture.Production)
		w.Add("preview", fixture.Preview)
		w.Probe(1)
		w.Replies("web-1", selector.Refused)
		w.Replies("twin", selector.Refused)
		w.Probe(3)
		w.RunsTo("web-1")
	})
}

func TestOneRunPassesOverASuccessorThatTimesOut(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.Add("web-3", fixture.Production)
		w.Replies("web-3", selector.TimedOut)
		w.Probe(1)
		w.IsHeld("web-2", "web-3", notAccepting)
	})
}

func TestAShortOutageDoesNotStrandTheRouteOnAServiceThatRefuses(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.Replies("web-2", selector.Refused)
		w.Probe(3)
		w.IsHeld("web-1", "web-2", notAccepting)

		w.Pods("web-1", 0, 1)
		w.Probe(1)
		w.RunsTo("web-1")

		w.Replies("web-2", selector.Accepted)
		w.Probe(1)
		w.RunsTo("web-2")
	})
}

func TestEverySuccessorThatRefusesIsHeld(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		for _, name := range []string{"web-2", "web-3"} {
			w.Add(name, fixture.Production)
			w.Replies(name, selector.Refused)
		}
		w.Probe(3)
		w.IsHeld("web-1", "web-3", notAccepting)

		// A new Job, all of whose connections are refused.
		w.Probes = nil
		w.Replies("web-1", selector.Refused)
		w.Probe(3)
		w.RunsTo("web-1")
	})
}
