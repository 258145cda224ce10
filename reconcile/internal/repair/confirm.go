package repair

import (
	"context"
)

// maxConfirmed is how many Services are read one by one. For more, the namespace is read.
const maxConfirmed = 4

// confirm reads again the Services that a stamp would leave, and plans anew if one has
// changed. Admission checks only where a proposal goes. Without this, a cache that has yet
// to show a new Service would take the route away from it as soon as another writer put it there.
func (t *task) confirm(ctx context.Context) error {
	left := t.plan.Leaves()
	unchanged := len(left) <= maxConfirmed
	for i := 0; unchanged && i < len(left); i++ {
		var err error
		unchanged, err = t.Refresher.Unchanged(ctx, t.plan.Snapshot.Catalog, left[i].Namespace, left[i].Name)
		if err != nil {
			return err
		}
	}
	if unchanged {
		return nil
	}
	fresh, err := t.Refresher.Refresh(ctx, t.plan.Route, t.Refresher.Now())
	if err != nil {
		return err
	}
	t.plan = t.replan(t.plan, t.plan.Route, t.observe(fresh))
	return nil
}
