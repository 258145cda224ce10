package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The limits keep admission within Kyverno's cost budget and its timeout.
const (
	maxValueBytes = 1024
	maxSelectors  = 32
	maxSlots      = 256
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
func (r Resolver) validate(route *Route) *InvalidError {
	if len(route.Slots) > maxSlots {
		return invalidf("there are %d slots, and the limit is %d: split this %s", len(route.Slots), maxSlots, route.Kind)
	}
	lines := len(route.parsedLines)
	if r.Flavor == Classic {
		lines = 0
	}
	if invalid := route.tooMany(matchLabels, "selector annotations", lines); invalid != nil {
		return invalid
	}
	if invalid := r.validateAnnotations(route); invalid != nil {
		return invalid
	}
	hasSlotToRewrite := slices.ContainsFunc(route.Slots, func(slot Slot) bool {
		s := route.settings(&slot)
		governed := s[matchLabels].key != "" || s[pin].key != ""
		return slot.fixed == "" && governed
	})
	if !hasSlotToRewrite {
		return invalidf("there is no slot to rewrite: set %s and give it a Service backend, or remove the annotations",
			r.fullKey("match-labels"))
	}
	if route.Kind == Ingress && !r.Bridges {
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
	if count <= maxSelectors {
		return nil
	}
	if lines > 0 {
		noun += " and lines"
	}
	return invalidf("there are %d %s, and the limit is %d: split this %s", count, noun, maxSelectors, r.Kind)
}

// validateSlots returns the first fault that lies in the options of a slot
// taken together.
func (r Resolver) validateSlots(route *Route, slots []SlotDecision, generated bool) *InvalidError {
	for i := range slots {
		d := &slots[i]
		fault := ""
		switch {
		case d.Options.Strategy == weighted && d.Options.weights == nil:
			fault = fmt.Sprintf("strategy weighted needs %s: set it, as in track=stable:90, track=canary:10", r.fullKey("weights"))
		case route.Kind != Ingress:
			fault = r.ruleFault(d, route.Namespace)
		case d.Bridge == "":
		case generated:
			fault = "a bridge is named after its Ingress: set metadata.name in place of generateName"
		default:
			twin := &slots[slices.IndexFunc(slots, func(other SlotDecision) bool { return other.Bridge == d.Bridge })]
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
func (r Resolver) CheckValues(route *Route) *InvalidError {
	part := *route
	part.partial = true
	return r.validateAnnotations(&part)
}

// mayRewrite reports whether the route has, or may have, a slot of that ID with a Service backend.
func (r *Route) mayRewrite(slotID string) bool {
	return r.partial || slices.ContainsFunc(r.Slots, func(s Slot) bool { return s.ID == slotID && s.fixed == "" })
}

// isForbidden reports whether a character is neither printable ASCII nor white space.
func isForbidden(c rune) bool {
	isControl := c < ' ' && !strings.ContainsRune(blanks, c)
	return isControl || c > '~'
}

func (r Resolver) validateAnnotations(route *Route) *InvalidError {
	for _, a := range route.annotations {
		if err := r.validateAnnotation(route, a); err != nil {
			return &InvalidError{Key: r.fullKey(a.key), message: r.fullKey(a.key) + ": " + err.Error()}
		}
	}
	return nil
}

func (r Resolver) validateAnnotation(route *Route, a annotation) error {
	opt, slotID, known := a.split()
	needsCEL := a.holdsLines() || (known && opt == pin)
	switch {
	case r.Flavor == Classic && needsCEL:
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
	needsBridge := opt == otherNamespace || options.Strategy == roundRobin
	switch {
	case route.Kind != Ingress:
	case opt == weights, options.Strategy == weighted:
		err = errors.New("needs weights, which an Ingress does not have: use an HTTPRoute")
	case needsBridge && !r.Bridges:
		err = errors.New("needs bridges, which are turned off: ask the cluster's operators, or remove the annotation")
	}
	if err != nil {
		return fmt.Errorf(`"%s" %w`, oneLine(a.text), err)
	}
	return nil
}
