package inspect

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/fixture"
)

// undo returns the Service that each slot would be pinned to.
func undo(w *fixture.World) (map[string]string, []string, error) {
	decision := w.Decide()
	pins, obstacles, err := undoPins(Inspection{Route: w.Route(), Catalog: w.Catalog(), Decision: decision, Moves: decision.History(w.Route())})
	services := map[string]string{}
	for _, pin := range pins {
		services[pin.Slot] = pin.Service
	}
	return services, obstacles, err
}

func cannotUndo(w *fixture.World, reason string) {
	w.Helper()
	_, _, err := undo(w)
	require.ErrorContains(w, err, reason)
}

func TestUndoPinsEachSlotToTheServiceThatItLeft(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.Add("api-1", "app=api")
	w.StartOn("web-1", fixture.Production, fixture.Selecting("match-labels-path-1", "app=api"), "/", "/api")
	cannotUndo(w, "it has no recorded move")
	w.Add("web-2", fixture.Production)
	w.Add("api-2", "app=api")
	w.RunsTo("web-2", "api-2")
	pins, obstacles, err := undo(w)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"path-0": "web-1", "path-1": "api-1"}, pins)
	assert.Empty(t, obstacles)

	w.Remove("api-1")
	pins, obstacles, _ = undo(w)
	assert.Equal(t, map[string]string{"path-0": "web-1"}, pins)
	assert.Equal(t, []string{"path-1 cannot go back to api-1: that Service does not exist: choose a Service with pin --to"}, obstacles)

	w.Remove("web-1")
	cannotUndo(w, "path-0 cannot go back to web-1")
}

func TestUndoTakesAMoveThatNoRunHasRecorded(t *testing.T) {
	w := fixture.NewWorld(t, fixture.PlainIngress)
	w.StartOn("a", fixture.Production, fixture.Selecting())
	w.Add("b", "app=other")
	w.Apply(fixture.Notes{"match-labels": "app=other"})
	pins, _, err := undo(w)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"path-0": "a"}, pins)
}

func TestUndoNeverPinsTheWrongThing(t *testing.T) {
	t.Run("the slots were renumbered", func(t *testing.T) {
		w := fixture.NewWorld(t, fixture.PlainIngress)
		lines := fixture.Notes{"match-by-path": "/: app=web\n/api: app=api"}
		w.Add("api", "app=api")
		w.StartOn("web-1", fixture.Production, lines, "/", "/api")
		w.Add("web-2", fixture.Production)
		w.Run()
		w.Apply(lines, "/api", "/")
		cannotUndo(w, "the route has changed since that move")
	})
	t.Run("a path was put before it", func(t *testing.T) {
		w := fixture.NewWorld(t, fixture.PlainIngress)
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.Run()
		w.Apply(fixture.Selecting(), "/new>web-2", "/")
		cannotUndo(w, "the route has changed since that move")
	})
	t.Run("it left a list", func(t *testing.T) {
		w := fixture.NewWorld(t, fixture.PlainGateway)
		w.Add("web-1", fixture.Production)
		w.StartOn("web-2", fixture.Production, fixture.ByRoundRobin)
		w.Add("web-3", fixture.Production)
		w.Run()
		cannotUndo(w, "a pin names one Service")
	})
	fixture.Simulate(t, []fixture.Form{fixture.BridgedIngress, fixture.FarGateway}, func(w *fixture.World) {
		w.StartOn("web-1", fixture.Production, fixture.Selecting())
		w.Add("web-2", fixture.Production)
		w.Run()
		cannotUndo(w, "a pin cannot lead into another namespace")
	})
}
