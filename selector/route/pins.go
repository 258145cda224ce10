package route

import (
	"regexp"
	"slices"
	"strings"
)

// The field managers that admission tells from all others.
const (
	// PinManager is the only writer that changes the pins of the commands, and PauseManager the only one that removes a pause.
	PinManager   = "ingress-reconciler-pin"
	PauseManager = "ingress-reconciler-pause"
	// DirectManager's updates do not go to Kyverno.
	DirectManager = "ingress-reconciler-direct"
)

// The annotation has a line for each slot that a command has pinned. Admission keeps the numbers true.
//
//	SLOT SERVICE [SELECTOR OPTIONS]
var pinLine = regexp.MustCompile(`^[a-z0-9-]+ [a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?( [0-9a-f]{10} [0-9a-f]{6})?$`)

const maxPinsBytes = 32 << 10

// Pin is one that a command has made.
type Pin struct {
	Slot, Service string
	// Group is set if the pin belongs to the slot's group, and so covers the slots that join it.
	Group string
}

// Pins are the lines of the annotation.
type Pins []Pin

func parsePins(text string) (pins Pins) {
	lines := strings.SplitN(within(maxPinsBytes, text), "\n", MaxSlots+1)
	for _, line := range lines[:min(len(lines), MaxSlots)] {
		if pinLine.MatchString(line) {
			slot, rest, _ := strings.Cut(line, " ")
			service, group, _ := strings.Cut(rest, " ")
			pins = append(pins, Pin{slot, service, group})
		}
	}
	return pins
}

func (p Pins) String() string {
	lines := make([]string, len(p))
	for i, pin := range p {
		lines[i] = strings.TrimSpace(pin.Slot + " " + pin.Service + " " + pin.Group)
	}
	return strings.Join(lines, "\n")
}

// Of returns the pin of a slot, or the zero Pin.
func (p Pins) Of(slotID string) Pin {
	if i := slices.IndexFunc(p, func(pin Pin) bool { return pin.Slot == slotID }); i >= 0 {
		return p[i]
	}
	return Pin{}
}

// SetsPins reports whether a request's own pins count. Any other write gets the stored ones.
func (r *Route) SetsPins(stored *Route) bool {
	return stored == nil || (r.Writer == PinManager && !slices.Equal(r.Pins, stored.Pins))
}

// takePin gives the slot the pin that a command has made for it, which comes before any annotation of a user.
// It follows the stored slot that this one continues. A new slot gets that of its group.
func (g *Governed) takePin(stored *Route, before *Slot) {
	var pin Pin
	switch {
	case g.Route.SetsPins(stored):
		pin = g.Route.Pins.Of(g.Slot.ID)
	case g.Stored != nil:
		pin = stored.Pins.Of(before.ID)
	case g.Options.Selector != nil:
		if i := slices.IndexFunc(stored.Pins, func(pin Pin) bool { return pin.Group == g.Group.String() }); i >= 0 {
			pin = stored.Pins[i]
		}
	}
	if pin.Service == "" {
		return
	}
	g.CommandPin = g.NewPin(pin.Service, pin.Group != "")
	options := *g.Options
	options.Pin = pin.Service
	g.Options = &options
}

// NewPin returns a pin of the slot alone, or one that belongs to its group.
func (g *Governed) NewPin(service string, forGroup bool) Pin {
	pin := Pin{Slot: g.Slot.ID, Service: service}
	if forGroup && g.Options.Selector != nil {
		pin.Group = g.Group.String()
	}
	return pin
}
