package selector

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHealthyOldRouteIsWrittenAtMostOnce(t *testing.T) {
	for name, c := range map[string]struct {
		notes       notes
		own, beside string
		stamps      int
	}{
		"alone":                    {selecting(), production, "app=db", 0},
		"with a strategy":          {selecting("strategy", "oldest"), production, preview, 0},
		"beside a look-alike":      {selecting(), production, preview, 1},
		"of a tenant cluster":      {selecting(), ofCluster("blue"), preview, 1},
		"that names its cluster":   {notes{"match-labels": clusterLabel + "=blue"}, ofCluster("blue"), ofCluster("green"), 0},
		"beside another's Service": {byNewest, ofCluster("blue"), ofCluster("green"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, everyForm, func(w *world) {
				w.add("own", c.own)
				w.add("a", c.beside)
				w.inherit(c.notes, "/>own", "/2>own")
				for range 3 {
					w.probe(1)
					w.runsTo("own", "own")
					w.apply(c.notes, "/", "/2")
					w.pass(time.Hour)
				}
				assert.Equal(w, c.stamps, w.stamps)
				w.hasHistory()
			})
		})
	}
}

func TestANewRouteNeedsNoStamp(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("z-preview", preview)
		w.startOn("own", ofCluster("blue"), selecting())
		assert.Zero(w, w.stamps)
	})
}

func TestTheRecordIsWrittenInItsStoredFormat(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("prod", ofCluster("blue"), selecting(), "/", "/2")
	w.add("a-preview", preview)
	w.pods("prod", 0, 0)
	w.run()
	assert.Equal(t, Record{
		State: "8ebda2b5c1 d0a94b blue a-preview 2030-01-01T12:00:03Z l6fa61133c98f " +
			"back=prod/2030-01-01T12:00:01Z/t0e9fdd38d848 failed=prod/2030-01-01T12:00:03Z/1 slots=2 sent=prod/1",
		History: "2030-01-01T12:00:03.020Z unready path-0,path-1: prod -> a-preview",
	}, w.route().Record())
}

func TestNoWriteWithoutAProposalChangesTheRecord(t *testing.T) {
	simulate(t, everyForm, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", production)
		w.run()
		before := w.route().Record()
		w.write(w.manifest(selecting()))
		w.annotate(resolver.StateKey(), "edited")
		w.annotate(resolver.HistoryKey(), "edited")
		assert.Equal(w, before, w.route().Record())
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
			simulate(t, everyForm, func(w *world) {
				w.startOn("a", ofCluster("blue"), byNewest)
				text := damage(w.route().Record().State)
				w.stored.kept[resolver.StateKey()] = text
				w.stored.kept[resolver.HistoryKey()] = text
				w.add("b", ofCluster("blue"))
				assert.False(w, w.slot().Held())
				w.remove("a")
				w.runsTo("b")
				w.hasHistory("gone #0: a -> b")
			})
		})
	}
}

func TestAThousandMovesOf256PathsLeaveASmallRecord(t *testing.T) {
	w := newWorld(t, plainIngress)
	name := func(i int) string { return fmt.Sprintf("web-%04d", i) }
	paths := make([]string, maxSlots)
	for i := range paths {
		paths[i] = fmt.Sprint("/", i)
	}
	w.startOn(name(0), ofCluster("blue"), selecting(), paths...)
	// Admission is left out, for speed: each move is made on the route as it has been read.
	route := w.route()
	for i := 1; i <= 1000; i++ {
		w.add(name(i), ofCluster("blue"))
		w.remove(name(i - 2))
		w.pods(name(i-1), i%2, 0)
		decision := resolver.Decide(route, w.catalog(), Observation{Now: w.now})
		require.NotNil(t, decision.Record)
		require.Less(t, len(decision.Record.State), 1<<10)
		require.Less(t, len(decision.Record.History), 12<<10)
		route.record = *decision.Record
		route.generation++
		for _, d := range decision.Slots {
			d.Slot.Backends = d.Want
		}
	}
	moves := route.recordedMoves()
	require.Len(t, moves, maxMoves)
	require.Len(t, moves[0].Changes, 1)
	assert.Len(t, moves[0].Changes[0].Slots, maxSlots)
	assert.Equal(t, name(1000), moves[0].Changes[0].To)
}

func TestTheLargestStateKeepsEveryLine(t *testing.T) {
	long := identity{name: strings.Repeat("x", 63), created: noon, likeness: "t0123456789ab"}
	var full state
	for i := range maxSlots {
		key := groupKey{fmt.Sprintf("%010d", i), "abcdef"}
		full = append(full, memory{key: key, cluster: long.name, inUse: long, back: []identity{long, long, long, long}})
	}
	text := full.String()
	assert.LessOrEqual(t, len(text), maxStateBytes)
	parsed := parseState(text)
	require.Len(t, parsed, maxSlots)
	assert.Equal(t, full[0], parsed[0])
}
