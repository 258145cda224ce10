// Package route reads Ingresses and Gateway routes: their slots, and the annotations that
// govern each. It knows nothing of Services, and imports no other package of this module.
package route

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Placeholder is the name that manifests give a backend which is to be selected.
const Placeholder = "placeholder"

// Route is what a decision needs of an object that sends traffic to Services.
type Route struct {
	Kind      Kind
	Namespace string
	Name      string
	Slots     []Slot
	Config    Config
	// Created is in Unix seconds.
	Created    int64
	Generation int64
	// These are the texts of the annotations that the binary and the policies keep. Package record reads them.
	Stamp, Proposal, Pause string
	Record                 Record
	Pins                   Pins
	// Writer is the field manager of a request, where that is known.
	Writer string

	annotations []annotation
	parsedLines []line
	// generated is whether metadata.generateName is set.
	generated bool
	// partial is whether there may be more slots than Slots.
	partial bool
}

// Record is the annotations in which a route remembers. Admission keeps them as
// they are stored, unless a write brings a proposal that it accepts.
type Record struct{ State, Home, History string }

// A longer annotation counts as missing.
const (
	MaxStateBytes   = 64 << 10
	MaxHomeBytes    = 64 << 10
	MaxHistoryBytes = 32 << 10
)

// MaxPauseBytes has room for a time and a reason. The rest is not read.
const MaxPauseBytes = 256

func within(limit int, text string) string {
	if len(text) > limit {
		return ""
	}
	return text
}

// FromObject reads a route of any Kind. Anything else has no annotations.
func (c Config) FromObject(object metav1.Object) Route {
	kind, slots := slotsOf(object)
	if kind == "" {
		return Route{}
	}
	annotations := object.GetAnnotations()
	pause := strings.TrimSpace(annotations[c.PauseKey()])
	route := Route{
		Kind:       kind,
		Slots:      slots,
		Namespace:  Intern(object.GetNamespace()),
		Name:       object.GetName(),
		Config:     c,
		Created:    object.GetCreationTimestamp().Unix(),
		Generation: object.GetGeneration(),
		Stamp:      annotations[c.TimestampKey()],
		Proposal:   annotations[c.ProposalKey()],
		Pause:      strings.Clone(pause[:min(len(pause), MaxPauseBytes)]),
		Record: Record{
			State:   within(MaxStateBytes, annotations[c.StateKey()]),
			Home:    within(MaxHomeBytes, annotations[c.HomeKey()]),
			History: within(MaxHistoryBytes, annotations[c.HistoryKey()]),
		},
		generated: object.GetGenerateName() != "",
	}
	route.setAnnotations(c.ownAnnotations(annotations))
	if text := annotations[c.PinsKey()]; text != "" && route.Annotated() && c.Flavor != Classic {
		route.Pins = parsePins(text)
	}
	return route
}

func (r *Route) setAnnotations(annotations []annotation) {
	slices.SortFunc(annotations, func(a, b annotation) int { return strings.Compare(a.key, b.key) })
	r.annotations = annotations
	r.parsedLines = r.lines()
}

// Annotated reports whether the route asks to have its backends selected.
func (r *Route) Annotated() bool {
	return slices.ContainsFunc(r.annotations, func(a annotation) bool {
		return strings.HasPrefix(a.key, "match")
	})
}

// With returns the route as it would be with further annotations, which replace those with the same keys.
func (r Route) With(annotations map[string]string) *Route {
	replaced := func(a annotation) bool { return annotations[r.Config.Key(a.key)] != "" }
	kept := slices.DeleteFunc(slices.Clone(r.annotations), replaced)
	r.setAnnotations(append(kept, r.Config.ownAnnotations(annotations)...))
	return &r
}

// SameAs reports whether a request has the slots and the users' annotations of the stored route, which may be nil.
func (r *Route) SameAs(stored *Route) bool {
	return stored != nil && slices.Equal(r.annotations, stored.annotations) &&
		slices.EqualFunc(r.Slots, stored.Slots, Slot.equal)
}

// SendsToService reports whether one of a slot's references is to a Service, and gets traffic.
func (r *Route) SendsToService(slot *Slot, position int) bool {
	getsTraffic := r.Kind == Ingress || slot.Backends[position].Weight > 0
	return getsTraffic && slot.notServices&(1<<position) == 0
}

// Names reports whether any slot names the Service.
func (r *Route) Names(service string) bool {
	return slices.ContainsFunc(r.Slots, func(slot Slot) bool {
		inFilter := slot.FilterNamesPlaceholder && service == Placeholder
		return inFilter || slices.ContainsFunc(slot.Backends, func(b Backend) bool { return b.Name == service })
	})
}

