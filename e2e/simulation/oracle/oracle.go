// Package oracle judges where a route's traffic went. It is told which Services are production and what
// the slots lead to after each write, and reads no annotation. It imports nothing but the standard library.
package oracle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Service is the truth about a Service that the route's selector matches.
type Service struct {
	Name       string
	Production bool
	Pods       int
	Refuses    bool
	Drained    bool

	shape shape
}

// Slot is one path of the route after a write.
type Slot struct {
	// Key is the same for as long as the slot is.
	Key string
	// Written is the Service that the manifest names, if it names one.
	Written string
	// Pin is the Service that the slot is pinned to, or empty.
	Pin string
	// On is the Service that the slot leads to, or empty.
	On string

	// canary is whether the slot is still on the Service that it was written with, apart from its group.
	canary bool
}

func (s Slot) pinned() bool { return s.Pin != "" }

// Writer is who has written the route.
type Writer int

const (
	// Edit is an apply or a replace.
	Edit Writer = iota
	// Run is the binary, which knows of refusals if there are any.
	Run
	// CutOffRun is a binary whose connections are all refused, so that it knows only of readiness.
	CutOffRun
)

// Oracle follows one route with one group.
type Oracle struct {
	// HomeByRun is whether admission leaves home, and any choice among several Services, to the binary.
	HomeByRun bool

	services map[string]*Service
	// shapes outlive their Services.
	shapes map[string]shape
	slots  []Slot
	// group names the Service that the group was last seen on.
	group string
	// unseen is whether an edit has moved the group since the last run.
	unseen bool
	// home is the first Service that the group got. Home only ever passes to a Service of the same shape.
	home *Service
}

// New returns an oracle for a namespace with no Service and no route.
func New() *Oracle { return &Oracle{services: map[string]*Service{}, shapes: map[string]shape{}} }

// Add tells of a new Service. Labels are written as a=b,c=d.
func (o *Oracle) Add(service Service, labels string) {
	service.shape = shapeOf(service.Name, labels)
	o.services[service.Name] = &service
	o.shapes[service.Name] = service.shape
}

// Service returns nil if there is none of that name. The caller keeps its Pods, Refuses and Drained true.
func (o *Oracle) Service(name string) *Service { return o.services[name] }

// Delete tells that a Service is gone.
func (o *Oracle) Delete(name string) { delete(o.services, name) }

// NewRoute tells that the next write is the first of a route. If its author has said which Service is meant, that is named.
func (o *Oracle) NewRoute(named string) {
	o.slots = nil
	o.group = named
	o.home = nil
	o.unseen = false
}

// Refused judges a write that admission did not let through.
func (o *Oracle) Refused(refusal error) error {
	switch {
	case len(o.services) == 0:
	case o.HomeByRun && (o.services[o.group] == nil || o.unseen):
	case o.slots == nil && o.services[o.group] == nil && !o.any(o.isPlainest):
	default:
		return fmt.Errorf("refused, though a Service could be chosen: %w", refusal)
	}
	return nil
}

// Wrote judges the slots as a write has left them.
func (o *Oracle) Wrote(writer Writer, slots []Slot) error {
	group := o.markCanaries(slots)
	if err := o.findHome(writer, group); err != nil {
		return err
	}
	for _, slot := range slots {
		if err := o.judgeSlot(writer, slot); err != nil {
			return fmt.Errorf("%s: %w", slot.Key, err)
		}
	}
	// A canary has no memory: once the group is on its Service too, it is one of the group.
	for i := range slots {
		slots[i].canary = slots[i].canary && slots[i].On != cmp.Or(group, o.group)
	}
	o.unseen = writer == Edit && (o.unseen || (o.slots != nil && group != o.group))
	o.slots = slots
	o.group = cmp.Or(group, o.group)
	return nil
}

// Settled judges a route that has had all the time and the runs that it needs.
func (o *Oracle) Settled() error {
	productionAnswers := o.any(func(s *Service) bool { return s.Production && s.answers() && !s.Drained })
	if o.home == nil || !o.home.Production || !productionAnswers {
		return nil
	}
	for _, slot := range o.slots {
		service := o.services[slot.On]
		switch {
		case slot.pinned(), slot.canary:
		case service == nil || !service.Production:
			return fmt.Errorf("%s: settled off production: on %q, while production answers", slot.Key, slot.On)
		case service.Pods == 0:
			return fmt.Errorf("%s: settled on an unready Service: on %s, while production answers", slot.Key, slot.On)
		case service.Drained:
			return fmt.Errorf("%s: settled on a drained Service: on %s, while other production answers", slot.Key, slot.On)
		}
	}
	return nil
}

