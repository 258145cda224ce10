package selector

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var byRoundRobin = selecting("strategy", "round-robin")

// pin sets the first slot's pin, or for "" removes it.
func (w *world) pin(service string) {
	w.Helper()
	request := w.stored.clone()
	key := "match-pin-" + w.route().Slots[0].ID
	request.notes[key] = service
	if service == "" {
		delete(request.notes, key)
	}
	require.Empty(w, w.write(request).Refusal)
}

func TestEachMoveOfAListIsRecordedWithItsCause(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.startOn("a", production, byRoundRobin)
	w.add("b", production)
	w.apply(byRoundRobin)
	w.pin("b")
	w.pin("")
	assert.Equal(t, "- unpin rule-0: b -> a,b\n- pin rule-0: a,b -> b\n- apply rule-0: a -> a,b", w.route().Record().History)
	assert.Len(t, w.decide().Noticed, 3)

	w.add("c", production)
	w.run()
	w.hasHistory("list #0: a,b -> a,b,c", "unpin #0: b -> a,b", "pin #0: a,b -> b", "apply #0: a -> a,b")
	assert.Len(t, w.route().recordedMoves(), 4)
}

func TestOneWriteIsOneMoveWhateverItsSlotsTake(t *testing.T) {
	w := newWorld(t, plainGateway)
	mixed := selecting("strategy-rule-1", "round-robin", "strategy-rule-2", "round-robin")
	w.startOn("a", production, mixed, "/", "/1", "/2")
	w.remove("a")
	w.add("b", production)
	w.apply(mixed, "/", "/1", "/2")
	w.run()
	w.hasHistory("apply #0,#1,#2: a -> b")
	assert.Len(t, w.route().recordedMoves(), 1)
}

func TestUndatedLinesAreBoundedWhileNoRunComes(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.startOn("web-0", production, byRoundRobin)
	for i := range 2 * maxUndatedLines {
		w.remove(fmt.Sprint("web-", i))
		w.add(fmt.Sprint("web-", i+1), production)
		w.apply(byRoundRobin)
	}
	assert.Len(t, strings.Split(w.route().Record().History, "\n"), maxUndatedLines)
	assert.Len(t, w.decide().Noticed, maxMoves)
}

func TestNoticeRecordsAPinAndMovesNothing(t *testing.T) {
	simulate(t, pinForms, func(w *world) {
		w.startOn("a", production, selecting(), "/", "/2")
		w.add("successor", production)
		w.add("spare", "app=other")
		w.pin("spare")
		decision := w.resolver.Notice(w.route(), w.catalog(), w.now)
		require.Empty(w, w.write(w.stamp(decision)).Refusal)
		w.isOn("spare", "a")
		w.hasHistory("pin #0: a -> spare")
		w.runsTo("spare", "successor")
	})
}

func TestLastChangeIsTheLatestOfASlot(t *testing.T) {
	moves := []Move{
		{Changes: []Change{{Slots: []string{"path-1"}, From: "b"}}},
		{Time: noon, Changes: []Change{{Slots: []string{"path-0", "path-1"}, From: "a"}}},
	}
	at, change, _ := LastChange(moves, "path-0")
	assert.Equal(t, "a", change.From)
	assert.Equal(t, noon, at)
	_, change, _ = LastChange(moves, "path-1")
	assert.Equal(t, "b", change.From)
	_, _, found := LastChange(moves, "default")
	assert.False(t, found)
}

func TestAChangedSelectorIsAMove(t *testing.T) {
	simulate(t, directForms, func(w *world) {
		w.add("blue", "app=blue")
		w.startOn("green", production, selecting(), "/", "/api")
		w.apply(notes{"match-labels": "app=blue"}, "/", "/api")
		w.runsTo("blue", "blue")
		w.hasHistory("apply #0,#1: green -> blue")
	})
}

func TestEachApplyBetweenTwoRunsIsAMove(t *testing.T) {
	simulate(t, celForms, func(w *world) {
		w.add("b", "app=b")
		w.add("c", "app=c")
		w.startOn("a", production, selecting())
		w.apply(notes{"match-labels": "app=b"})
		w.apply(notes{"match-labels": "app=c"})
		w.run()
		w.hasHistory("apply #0: b -> c", "apply #0: a -> b")
	})
}

func TestAListThatShrinksOrLosesItsWeightHasMoved(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.add("a", "app=web v=1")
	w.startOn("b", "app=web v=2", byRoundRobin)
	w.apply(selecting("strategy", "first"))
	w.apply(selecting("strategy", "weighted", "weights", "v=1:0, v=2:100"))
	assert.Equal(t, "- apply rule-0: a -> b\n- apply rule-0: a,b -> a", w.route().Record().History)
}

func TestARuleThatBecomesAListLeavesAllItsReferences(t *testing.T) {
	w := newWorld(t, plainGateway)
	w.add("a", production)
	w.inherit(selecting(), "/>a,canary")
	w.apply(byRoundRobin)
	w.run()
	w.hasHistory("apply #0: a,canary -> a")
}
