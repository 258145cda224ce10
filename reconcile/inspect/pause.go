package inspect

import (
	"context"
	"errors"
	"time"

	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// SetPause holds the planned moves of an inspected route, or for nil lets them go on.
// It believes only the reply.
func (i *Inspector) SetPause(ctx context.Context, found Inspection, pause *record.Pause) error {
	var text *string
	if pause != nil {
		text = new(pause.String())
	}
	_, reply, err := i.annotateLatest(ctx, found, route.PauseManager, func(Inspection) (map[string]*string, error) {
		return map[string]*string{i.scope.PauseKey(): text}, nil
	})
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