// markCanaries returns the Service that the other slots without a pin are on, or "".
func (o *Oracle) markCanaries(slots []Slot) (group string) {
	for i := range slots {
		slot := &slots[i]
		before, stored := o.before(*slot)
		if before.canary {
			slot.Written = before.Written
		}
		wasWrittenSo := !stored && slot.Written != "" && slot.Written != o.group
		slot.canary = !slot.pinned() && (before.canary || wasWrittenSo) && o.services[slot.Written] != nil
		// A canary that leaves a drained Service keeps the next one in the same way.
		if slot.canary && stored && o.services[slot.Written].Drained {
			slot.Written = slot.On
		}
		// With no Service to go to, a canary stays as it is.
		slot.canary = slot.canary || (before.canary && !slot.pinned() && slot.On == before.On)
		if !slot.canary && !slot.pinned() && !before.pinned() {
			group = cmp.Or(group, slot.On)
		}
	}
	for _, slot := range slots {
		if !slot.canary && !slot.pinned() {
			group = cmp.Or(group, slot.On)
		}
	}
	return group
}

func (o *Oracle) findHome(writer Writer, group string) error {
	if o.home != nil || (o.HomeByRun && writer == Edit) {
		return nil
	}
	if o.home = o.services[o.group]; o.home != nil {
		return nil
	}
	if o.home = o.services[group]; o.home != nil && !o.isPlainest(o.home) {
		return fmt.Errorf("a new group took a Service with labels of its own: %s", group)
	}
	// One run can give a group its first Service, and rescue it from that one's refusals.
	if first := o.lowestReady(); o.home != nil && first != nil && first.Refuses {
		o.home = first
	}
	return nil
}

// lowestReady returns the ready Service that a new group starts on, or nil.
func (o *Oracle) lowestReady() *Service {
	for _, drained := range []bool{false, true} {
		for _, name := range slices.Sorted(maps.Keys(o.services)) {
			if service := o.services[name]; service.Pods > 0 && service.Drained == drained && o.isPlainest(service) {
				return service
			}
		}
	}
	return nil
}

func (o *Oracle) judgeSlot(writer Writer, slot Slot) error {
	before, _ := o.before(slot)
	switch {
	case slot.pinned() && slot.On != slot.Pin:
		return fmt.Errorf("a pin did not hold: %s for %q", slot.Pin, slot.On)
	case slot.pinned(), before.pinned():
		return nil
	case slot.canary && slot.On != slot.Written:
		return fmt.Errorf("a canary lost its Service: %s for %q", slot.Written, slot.On)
	case slot.canary && before.canary:
		return o.judgeMove(writer, before.On, slot.On)
	case slot.canary:
		return nil
	case slot.On == "" && writer == Edit:
		// Its bridge is yet to be made.
		return nil
	case before.On == "" || before.canary:
		// A slot that joins the group starts from the group's Service.
		return o.judgeMove(writer, o.group, slot.On)
	default:
		return o.judgeMove(writer, before.On, slot.On)
	}
}

func (o *Oracle) judgeMove(writer Writer, from, to string) error {
	if from == to || from == "" {
		return nil
	}
	left, reached := o.services[from], o.services[to]
	if left.answers() {
		switch {
		case writer == Edit:
			return fmt.Errorf("invariant 3: an edit left a Service that answers: %s for %q", from, to)
		case reached == nil, reached.Pods == 0, reached.Refuses && writer == Run:
			return fmt.Errorf("invariant 1: left a Service that answers for one that does not: %s for %q", from, to)
		case reached.Drained:
			return fmt.Errorf("left a Service that answers for a drained one: %s for %s", from, to)
		case reached.shape.distance(o.home.shape) > left.shape.distance(o.home.shape) && !left.Drained:
			return fmt.Errorf("invariant 1: left a Service that answers for a farther one: %s for %s", from, to)
		}
	}
	if o.home == nil || reached == nil || (left != nil && left.Drained) {
		return nil
	}
	home := o.home.shape
	leavesLabels := o.shapes[from].hasLabelsOf(home) && !reached.shape.hasLabelsOf(home)
	if leavesLabels && o.any(func(s *Service) bool { return s.shape.distance(home) == 0 }) {
		return fmt.Errorf("invariant 2: left home's labels while a candidate has home's shape: %s for %s", from, to)
	}
	return nil
}

// before returns a slot as the previous write left it.
func (o *Oracle) before(slot Slot) (Slot, bool) {
	if i := slices.IndexFunc(o.slots, func(s Slot) bool { return s.Key == slot.Key }); i >= 0 {
		return o.slots[i], true
	}
	return Slot{}, false
}

// isPlainest reports whether all the others have the Service's labels too.
func (o *Oracle) isPlainest(service *Service) bool {
	return !o.any(func(other *Service) bool { return !service.shape.isWithin(other.shape) })
}

func (o *Oracle) any(passes func(*Service) bool) bool {
	for _, service := range o.services {
		if passes(service) {
			return true
		}
	}
	return false
}

func (s *Service) answers() bool { return s != nil && s.Pods > 0 && !s.Refuses }
