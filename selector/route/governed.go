package route

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// Governed is a slot that has a selector or a pin, with all that is known of it without a look at any Service.
type Governed struct {
	Route   *Route
	Slot    *Slot
	Options *Options
	// From is the namespace that the candidates are in.
	From string
	// Bridge is the name of the Service through which the slot reaches the chosen ones, if it cannot name them itself.
	Bridge string
	// Group is set if the slot has a selector.
	Group GroupKey
	// CommandPin is zero unless a command has pinned the slot. Options.Pin then has its Service.
	CommandPin Pin
	// Stored is what the slot names in the stored route. It is nil for a new slot.
	Stored Backends
	// InUse names the Services of From that get the slot's traffic now. For a new slot, those that the request names count.
	InUse []string
	// Keeps is whether the stored name stands in for a missing match.
	Keeps bool
	// WasPinned is whether the stored slot has a pin, and WasList whether its strategy writes a list.
	WasPinned, WasList bool
	// IsList is whether admission writes a rule's whole list of references. Otherwise it changes only the first name.
	IsList bool

	// listAsStored is whether the list is as a strategy stored it, and shrinks whether admission cuts it to one reference.
	listAsStored, shrinks bool
	// storedRoute is nil for a CREATE.
	storedRoute *Route
}

// Governed returns the slots of a request that have a selector or a pin, or else its first fault.
// For a CREATE, stored is nil. For a route that is not being written, it is the route itself.
func (r *Route) Governed(stored *Route) ([]Governed, *InvalidError) {
	if invalid := r.Config.validate(r); invalid != nil {
		return nil, invalid
	}
	slots := make([]Governed, 0, len(r.Slots))
	var options *Options
	for i := range r.Slots {
		slot := &r.Slots[i]
		// Most slots are like the one before, and share its options.
		if settings := r.settings(slot); options == nil || settings != options.settings {
			options = settings.options()
		}
		leftAlone := options.Selector == nil && options.Pin == ""
		if slot.Fixed != "" || leftAlone {
			continue
		}
		g := Governed{Route: r, Slot: slot, Options: options, From: cmp.Or(options.Namespace, r.Namespace), storedRoute: stored}
		switch last := len(slots) - 1; {
		case options.Selector == nil:
		case last >= 0 && slots[last].Slot.Port == slot.Port && slots[last].Options == options:
			g.Group = slots[last].Group
		default:
			g.Group = g.groupKey()
		}
		before := stored.predecessor(r, i)
		g.recall(stored, before)
		g.takePin(stored, before)
		g.setForm()
		slots = append(slots, g)
	}
	if invalid := r.Config.validateSlots(r, slots, r.generated && stored == nil); invalid != nil {
		return nil, invalid
	}
	if message := r.Config.moved(r, stored); message != "" {
		return nil, &InvalidError{message: message}
	}
	return slots, nil
}

// recall takes over what matters of the stored slot that this one continues, which may be nil.
func (g *Governed) recall(stored *Route, before *Slot) {
	if before == nil || before.Fixed != "" {
		return
	}
	was := g.Options.settings
	if stored != g.Route {
		was = stored.settings(before)
	}
	if g.Route.Config.Flavor == Classic {
		// Those policies read no pin, so removing one changes no option.
		was[pin] = annotation{}
	}
	g.Stored = before.Backends
	g.Keeps = g.Options.Wait || g.Options.settings.sameText(was)
	g.WasPinned = stored.pins(before, was)
	g.WasList = Strategy(strings.ToLower(trim(was[strategy].text))).Spreads()
	g.listAsStored = g.WasList && before.refs == g.Slot.refs
}

// pins is false under the classic policies, which read no pin of a stored route.
func (r *Route) pins(slot *Slot, s settings) bool {
	return r.Config.Flavor != Classic && (s[pin].key != "" || r.Pins.Of(slot.ID).Service != "")
}

// setForm works out whether the slot names one Service, a list or a bridge, and which Services it is on.
func (g *Governed) setForm() {
	own := g.Route.Namespace
	spreads := g.Options.Strategy.Spreads()
	if g.Route.Kind != Ingress {
		holdsOldList := g.listAsStored && len(g.Slot.Backends) > 1
		g.IsList = spreads && !g.Pinned()
		g.shrinks = !g.IsList && (spreads || holdsOldList)
	} else if g.Options.Selector != nil && (g.From != own || spreads) {
		g.Bridge = g.Route.bridgeName(g.Slot)
	}
	named := g.Stored
	if named == nil {
		named = g.Slot.Backends
	}
	for _, backend := range g.Owned(named) {
		if cmp.Or(backend.Namespace, own) == g.From {
			g.InUse = append(g.InUse, backend.Name)
		}
	}
}

