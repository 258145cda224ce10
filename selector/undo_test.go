package selector

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (w *world) undo() (map[string]string, []string, error) {
	return w.resolver.Undo(w.route(), w.decide(), w.catalog())
}

func (w *world) cannotUndo(reason string) {
	w.Helper()
	_, _, err := w.undo()
	require.ErrorContains(w, err, reason)
}

func TestUndoPinsEachSlotToTheServiceThatItLeft(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.add("api-1", "app=api")
	w.startOn("web-1", production, selecting("match-labels-path-1", "app=api"), "/", "/api")
	w.cannotUndo("it has no recorded move")
	w.add("web-2", production)
	w.add("api-2", "app=api")
	w.runsTo("web-2", "api-2")
	pins, obstacles, err := w.undo()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{resolver.PinKey("path-0"): "web-1", resolver.PinKey("path-1"): "api-1"}, pins)
	assert.Empty(t, obstacles)

	w.remove("api-1")
	pins, obstacles, _ = w.undo()
	assert.Equal(t, map[string]string{resolver.PinKey("path-0"): "web-1"}, pins)
	assert.Equal(t, []string{"path-1 cannot go back to api-1: that Service does not exist: choose a Service with pin --to"}, obstacles)

	w.remove("web-1")
	w.cannotUndo("path-0 cannot go back to web-1")
}

func TestUndoTakesAMoveThatNoRunHasRecorded(t *testing.T) {
	w := newWorld(t, plainIngress)
	w.startOn("a", production, selecting())
	w.add("b", "app=other")
	w.apply(notes{"match-labels": "app=other"})
	pins, _, err := w.undo()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{resolver.PinKey("path-0"): "a"}, pins)
}

func TestUndoNeverPinsTheWrongThing(t *testing.T) {
	t.Run("the slots were renumbered", func(t *testing.T) {
		w := newWorld(t, plainIngress)
		lines := notes{byPath: "/: app=web\n/api: app=api"}
		w.add("api", "app=api")
		w.startOn("web-1", production, lines, "/", "/api")
		w.add("web-2", production)
		w.run()
		w.apply(lines, "/api", "/")
		w.cannotUndo("the route has changed since that move")
	})
	t.Run("a path was put before it", func(t *testing.T) {
		w := newWorld(t, plainIngress)
		w.startOn("web-1", production, selecting())
		w.add("web-2", production)
		w.run()
		w.apply(selecting(), "/new>web-2", "/")
		w.cannotUndo("the route has changed since that move")
	})
	t.Run("it left a list", func(t *testing.T) {
		w := newWorld(t, plainGateway)
		w.add("a", production)
		w.startOn("b", production, byRoundRobin)
		w.add("c", production)
		w.run()
		w.cannotUndo("a pin names one Service")
	})
	simulate(t, []form{bridgedIngress, farGateway}, func(w *world) {
		w.startOn("a", production, selecting())
		w.add("b", production)
		w.run()
		w.cannotUndo("a pin cannot lead into another namespace")
	})
}