// Where returns a slot's host and path, or a rule's matches as JSON.
func (r *Route) Where(slot *Slot) string {
	if r.Kind == Ingress {
		return strings.Replace(slot.where, " ", "", 1)
	}
	return slot.where
}

// NamePointer returns the JSON pointer to the first Service name of one of the route's slots.
func (r *Route) NamePointer(slot *Slot) string {
	switch {
	case r.Kind != Ingress:
		return fmt.Sprintf("/spec/rules/%d/backendRefs/0/name", slot.rule)
	case slot.ID == "default":
		return "/spec/defaultBackend/service/name"
	default:
		return fmt.Sprintf("/spec/rules/%d/http/paths/%d/backend/service/name", slot.rule, slot.path)
	}
}

// Slot is one place in a route that names a backend.
type Slot struct {
	// ID is the annotation suffix that addresses the slot: path-0, default, rule-0.
	ID       string
	Port     Port
	Backends Backends
	// Fixed describes a backend that is never rewritten, and is otherwise empty.
	Fixed string

	// where identifies the slot from one version of the route to the next, and
	// variant tells apart slots that are in the same place.
	where, variant string
	// refs is a rule's backendRefs in full.
	refs string
	// notServices has a bit for each of those that is of another kind.
	notServices uint32
	// rule and path are its position in the object.
	rule, path int32
	// FilterNamesPlaceholder is whether a filter of the rule, such as a mirror, leads to the placeholder.
	FilterNamesPlaceholder bool
}

func (s Slot) equal(other Slot) bool {
	samePlace := s.ID == other.ID && s.where == other.where && s.variant == other.variant
	sameTarget := s.Port == other.Port && s.Fixed == other.Fixed && s.refs == other.refs
	return samePlace && sameTarget && slices.Equal(s.Backends, other.Backends)
}

// predecessor returns the stored slot that the request's slot at a position
// continues, or nil. Where several share a host and path, the one of the same
// variant and position wins, so an unchanged route maps each slot to itself and
// never inherits a neighbour's Service.
func (r *Route) predecessor(request *Route, position int) *Slot {
	slot := &request.Slots[position]
	switch {
	case r == nil:
		return nil
	case r == request:
		return slot
	case r.Kind != Ingress && slot.where == "":
		return r.rulePredecessor(request, position)
	}
	samePlace := func(s Slot) bool { return s.where == slot.where }
	sameVariant := func(s Slot) bool { return samePlace(s) && s.variant == slot.variant }
	if position < len(r.Slots) && sameVariant(r.Slots[position]) {
		return &r.Slots[position]
	}
	if i := slices.IndexFunc(r.Slots, sameVariant); i >= 0 {
		return &r.Slots[i]
	}
	if i := slices.IndexFunc(r.Slots, samePlace); i >= 0 {
		return &r.Slots[i]
	}
	return nil
}

// Backend is a reference to a Service.
type Backend struct {
	Name string
	// Namespace is empty for the route's own.
	Namespace string
	// Weight is zero in an Ingress.
	Weight int32
	// Odd is whether the reference differs from the slot's first in kind, port or filters.
	Odd bool
}

// Backends are the Services that one slot names.
type Backends []Backend

// Names returns the names with commas between.
func (b Backends) Names() string {
	names := make([]string, len(b))
	for i, backend := range b {
		names[i] = backend.Name
	}
	return strings.Join(names, ",")
}

// Served is Names without the members of a list that have no weight.
func (b Backends) Served() string {
	idle := func(backend Backend) bool { return backend.Weight <= 0 && len(b) > 1 }
	return slices.DeleteFunc(slices.Clone(b), idle).Names()
}

// CouldNameService reports whether a text is a DNS label. A regular expression for that would take a tenth of a decision's time.
func CouldNameService(text string) bool {
	const maxBytes = 63
	isForeign := func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	return text != "" && len(text) <= maxBytes && strings.Trim(text, "-") == text && !strings.ContainsFunc(text, isForeign)
}

func (b Backends) String() string {
	if len(b) == 1 && b[0].Namespace == "" {
		return b[0].Name
	}
	names := make([]string, len(b))
	for i, backend := range b {
		names[i] = path.Join(backend.Namespace, backend.Name)
		if len(b) > 1 {
			names[i] += ":" + strconv.Itoa(int(backend.Weight))
		}
	}
	return strings.Join(names, ",")
}

// Port is a port as a backend asks for it, by name or else by number, or as a
// Service exposes it.
type Port struct {
	Name   string
	Number int32
}

func (p Port) String() string {
	if p.Name != "" {
		return p.Name
	}
	return strconv.Itoa(int(p.Number))
}
