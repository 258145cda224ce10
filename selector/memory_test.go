package selector_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func TestNoticeRecordsAPinAndMovesNothing(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("web-2", fixture.Production)
		w.Add("spare", "app=other")
		w.Pin("spare")
		decision := selector.Notice(w.Route(), w.Catalog(), w.Now)
		require.Empty(w, w.Write(w.Stamp(decision)).Refusal)
		w.IsOn("spare", "web-1")
		w.HasHistory("pin #0: web-1 -> spare")
		w.RunsTo("spare", "web-2")
	})
}

func TestUndatedLinesAreBoundedWhileNoRunComes(t *testing.T) {
	const maxUndatedLines = 80
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.StartOn("web-0", fixture.Production, fixture.ByRoundRobin)
	for i := range 2 * maxUndatedLines {
		w.Remove(fmt.Sprint("web-", i))
		w.Add(fmt.Sprint("web-", i+1), fixture.Production)
		w.Apply(fixture.ByRoundRobin)
	}
	assert.Len(t, strings.Split(w.Route().Record.History, "\n"), maxUndatedLines)
	assert.Len(t, w.Decide().Noticed, record.MaxMoves)
}

func TestEachMoveOfAListIsRecordedWithItsCause(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.StartOn("a", fixture.Production, fixture.ByRoundRobin)
	w.Add("b", fixture.Production)
	w.Apply(fixture.ByRoundRobin)
	w.Pin("b")
	w.Pin("")
	assert.Equal(t, "- unpin rule-0: b -> a,b\n- pin rule-0: a,b -> b\n- apply rule-0: a -> a,b", w.Route().Record.History)
	assert.Len(t, w.Decide().Noticed, 3)

	w.Add("c", fixture.Production)
	w.Run()
	w.HasHistory("list #0: a,b -> a,b,c", "unpin #0: b -> a,b", "pin #0: a,b -> b", "apply #0: a -> a,b")
	assert.Len(t, record.Moves(w.Route().Record.History), 4)
}

func TestOneWriteIsOneMoveWhateverItsSlotsTake(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	mixed := fixture.Selecting("strategy-rule-1", "round-robin", "strategy-rule-2", "round-robin")
	w.StartOn("a", fixture.Production, mixed, "/", "/1", "/2")
	w.Remove("a")
	w.Add("b", fixture.Production)
	w.Apply(mixed, "/", "/1", "/2")
	w.Run()
	w.HasHistory("apply #0,#1,#2: a -> b")
	assert.Len(t, record.Moves(w.Route().Record.History), 1)
}

func TestAChangedSelectorIsAMove(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.Add("blue", "app=blue")
		w.StartOn("green", fixture.Production, fixture.Selecting(), "/", "/api")
		w.Apply(fixture.Notes{"match-labels": "app=blue"}, "/", "/api")
		w.RunsTo("blue", "blue")
		w.HasHistory("apply #0,#1: green -> blue")
	})
}

func TestEachApplyBetweenTwoRunsIsAMove(t *testing.T) {
	fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
		w.Add("b", "app=b")
		w.Add("c", "app=c")
		w.StartOn("a", fixture.Production, fixture.Selecting())
		w.Apply(fixture.Notes{"match-labels": "app=b"})
		w.Apply(fixture.Notes{"match-labels": "app=c"})
		w.Run()
		w.HasHistory("apply #0: b -> c", "apply #0: a -> b")
	})
}

func TestAListThatShrinksOrLosesItsWeightHasMoved(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.Add("a", "app=web v=1")
	w.StartOn("b", "app=web v=2", fixture.ByRoundRobin)
	w.Apply(fixture.Selecting("strategy", "first"))
	w.Apply(fixture.Selecting("strategy", "weighted", "weights", "v=1:0, v=2:100"))
	assert.Equal(t, "- apply rule-0: a -> b\n- apply rule-0: a,b -> a", w.Route().Record.History)
}

func TestARuleThatBecomesAListLeavesAllItsReferences(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.Add("a", fixture.Production)
	w.Inherit(fixture.Selecting(), "/>a,canary")
	w.Apply(fixture.ByRoundRobin)
	w.Run()
	w.HasHistory("apply #0: a,canary -> a")
}

