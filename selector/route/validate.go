package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits keep admission within Kyverno's cost budget and its timeout.
const (
	maxValueBytes = 1024
	MaxSelectors  = 32
	MaxSlots      = 256
)

// InvalidError says what is wrong with a route's annotations.
type InvalidError struct {
	// Key is the annotation at fault. It is empty if no single one is.
	Key     string
	message string
}

func (e *InvalidError) Error() string { return e.message }

// invalidf describes a fault that lies in no single annotation.
func invalidf(format string, args ...any) *InvalidError {
	return &InvalidError{message: fmt.Sprintf(format, args...)}
}

// validate checks every annotation, whether or not it governs a slot, and
// returns the first fault.
func (c Config) validate(route *Route) *InvalidError {
	if len(route.Slots) > MaxSlots {
		return invalidf("there are %d slots, and the limit is %d: split this %s", len(route.Slots), MaxSlots, route.Kind)
	}
	lines := len(route.parsedLines)
	if c.Flavor == Classic {
		lines = 0
	}
	if invalid := route.tooMany(matchLabels, "selector annotations", lines); invalid != nil {
		return invalid
	}
	if invalid := c.validateAnnotations(route); invalid != nil {
		return invalid
	}
	hasSlotToRewrite := slices.ContainsFunc(route.Slots, func(slot Slot) bool {
		s := route.settings(&slot)
		governed := s[matchLabels].key != "" || s[pin].key != ""
		return slot.Fixed == "" && governed
	})
	if !hasSlotToRewrite {
		return invalidf("there is no slot to rewrite: set %s and give it a Service backend, or remove the annotations",
			c.Key("match-labels"))
	}
	if route.Kind == Ingress && !c.Bridges {
		return nil
	}
	return route.tooMany(otherNamespace, "namespace annotations", 0)
}

// tooMany bounds the annotations that each cost a lookup.
func (r *Route) tooMany(opt option, noun string, lines int) *InvalidError {
	count := lines
	for _, a := range r.annotations {
		if strings.HasPrefix(a.key, optionNames[opt]) {
			count++
		}
	}
	if count <= MaxSelectors {
		return nil
	}
	if lines > 0 {
		noun += " and lines"
	}
	return invalidf("there are %d %s, and the limit is %d: split this %s", count, noun, MaxSelectors, r.Kind)
}

// validateSlots returns the first fault that lies in the options of a slot
// taken together.
func (c Config) validateSlots(route *Route, slots []Governed, generated bool) *InvalidError {
	for i := range slots {
		d := &slots[i]
		fault := ""
		switch {
		case d.Options.Strategy == Weighted && d.Options.Weights == nil:
			fault = fmt.Sprintf("strategy weighted needs %s: set it, as in track=stable:90, track=canary:10", c.Key("weights"))
		case route.Kind != Ingress:
			fault = c.ruleFault(d, route.Namespace)
		case d.Bridge == "":
		case generated:
			fault = "a bridge is named after its Ingress: set metadata.name in place of generateName"
		default:
			twin := &slots[slices.IndexFunc(slots, func(other Governed) bool { return other.Bridge == d.Bridge })]
			if twin.Slot.Port != d.Slot.Port || !twin.Options.settings.sameText(d.Options.settings) {
				fault = fmt.Sprintf("it has the host and path of %s, and so its bridge: give both the same annotations and port", twin.Slot.ID)
			}
		}
		if fault != "" {
			return &InvalidError{message: d.Slot.ID + ": " + fault}
		}
	}
	return nil
}

// CheckValues returns the first fault that shows in an annotation by itself. It is
// for a part of a route, such as a patch, whose slots are not known.
func (r *Route) CheckValues() *InvalidError {
	part := *r
	part.partial = true
	return r.Config.validateAnnotations(&part)
}

// mayRewrite reports whether the route has, or may have, a slot of that ID with a Service backend.
func (r *Route) mayRewrite(slotID string) bool {
	return r.partial || slices.ContainsFunc(r.Slots, func(s Slot) bool { return s.ID == slotID && s.Fixed == "" })
}

// isForbidden reports whether a character is neither printable ASCII nor white space.
func isForbidden(c rune) bool {
	isControl := c < ' ' && !strings.ContainsRune(blanks, c)
	return isControl || c > '~'
}

func (c Config) validateAnnotations(route *Route) *InvalidError {
	for _, a := range route.annotations {
		if err := c.validateAnnotation(route, a); err != nil {
			return &InvalidError{Key: c.Key(a.key), message: c.Key(a.key) + ": " + err.Error()}
		}
	}
	return nil
}

func (c Config) validateAnnotation(route *Route, a annotation) error {
	opt, slotID, known := a.split()
	needsCEL := a.holdsLines() || (known && opt == pin)
	switch {
	case c.Flavor == Classic && needsCEL:
		return errors.New("the classic policies do not have this annotation: move to the cel policies")
	case a.holdsLines():
	case !known && strings.HasPrefix(a.key, "match"):
		words := route.Kind.vocabulary()
		return fmt.Errorf("unknown annotation: write backend-match-labels, -name, -endpoints or -pin, "+
			"alone or followed by %s, or backend-%s", words.suffixes, words.lines)
	case !known:
		return nil
	case slotID != "" && !route.mayRewrite(slotID):
		return fmt.Errorf("%s is not a slot with a Service backend: slots are numbered from 0, in document order", slotID)
	}
	switch {
	case a.size > a.maxSize():
		return fmt.Errorf("the value has %d bytes, and the limit is %d: shorten it", a.size, a.maxSize())
	case strings.ContainsFunc(a.text, isForbidden):
		return errors.New("the value has a control or non-ASCII character: type it again in plain ASCII, as in app=web")
	case a.holdsLines():
		return route.validateLines(a.key)
	}
	var options Options
	err := options.set(opt, a.text)
	needsBridge := opt == otherNamespace || options.Strategy == RoundRobin
	switch {
	case route.Kind != Ingress:
	case opt == weights, options.Strategy == Weighted:
		err = errors.New("needs weights, which an Ingress does not have: use an HTTPRoute")
	case needsBridge && !c.Bridges:
		err = errors.New("needs bridges, which are turned off: ask the cluster's operators, or remove the annotation")
	}
	if err != nil {
		return fmt.Errorf(`"%s" %w`, OneLine(a.text), err)
	}
	return nil
}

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
