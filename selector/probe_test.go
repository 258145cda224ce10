package selector

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const notAccepting = "it does not accept connections yet"

func heldByRecordUntil(until string) string {
	return "a probe found that it does not accept connections, which counts until " + until
}

func TestAMoveWaitsUntilTheNewServiceAccepts(t *testing.T) {
	for _, n := range []notes{selecting(), byNewest} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("a", ofCluster("blue"), n)
			w.add("b", ofCluster("blue"))
			w.replies("b", Refused)
			w.probes = Probes{}
			w.isHeld("a", "b", "its probe has yet to end")
			assert.True(w, w.decide().AwaitsProbe())
			before := w.stamps
			for range 6 {
				w.probe(1)
				w.isHeld("a", "b", notAccepting)
			}
			assert.Equal(w, before+1, w.stamps)
			w.replies("b", Accepted)
			w.probe(1)
			w.runsTo("b")
			assert.NotContains(w, w.route().Record().State, "hold=")
		})
	}
}

func TestARunWithoutProbesObeysAHoldUntilItExpires(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.replies("b", TimedOut)
		w.probe(1)
		w.run()
		assert.Equal(w, w.in(probeHoldTime/2), formatTime(w.decide().Expires))
		w.pass(probeHoldTime / 2)
		w.run()
		w.probes = nil
		w.isHeld("a", "b", heldByRecordUntil(w.in(probeHoldTime)))
		w.pass(probeHoldTime)
		w.runsTo("b")
	})
}

func TestThreeRefusalsLoseTheSlotAndARunWithoutProbesKeepsThat(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.probe(1)
		w.replies("prod", Refused)
		w.probe(2)
		w.runsTo("prod")
		w.probe(1)
		w.explains("*a-preview is the best that can be had", "prod has stopped accepting connections")
		w.runsTo("a-preview")
		w.hasHistory("refusing #0: prod -> a-preview")

		until := w.in(probeHoldTime)
		w.probes = nil
		w.pass(time.Minute)
		w.isHeld("a-preview", "prod", heldByRecordUntil(until))
	})
}

func TestProbesThatCannotBeComparedMoveNothing(t *testing.T) {
	for name, rounds := range map[string][][2]Reply{
		"timeouts":                    {{Accepted, Accepted}, {TimedOut, Accepted}, {TimedOut, Accepted}, {TimedOut, Accepted}},
		"never seen to accept":        {{Refused, Accepted}, {Refused, Accepted}, {Refused, Accepted}},
		"no other accepts":            {{Accepted, Accepted}, {Refused, Refused}, {Refused, Refused}, {Refused, Refused}},
		"refusals that are not a run": {{Accepted, Accepted}, {Refused, Accepted}, {Refused, Accepted}, {TimedOut, Accepted}, {Refused, Accepted}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, everyForm, func(w *world) {
				w.startOn("a", production, selecting())
				w.add("b", preview)
				for _, round := range rounds {
					w.replies("a", round[0])
					w.replies("b", round[1])
					w.probe(1)
					w.runsTo("a")
				}
			})
		})
	}
}

func TestWhereEveryProbeEndsAlikeReadinessAloneDecides(t *testing.T) {
	for _, reply := range []Reply{Accepted, Refused, TimedOut} {
		simulate(t, everyForm, func(w *world) {
			w.startOn("a", production, byNewest)
			w.add("b", production)
			w.replies("a", reply)
			w.replies("b", reply)
			w.probe(3)
			w.runsTo("b")
			w.pods("b", 0, 0)
			w.probe(1)
			w.runsTo("a")
		})
	}
}

func TestARescuePassesOverAServiceThatRefuses(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.add("c", production)
		w.replies("c", Refused)
		w.probe(1)
		w.remove("a")
		w.explains("*b is the best that can be had", "c does not accept connections")
		w.runsTo("b")
		w.probes = nil
		w.isHeld("b", "c", heldByRecordUntil(w.in(probeHoldTime)))
	})
}

func TestARescueWithoutProbesPassesOverAServiceThatIsHeld(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production)
		w.add("c", production)
		w.replies("c", Refused)
		w.probe(1)
		w.run()
		w.probes = nil
		w.remove("a")
		w.runsTo("b")
	})
}

func TestARunWithoutProbesObeysTheHoldOfEachSlot(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("canary-1", preview)
		w.startOn("prod-1", production, selecting(), "/>prod-1", "/canary>canary-1")
		w.add("prod-2", production)
		w.add("canary-2", preview)
		w.replies("prod-2", Refused)
		w.replies("canary-2", Refused)
		w.probe(1)
		w.runsTo("prod-1", "canary-1")
		w.probes = nil
		w.runsTo("prod-1", "canary-1")
	})
}

func TestAJobWithOlderProbesDoesNotUndoTheReturnThatAnotherMade(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("prod", production, selecting())
		w.add("a-preview", preview)
		w.probe(1)
		w.replies("prod", Refused)
		w.probe(3)
		w.runsTo("a-preview")
		w.pass(time.Minute)

		older := w.probes
		w.probes = nil
		w.replies("prod", Accepted)
		w.probe(1)
		w.runsTo("prod")

		w.probes = older
		w.runsTo("prod")
		// Refusals that outlast the doubt are believed.
		w.now = w.decide().Expires
		w.runsTo("a-preview")
	})
}

func TestAMoveThatWasMadeWhileBothRefusedIsTakenBackIfOnlyTheOldOneRecovers(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", ofCluster("blue"), selecting())
		w.add("b", ofCluster("blue"))
		w.replies("b", Refused)
		w.probe(1)
		w.replies("a", Refused)
		w.probe(3)
		w.runsTo("b")
		w.replies("a", Accepted)
		w.probe(3)
		w.runsTo("a")
		w.pass(time.Hour)
		w.isHeld("a", "b", notAccepting)
	})
}

func TestOnlyTheClusterIPsOfSeveralCandidatesAreProbed(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("db", "app=db")
		assert.Empty(w, w.decide().Probed)
		w.add("b", preview)
		w.add("external", preview, external)
		w.add("headless", preview, headless)
		assert.Equal(w, []netip.AddrPort{netip.MustParseAddrPort("10.0.0.1:80"), netip.MustParseAddrPort("10.0.0.3:80")}, w.decide().Probed)
		for i := range 20 {
			w.add(fmt.Sprint("web-", i), preview)
		}
		assert.Len(w, w.decide().Probed, maxProbed)
	})
}

func TestAServiceWithoutAClusterIPNeedsNoProbe(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.startOn("a", production, byNewest)
		w.add("b", production, headless)
		w.probes = Probes{}
		w.runsTo("b")
	})
}

func TestATenantClustersLeftoverIsAWayBackOnlyIfItAccepts(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("leftover", ofCluster("blue"), selecting())
		w.add("current", ofCluster("blue"))
		w.runsTo("current")
		w.replies("leftover", Refused)
		w.add("another", "app=web "+clusterLabel+"=blue")
		w.remove("current")
		w.runsTo("another")
		w.pass(time.Hour)
		w.runsTo("another")

		w.probe(1)
		assert.False(w, w.slot().Held())
		w.replies("leftover", Accepted)
		w.probe(1)
		w.runsTo("leftover")
	})
}