// Pinned reports whether a pin overrides the slot's choice.
func (g *Governed) Pinned() bool { return g.Options.Pin != "" }

// TakesOne reports whether the slot's selector is to give one Service, and not a list.
func (g *Governed) TakesOne() bool { return g.Options.Selector != nil && !g.Options.Strategy.Spreads() }

// OnBridge reports whether the slot names its bridge.
func (g *Governed) OnBridge() bool { return g.Slot.Backends[0].Name == g.Bridge }

// Current is the name of the first Service in use, or "".
func (g *Governed) Current() string {
	if len(g.InUse) == 0 {
		return ""
	}
	return g.InUse[0]
}

// Owned returns those of a slot's backends that admission chooses. The rest of a rule's references are its author's.
func (g *Governed) Owned(backends Backends) Backends {
	if g.IsList {
		return backends
	}
	return backends[:min(1, len(backends))]
}

// Naming returns the slot's references with the first one leading to a Service.
// Its weight and the others stay, unless a strategy made them.
func (g *Governed) Naming(service Backend) Backends {
	if g.shrinks {
		return Backends{{Name: service.Name, Namespace: service.Namespace, Weight: 1}}
	}
	if first := g.Slot.Backends[0]; first.Name == service.Name && first.Namespace == service.Namespace {
		return g.Slot.Backends
	}
	backends := slices.Clone(g.Slot.Backends)
	backends[0].Name = service.Name
	backends[0].Namespace = service.Namespace
	return backends
}

// Subject opens every message about a slot's Services.
func (g *Governed) Subject() string {
	return fmt.Sprintf(`%s: selector "%s" in namespace %s`, g.Slot.ID, g.Options.SelectorText(), g.From)
}

// NamedIn lists the Services that the slot's selector has given to the slots of a stored route, which may be nil.
func (g *Governed) NamedIn(stored *Route) (names []string) {
	if stored == nil {
		return nil
	}
	now := g.Options.settings
	for i := range stored.Slots {
		slot := &stored.Slots[i]
		was := stored.settings(slot)
		sameSearch := was[matchLabels].sameText(now[matchLabels]) && was[otherNamespace].sameText(now[otherNamespace])
		if sameSearch && slot.Fixed == "" && !stored.pins(slot, was) && cmp.Or(slot.Backends[0].Namespace, stored.Namespace) == g.From {
			names = append(names, slot.Backends[0].Name)
		}
	}
	return names
}

// MayHaveBeenOn reports whether some slot of the stored route names the Service, or has a pin that could cover it.
func (g *Governed) MayHaveBeenOn(service string) bool {
	return g.storedRoute != nil && (g.storedRoute.Names(service) || g.storedRoute.sets(pin) || len(g.storedRoute.Pins) > 0)
}

// Foreign lists the other namespaces that the route looks into.
func (r *Route) Foreign() (namespaces []string) {
	if !r.sets(otherNamespace) || !r.Annotated() {
		return nil
	}
	slots, _ := r.Governed(r)
	for _, g := range slots {
		if g.From != r.Namespace && !slices.Contains(namespaces, g.From) {
			namespaces = append(namespaces, g.From)
		}
	}
	return namespaces
}

// GroupKey is the same for the slots of a route that have the same selector, port, name pattern and strategy.
type GroupKey struct{ Selector, Options string }

func (k GroupKey) String() string { return k.Selector + " " + k.Options }

// groupKey is stored in routes, so it must never change.
func (g *Governed) groupKey() GroupKey {
	port := g.Slot.Port.String()
	if g.Slot.Port.Name != "" {
		port = ":" + port
	}
	selector := strings.ReplaceAll(g.Options.selectorText, " ", "")
	return GroupKey{
		Selector: shortHash(g.From+"|"+selector, 10),
		Options:  shortHash(port+"|"+g.Options.Name+"|"+string(g.Options.Strategy), 6),
	}
}

// BridgePrefix starts the name of every bridge.
const BridgePrefix = "bridge-"

// bridgeName is stored in Ingresses, so it must never change.
func (r *Route) bridgeName(slot *Slot) string {
	return BridgePrefix + shortHash(r.Name+" "+slot.where, 20)
}

// BridgeNames lists the names that bridges of the route's slots would have.
func (r *Route) BridgeNames() (names []string) {
	if r.Kind != Ingress || !r.Annotated() {
		return nil
	}
	for i := range r.Slots {
		names = append(names, r.bridgeName(&r.Slots[i]))
	}
	return names
}

func shortHash(text string, digits int) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:digits/2])
}
