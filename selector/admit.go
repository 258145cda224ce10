package selector

import (
	"cmp"
	"fmt"
	"slices"
)

// Admission is what the policies do with a request.
type Admission struct {
	Decision
	// Refusal is the message that the request is refused with, or empty.
	Refusal string
	// Warning is the message that it is admitted with, or empty.
	Warning string
	// Key is the annotation that the refusal or the warning is about, if any.
	Key string
	// IsStamp is whether the request only advances the stamp, and so is neither refused nor warned about.
	IsStamp bool
	// Kept is the record that the route has afterwards.
	Kept Record
}

// Admit evaluates a request to write a route. For a CREATE, stored is nil.
func (r Resolver) Admit(request, stored *Route, catalog Catalog) Admission {
	if !request.Annotated() {
		return Admission{}
	}
	// A route that is created brings its own record, as one from a backup does.
	before := cmp.Or(stored, request).record
	stamp := stampOf(request, stored)
	admission := Admission{Decision: r.decideAtAdmission(request, stored, stamp, catalog), Kept: request.record}
	if !stamp.accepted(admission.Decision) {
		admission.Kept = admittedRecord(before, admission.Decision)
		if r.Flavor != Classic {
			admission.Kept.History = withUndatedMoves(admission.Kept.History, admission.Slots)
		}
	}
	if admission.Invalid != nil && !request.sameAs(stored) {
		admission.Refusal = admission.Invalid.Error()
		admission.Key = admission.Invalid.Key
	}
	if admission.OverLimit != "" {
		admission.Refusal = admission.OverLimit
		return admission
	}
	admission.IsStamp = stamp.advanced() && request.sameAs(stored)
	if admission.IsStamp {
		return admission
	}
	for _, d := range admission.Slots {
		if d.Pinned() {
			continue
		}
		key := r.fullKey(d.Options.settings[matchLabels].key)
		refused := d.NoMatch != "" && !d.keeps && !d.Options.Wait
		if refused {
			return Admission{Decision: admission.Decision, Refusal: d.NoMatch, Key: key}
		}
		if d.stray != "" {
			return Admission{Decision: admission.Decision, Refusal: r.strayRefusal(&d), Key: key}
		}
		if warning := r.warning(&d); warning != "" && admission.Warning == "" {
			admission.Key = key
			admission.Warning = d.subject() + " " + warning
		}
	}
	return admission
}

func (r Resolver) decideAtAdmission(request, stored *Route, stamp stamped, catalog Catalog) Decision {
	slots, invalid := r.validSlots(request, stored)
	if invalid != nil {
		return Decision{Invalid: invalid}
	}
	remembered := parseState(cmp.Or(stored, request).record.State)
	r.findCandidates(r.newFinder(request, stored, slots, remembered), catalog)
	r.chooseAtAdmission(slots, stamp)
	findStrays(request, slots, catalog)
	if slices.ContainsFunc(slots, SlotDecision.lacksMatchInCluster) {
		r.explainAsValidated(request, stored, slots, remembered, catalog)
	}
	return conclude(request, slots, catalog)
}

func (d SlotDecision) lacksMatchInCluster() bool { return d.NoMatch != "" && d.tenancy.settled }

// explainAsValidated words each lack of a match as the validating policy does. That sees the
// new slots as they were rewritten, and they may no longer name the Service that gave the cluster.
func (r Resolver) explainAsValidated(request, stored *Route, slots []SlotDecision, remembered state, catalog Catalog) {
	rewritten := slices.Clone(slots)
	for i := range rewritten {
		d := &rewritten[i]
		if d.Stored == nil && len(d.Chosen) > 0 && d.Bridge == "" && d.stray == "" {
			d.inUse = []string{d.Chosen[0].Name}
		}
	}
	r.findCandidates(r.newFinder(request, stored, rewritten, remembered), catalog)
	for i := range slots {
		if slots[i].NoMatch != "" {
			slots[i].NoMatch = cmp.Or(rewritten[i].NoMatch, slots[i].NoMatch)
		}
	}
}

func (r Resolver) strayRefusal(d *SlotDecision) string {
	return fmt.Sprintf(`%s does not match Service %s, which the backend names: `+
		`write %s to have a Service chosen, or set %s to "-" to keep this one`,
		d.subject(), d.stray, Placeholder, r.fullKey(optionNames[matchLabels]+"-"+d.Slot.ID))
}

func (r Resolver) warning(d *SlotDecision) string {
	switch {
	case d.Options.Strategy == "" && len(d.Candidates) > 1 && !d.matchesOneTenantService():
		return fmt.Sprintf("matches %d Services: unless one replaces the others, narrow the selector, or set %s to choose",
			len(d.Candidates), r.fullKey("strategy"))
	case d.eligible > maxBackends:
		return fmt.Sprintf("matches %d Services, and a rule holds %d, so the lowest names are used: narrow the selector", d.eligible, maxBackends)
	default:
		return ""
	}
}

func (r *Route) sameAs(stored *Route) bool {
	return stored != nil && slices.Equal(r.annotations, stored.annotations) &&
		slices.EqualFunc(r.Slots, stored.Slots, Slot.equal)
}

// matchesOneTenantService reports whether all matches have the same three Cluster API
// labels. They are then each other's successors, which is all that admission can tell.
func (d *SlotDecision) matchesOneTenantService() bool {
	first := d.Candidates[0].identity()
	differs := func(s *Service) bool { return s.Selectable() && !resembles(s, first) }
	return first.isOfTenant() && !slices.ContainsFunc(d.namespace.matching(d.Options.Selector), differs)
}
