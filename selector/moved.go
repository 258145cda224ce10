package selector

import (
	"fmt"
	"slices"
)

// moved returns the message for the first slot whose number changes while a
// numbered annotation stays, so that it would get other options.
func (r Resolver) moved(route, stored *Route) string {
	if stored == nil || stored == route || r.Flavor == Classic {
		return ""
	}
	for i := range route.Slots {
		slot, before := &route.Slots[i], stored.predecessor(route, i)
		if slot.fixed != "" || before == nil || before.ID == slot.ID || slices.ContainsFunc(route.Slots, func(s Slot) bool {
			return s.ID == before.ID && s.where == before.where && s.variant == before.variant
		}) {
			continue
		}
		now, then := route.settings(slot), stored.settings(before)
		for opt, name := range optionNames {
			for _, key := range []string{name + "-" + before.ID, name + "-" + slot.ID} {
				a, found := route.annotation(key)
				if old, _ := stored.annotation(key); found && a == old && !now[opt].sameText(then[opt]) {
					return fmt.Sprintf("%s moves from %s to %s while %s stays as it was, so it would get other options: renumber the annotations, or use %s",
						route.describe(slot), before.ID, slot.ID, r.fullKey(key), r.fullKey(route.Kind.vocabulary().lines))
				}
			}
		}
	}
	return ""
}

func (r *Route) describe(slot *Slot) string {
	if keys := r.lineKeys(slot); len(keys) > 0 {
		return fmt.Sprintf(`the %s "%s"`, r.Kind.vocabulary().slot, keys[0])
	}
	return "a rule"
}
