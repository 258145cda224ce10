package inspect

import (
	"context"
	"errors"
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// pauseManager owns pauses, so that an apply from Git leaves them as it does pins.
const pauseManager = config.Program + "-pause"

// SetPause holds the planned moves of an inspected route, or for nil lets them go on.
// It believes only the reply.
func (i *Inspector) SetPause(ctx context.Context, found Inspection, pause *record.Pause) error {
	var text *string
	if pause != nil {
		text = new(pause.String())
	}
	reply, err := i.annotate(ctx, found.Route, "", pauseManager, map[string]*string{i.scope.PauseKey(): text})
	if err != nil {
		return err
	}
	stored := i.scope.FromObject(reply)
	// At the zero time, every pause is still in force.
	if isPaused := record.Paused(stored.Pause, time.Time{}) != nil; isPaused != (pause != nil) {
		return errors.New("the write was accepted, but a policy of the cluster undid it")
	}
	return nil
}
