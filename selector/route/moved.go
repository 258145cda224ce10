package route

import (
	"fmt"
	"slices"
)

// moved returns the message for the first slot whose number changes while a
// numbered annotation stays, so that it would get other options.
func (c Config) moved(route, stored *Route) string {
	if stored == nil || stored == route || c.Flavor == Classic {
		return ""
	}
	for i := range route.Slots {
		slot := &route.Slots[i]
		before := stored.predecessor(route, i)
		if slot.Fixed != "" || before == nil {
			continue
		}
		if before.ID == slot.ID || route.keepsPlaceOf(before) {
			continue
		}
		now := route.settings(slot)
		then := stored.settings(before)
		for opt, name := range optionNames {
			for _, key := range []string{name + "-" + before.ID, name + "-" + slot.ID} {
				a, found := route.annotation(key)
				old, _ := stored.annotation(key)
				unchanged := found && a == old
				if unchanged && !now[opt].sameText(then[opt]) {
					return fmt.Sprintf("%s moves from %s to %s while %s stays as it was, so it would get other options: "+
						"renumber the annotations, or use %s",
						route.describe(slot), before.ID, slot.ID, c.Key(key), c.Key(route.Kind.vocabulary().lines))
				}
			}
		}
	}
	return ""
}

// keepsPlaceOf reports whether the route still has the stored slot under its old number.
func (r *Route) keepsPlaceOf(stored *Slot) bool {
	return slices.ContainsFunc(r.Slots, func(s Slot) bool {
		return s.ID == stored.ID && s.where == stored.where && s.variant == stored.variant
	})
}

func (r *Route) describe(slot *Slot) string {
	if keys := r.lineKeys(slot); len(keys) > 0 {
		return fmt.Sprintf(`the %s "%s"`, r.Kind.vocabulary().slot, keys[0])
	}
	return "a rule"
}