func TestAHealthyOldRouteIsWrittenAtMostOnce(t *testing.T) {
	for name, c := range map[string]struct {
		notes       fixture.Notes
		own, beside string
		stamps      int
	}{
		"alone":                    {fixture.Selecting(), fixture.Production, "app=db", 1},
		"with a strategy":          {fixture.Selecting("strategy", "oldest"), fixture.Production, fixture.Preview, 0},
		"beside a preview":         {fixture.Selecting(), fixture.Production, fixture.Preview, 1},
		"of a tenant cluster":      {fixture.Selecting(), fixture.OfCluster("blue"), fixture.Preview, 1},
		"that names its cluster":   {fixture.Notes{"match-labels": fixture.ClusterLabel + "=blue"}, fixture.OfCluster("blue"), fixture.OfCluster("green"), 1},
		"beside another's Service": {fixture.ByNewest, fixture.OfCluster("blue"), fixture.OfCluster("green"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
				w.Add("own", c.own)
				w.Add("a", c.beside)
				w.Inherit(c.notes, "/>own", "/2>own")
				for range 3 {
					w.Probe(1)
					w.RunsTo("own", "own")
					w.Apply(c.notes, "/", "/2")
					w.Pass(time.Hour)
				}
				assert.Equal(w, c.stamps, w.Stamps)
				w.HasHistory()
			})
		})
	}
}

func TestANewRouteNeedsNoStamp(t *testing.T) {
	fixture.Simulate(t, fixture.CELForms, func(w *fixture.World) {
		w.Add("z-preview", fixture.Preview)
		w.StartOn("own", fixture.OfCluster("blue"), fixture.Selecting(), "/>own")
		assert.Zero(w, w.Stamps)
	})
}

func TestTheRecordIsWrittenInItsStoredFormat(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("prod", fixture.OfCluster("blue"), fixture.Selecting(), "/", "/2")
	w.Add("a-preview", fixture.Preview)
	w.Add("next", fixture.OfCluster("blue"))
	w.Pods("prod", 0, 0)
	w.Run()
	assert.Equal(t, route.Record{
		State: "8ebda2b5c1 d0a94b blue next - - failed=prod/2030-01-01T12:00:04Z/1 sent=prod/1",
		Home: "8ebda2b5c1 d0a94b next 2030-01-01T12:00:04Z - cluster.x-k8s.io/cluster-name=blue," +
			"cluster.x-k8s.io/tenant-service-name=s,cluster.x-k8s.io/tenant-service-namespace=n",
		History: "2030-01-01T12:00:04.020Z unready path-0,path-1: prod -> next",
	}, w.Route().Record)
}

func TestNoWriteWithoutAProposalChangesTheRecord(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.Run()
		before := w.Route().Record
		w.Write(w.Manifest(fixture.Selecting()))
		w.Annotate(fixture.Config.StateKey(), "edited")
		w.Annotate(fixture.Config.HomeKey(), "edited")
		w.Annotate(fixture.Config.HistoryKey(), "edited")
		assert.Equal(w, before, w.Route().Record)
	})
}

func TestADamagedRecordNeverStopsARescue(t *testing.T) {
	for name, damage := range map[string]func(line string) string{
		"noise":     func(string) string { return "{{ x }}\n\x00 \n" },
		"cut short": func(line string) string { return line[:22] },
		"too long":  func(line string) string { return strings.Repeat(line+"\n", 2000) },
		"repeated":  func(line string) string { return strings.Repeat(line+"\n", 600) },
		"bad fields": func(line string) string {
			return line + " back=b back=/ left= failed=b/never/x hold=b pinned=b/ sent=b/x later=1 ="
		},
		"far in the future": func(line string) string {
			return line + " hold=b/2999-01-01T00:00:00Z failed=b/2999-01-01T00:00:00Z/99999999999999999999"
		},
	} {
		t.Run(name, func(t *testing.T) {
			fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
				w.StartOn("a", fixture.OfCluster("blue"), fixture.ByNewest)
				text := damage(w.Route().Record.State)
				w.Stored.Kept[fixture.Config.StateKey()] = text
				w.Stored.Kept[fixture.Config.HomeKey()] = text
				w.Stored.Kept[fixture.Config.HistoryKey()] = text
				w.Add("b", fixture.OfCluster("blue"))
				assert.False(w, w.Slot().Held())
				w.Remove("a")
				w.RunsTo("b")
				w.HasHistory("gone #0: a -> b")
			})
		})
	}
}

func TestAThousandMovesOf256PathsLeaveASmallRecord(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	name := func(i int) string { return fmt.Sprintf("web-%04d", i) }
	paths := make([]string, route.MaxSlots)
	for i := range paths {
		paths[i] = fmt.Sprint("/", i)
	}
	w.StartOn(name(0), fixture.OfCluster("blue"), fixture.Selecting(), paths...)
	// Admission is left out, for speed: each move is made on the route as it has been read.
	r := w.Route()
	for i := 1; i <= 1000; i++ {
		w.Add(name(i), fixture.OfCluster("blue"))
		w.Remove(name(i - 2))
		w.Pods(name(i-1), i%2, 0)
		decision := selector.Decide(r, w.Catalog(), selector.Observation{Now: w.Now})
		require.NotNil(t, decision.Record)
		require.Less(t, len(decision.Record.State), 1<<10)
		require.Less(t, len(decision.Record.History), 12<<10)
		r.Record = *decision.Record
		r.Generation++
		for _, d := range decision.Slots {
			d.Slot.Backends = d.Want
		}
	}
	moves := record.Moves(r.Record.History)
	require.Len(t, moves, record.MaxMoves)
	require.Len(t, moves[0].Changes, 1)
	assert.Len(t, moves[0].Changes[0].Slots, route.MaxSlots)
	assert.Equal(t, name(1000), moves[0].Changes[0].To)
}

