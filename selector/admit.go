package selector

import (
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
}

// Admit evaluates a request to write a route. For a CREATE, stored is nil.
func (r Resolver) Admit(request, stored *Route, catalog Catalog) Admission {
	if !request.Annotated() {
		return Admission{}
	}
	admission := Admission{Decision: r.decide(request, stored, catalog)}
	if admission.Invalid != nil && !request.sameAs(stored) {
		admission.Refusal = admission.Invalid.Error()
		admission.Key = admission.Invalid.Key
	}
	if admission.OverLimit != "" {
		admission.Refusal = admission.OverLimit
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
		if warning := r.warning(&d); warning != "" && admission.Warning == "" {
			admission.Key = key
			admission.Warning = d.subject() + " " + warning
		}
	}
	return admission
}

func (r Resolver) warning(d *SlotDecision) string {
	switch {
	case d.Ambiguous():
		return fmt.Sprintf("matches %d Services, so the lowest name is used: set %s to choose", len(d.Candidates), r.fullKey("strategy"))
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
