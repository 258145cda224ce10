// Package selector decides which Service each backend of a route should name.
// Annotations and Services go in, and decisions with their reasons come out. It
// has no client, clock or logger, and the Kyverno policies are tested to agree
// with it.
package selector

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Route is what a decision needs of an object that sends traffic to Services.
type Route struct {
	Kind      Kind
	Namespace string
	Name      string
	Slots     []Slot

	annotations []annotation
	parsedLines []line
	// created is in Unix seconds.
	created    int64
	generation int64
	// These are the annotations that the binary and the policies keep.
	stamp, proposal string
	record          Record
	pause           *Pause
	// nearMiss is looked for only if the route names the placeholder.
	nearMiss *NearMiss
	// generated is whether metadata.generateName is set.
	generated bool
	// partial is whether there may be more slots than Slots.
	partial bool
}

// FromObject reads a route of any Kind. Anything else has no annotations.
func (r Resolver) FromObject(object metav1.Object) Route {
	for i := range kindTable {
		slots, ok := kindTable[i].slots(object)
		if !ok {
			continue
		}
		route := Route{
			Kind:       kindTable[i].kind,
			Namespace:  shared(object.GetNamespace()),
			Name:       object.GetName(),
			Slots:      slots,
			generated:  object.GetGenerateName() != "",
			created:    object.GetCreationTimestamp().Unix(),
			generation: object.GetGeneration(),
			stamp:      object.GetAnnotations()[r.TimestampKey()],
			proposal:   object.GetAnnotations()[r.ProposalKey()],
			record:     r.recordOf(object),
			pause:      parsePause(object.GetAnnotations()[r.PauseKey()]),
		}
		route.setAnnotations(r.ownAnnotations(object.GetAnnotations()))
		if route.Names(Placeholder) {
			if misses := r.NearMisses(object.GetAnnotations()); len(misses) > 0 {
				route.nearMiss = new(misses[0])
			}
		}
		return route
	}
	return Route{}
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

// Record returns the record as it is stored.
func (r *Route) Record() Record { return r.record }

// Names reports whether any slot names the Service.
func (r *Route) Names(service string) bool {
	return slices.ContainsFunc(r.Slots, func(slot Slot) bool {
		inFilter := slot.filterNamesPlaceholder && service == Placeholder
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

	// where identifies the slot from one version of the route to the next, and
	// variant tells apart slots that are in the same place.
	where, variant string
	// fixed describes a backend that is never rewritten, and is otherwise empty.
	fixed string
	// refs is a rule's backendRefs in full.
	refs string
	// notServices has a bit for each of those that is of another kind.
	notServices uint32
	// rule and path are its position in the object.
	rule, path int32
	// filterNamesPlaceholder is whether a filter of the rule, such as a mirror, leads to the placeholder.
	filterNamesPlaceholder bool
}

func (s Slot) equal(other Slot) bool {
	samePlace := s.ID == other.ID && s.where == other.where && s.variant == other.variant
	sameTarget := s.Port == other.Port && s.fixed == other.fixed && s.refs == other.refs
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

	// odd is whether the reference differs from the slot's first in kind, port or filters.
	odd bool
}

// Backends are the Services that one slot names.
type Backends []Backend

// uniform returns the backends as admission writes them.
func (b Backends) uniform() Backends {
	b = slices.Clone(b)
	for i := range b {
		b[i].odd = false
	}
	return b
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

// satisfies reports whether a Service's port is the one that a backend asks for.
func (p Port) satisfies(want Port) bool {
	if want.Name != "" {
		return p.Name == want.Name
	}
	return p.Number == want.Number
}

func (p Port) String() string {
	if p.Name != "" {
		return p.Name
	}
	return strconv.Itoa(int(p.Number))
}