func TestAMoveThatNoPolicySawIsMadeLaterAndRecordedOnce(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod-1", fixture.Production, fixture.Selecting())
		w.Add("a-preview", fixture.Preview)
		w.Add("prod-2", fixture.Production)
		w.RunsUnseen()
		w.RunsTo("prod-2")

		w.Remove("prod-1")
		w.Remove("prod-2")
		w.Add("prod-3", fixture.Production)
		w.RunsUnseen()
		w.RunsTo("prod-3")

		w.Add("spare", fixture.Production)
		w.Pods("prod-3", 0, 0)
		w.RunsUnseen()
		w.RunsTo("spare")

		w.Pods("prod-3", 1, 0)
		w.Pass(firstPenalty)
		w.RunsUnseen()
		w.RunsTo("prod-3")
		w.HasHistory(
			"return #0: spare -> prod-3", "unready #0: prod-3 -> spare", "gone #0: prod-2 -> prod-3", "successor #0: prod-1 -> prod-2")
	})
}

func TestAMoveThatNoPolicySawIsForgottenIfItIsNoLongerDue(t *testing.T) {
	fixture.Simulate(t, fixture.DirectForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting())
		w.Add("spare", fixture.Production)
		w.Pods("prod", 0, 0)
		w.RunsUnseen()
		w.Pods("prod", 1, 0)
		w.Pass(time.Minute)
		w.RunsTo("prod")
		w.HasHistory()
	})
}

func TestAnUnpinnedSlotJoinsItsGroupThoughNoPolicySeesTheNextRun(t *testing.T) {
	fixture.Simulate(t, fixture.PinForms, func(w *fixture.World) {
		w.StartOn("prod", fixture.Production, fixture.Selecting(), "/", "/2")
		w.Add("a-preview", fixture.Preview)
		w.Apply(fixture.Selecting("match-pin-"+w.Slot().Slot.ID, "a-preview"), "/", "/2")
		w.Run()
		w.Apply(fixture.Selecting(), "/", "/2")
		w.RunsUnseen()
		w.RunsTo("prod", "prod")
		w.HasHistory("unpin #0: a-preview -> prod", "pin #0: prod -> a-preview")
	})
}

func TestAChangeOfAListThatNoPolicySawIsRecordedOnce(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainGateway)
	w.StartOn("a", fixture.Production, fixture.Selecting("strategy", "round-robin"))
	w.Add("b", fixture.Production)
	w.RunsUnseen()
	w.RunsTo("a,b")
	w.HasHistory("list #0: a -> a,b")
}

func TestAnUpgradeTakesTheServiceInUseAsHomeAndFollowsNoWayBack(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a-preview", fixture.Preview)
		w.Add("prod", fixture.Production)
		w.Inherit(fixture.Selecting(), "/>prod")
		kept := fmt.Sprintf("failed=a-preview/%s/2 hold=next/%s", w.In(0), w.In(time.Minute))
		w.Stored.Kept[fixture.Config.StateKey()] = fmt.Sprintf("%s - prod %s l6fa61133c98f back=a-preview/%s/l0e9fdd38d848 %s",
			w.Slot().Group, w.In(-time.Second), w.In(-2*time.Second), kept)
		assert.Equal(w, "a-preview", w.Decide().WayBack)
		w.RunsTo("prod")
		w.RunsTo("prod")
		assert.Equal(w, 1, w.Stamps)
		assert.Empty(w, w.Decide().WayBack)
		assert.Equal(w, fmt.Sprintf("%s - prod - - %s", w.Slot().Group, kept), w.Route().Record.State)
		assert.Equal(w, "prod", record.ParseHomes(w.Route().Record.Home).Of(w.Slot().Group).Service)
	})
}

func TestNoWriteIsMadeOnlyToUndoWhatAnOldJobWrote(t *testing.T) {
	fixture.Simulate(t, fixture.EveryForm, func(w *fixture.World) {
		w.Add("a-preview", fixture.Preview)
		w.StartOn("prod", fixture.Production, fixture.Selecting(), "/>prod")
		w.Stored.Kept[fixture.Config.StateKey()] = fmt.Sprintf("%s - prod %s l6fa61133c98f slots=1", w.Slot().Group, w.In(0))
		assert.Nil(w, w.Decide().Record)
	})
}
