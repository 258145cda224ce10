package admit

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// plainText is narrow because the classic policies would expand braces.
var plainText = regexp.MustCompile(`^[\w ,:/>.*=\n-]*$`)

// storedRecord is the record that the request starts from, without what is damaged.
func (a *admitter) storedRecord() route.Record {
	var kept route.Record
	if plainText.MatchString(a.before.History) {
		kept.History = a.before.History
	}
	if plainText.MatchString(a.before.Home) {
		kept.Home = a.before.Home
	}
	var lines []string
	for _, line := range a.state {
		lines = append(lines, line.Text)
	}
	kept.State = strings.Join(lines, "\n")
	return kept
}

// nextRecord is the record after a write that has no accepted proposal. It starts
// from the stored one, so neither an apply nor a replace loses that.
func (a *admitter) nextRecord() route.Record {
	next := a.storedRecord()
	if a.classic {
		next.State = a.classicState()
		return next
	}
	var lines []string
	for _, g := range a.groups {
		if line := a.nextLine(g); line.Service != "" || line.Cluster != "" {
			lines = append(lines, strings.TrimSpace(line.Head()+" "+line.Fields))
		}
	}
	next.State = strings.Join(lines, "\n")
	next.Home = selector.Homes(a.groups).String()
	next.History = record.WithUndated(next.History, a.changes())
	return next
}

// nextLine gives a group's line the Service that the group ends up on, and its tenant cluster.
func (a *admitter) nextLine(g *selector.Group) record.Line {
	line := g.Line
	line.Cluster = a.state.ClusterOf(line.Group.Selector)
	first := g.Slots[0]
	switch slot := firstChosen(g); {
	case first.Bridge != "":
	case slot != nil:
		line.Service = slot.Chosen[0].Name
		if first.Bound() {
			line.Cluster = cmp.Or(line.Cluster, slot.Chosen[0].Cluster())
		}
	case line.Service == "" && first.Pinned() && first.Stored != nil && !first.WasPinned:
		line.SetService(first.Current())
	}
	return line
}

// firstChosen returns the first slot that gets the group's Service, or nil.
func firstChosen(g *selector.Group) *selector.Choice {
	for _, slot := range g.Slots {
		if len(slot.Chosen) > 0 && !g.IsCanary(slot) {
			return slot
		}
	}
	return nil
}

// classicState only starts the lines that are missing. A line names the Service that a slot leaves, so that the binary sees the move.
func (a *admitter) classicState() string {
	var lines []string
	for _, line := range a.state {
		if slices.ContainsFunc(a.groups, func(g *selector.Group) bool { return g.Line.Group.Selector == line.Group.Selector }) {
			lines = append(lines, line.Text)
		}
	}
	for i := range a.slots {
		slot := &a.slots[i]
		if !slot.TakesOne() {
			continue
		}
		g := a.groupOf(slot)
		if g.Line.Text != "" || slot != firstChosen(g) {
			continue
		}
		line := a.nextLine(g)
		if stored := slot.Stored.Names(); stored != route.Placeholder && route.CouldNameService(stored) {
			line.Service = stored
		}
		lines = append(lines, line.Head())
	}
	return strings.Join(lines, "\n")
}

// changes lists the moves that this write makes.
func (a *admitter) changes() (changes []record.Change) {
	for _, slot := range a.slots {
		if slot.Stored == nil || (!slot.Pinned() && len(slot.Chosen) == 0) {
			continue
		}
		change := record.Change{Slots: []string{slot.Slot.ID}, From: slot.Stored[0].Name, To: slot.Owned(slot.Want).Served(), Why: record.ByApply}
		if slot.WasList || slot.IsList {
			change.From = slot.Stored.Served()
		}
		switch {
		case change.From == change.To, change.From == route.Placeholder:
			continue
		case slot.Pinned():
			change.Why = record.ByPin
		case slot.WasPinned:
			change.Why = record.ByUnpin
		}
		changes = append(changes, change)
	}
	return changes
}

// annotations returns those that the policies keep, as the route has them after the write.
func (a *admitter) annotations(request, stored *route.Route, admission Admission) map[string]string {
	config := request.Config
	kept := admission.Kept
	texts := map[string]string{config.StateKey(): kept.State, config.HomeKey(): kept.Home, config.HistoryKey(): kept.History}
	if !a.classic {
		texts[config.PinsKey()] = a.pins(request, stored, admission.Invalid == nil).String()
	}
	if stored == nil {
		return texts
	}
	if request.Pause == "" && stored.Pause != "" && request.Writer != route.PauseManager {
		texts[config.PauseKey()] = a.keptPause(stored.Pause)
	}
	// The guard would refuse this, though the slot may wait. A write that is refused gets the mark too, but is not stored.
	gainsPlaceholder := slices.ContainsFunc(a.slots, func(slot selector.Choice) bool {
		return slot.Want[0].Name == route.Placeholder && (slot.Stored == nil || slot.Stored[0].Name != route.Placeholder)
	})
	if gainsPlaceholder {
		texts[config.CheckedKey()] = strconv.FormatInt(stored.Generation, 10)
	}
	return texts
}

// pins returns the pins of the commands under the numbers that their slots have now.
func (a *admitter) pins(request, stored *route.Route, valid bool) (pins route.Pins) {
	switch {
	case valid:
	case request.SetsPins(stored):
		return request.Pins
	default:
		return stored.Pins
	}
	for _, slot := range a.slots {
		if slot.CommandPin.Service != "" {
			pins = append(pins, slot.CommandPin)
		}
	}
	return pins
}

var pauseEnd = regexp.MustCompile(`^[0-9TZ:+.-]*`)

// keptPause leaves out a reason that is too long, or that the classic policies cannot carry.
func (a *admitter) keptPause(text string) string {
	if len(text) >= route.MaxPauseBytes || (a.classic && !plainText.MatchString(text)) {
		return pauseEnd.FindString(text)
	}
	return text
}
