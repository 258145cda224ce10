// Package admit says what the Kyverno policies do with a request. The conformance tests hold them to it.
package admit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Admission is what the policies do with a request.
type Admission struct {
	selector.Decision
	// Refusal is the message that the request is refused with, and Warning the one that it is admitted with.
	Refusal, Warning string
	// Key is the annotation that the refusal or the warning is about, if any.
	Key string
	// IsStamp is whether the request only advances the stamp, and so is neither refused nor warned about.
	IsStamp bool
	// Kept is the record that the route has afterwards.
	Kept route.Record

	// annotations holds, by key, the texts that the route has afterwards. An empty one is removed.
	annotations map[string]string
}

// Annotate changes the annotations of the request as the policies do.
func (a Admission) Annotate(annotations map[string]string) {
	for key, text := range a.annotations {
		switch text {
		case annotations[key]:
		case "":
			delete(annotations, key)
		default:
			annotations[key] = text
		}
	}
}

// admitter holds what is known of one request. Each step has a variable of the same name in policy/source.
type admitter struct {
	stamp   record.Stamp
	classic bool
	// before is the record that the request starts from, and state its parsed lines.
	before route.Record
	state  record.State
	slots  []selector.Choice
	groups []*selector.Group
	// compares is whether admission works out shapes, and so keeps homes.
	compares bool
	// read holds the Services whose EndpointSlices admission reads.
	read []*catalog.Service
	// strays holds, for a new slot, a Service that it names though that is no candidate.
	strays map[*route.Slot]string
}

// Request evaluates a request to write a route. For a CREATE, stored is nil.
func Request(request, stored *route.Route, services catalog.Catalog) Admission {
	if !request.Annotated() {
		return Admission{}
	}
	request = asDated(request, stored)
	// A route that is created brings its own record, as one from a backup does.
	a := admitter{
		stamp:   record.StampOf(request, stored),
		classic: request.Config.Flavor == route.Classic,
		before:  cmp.Or(stored, request).Record,
	}
	a.state = record.ParseState(a.before.State)
	admission := Admission{IsStamp: a.stamp.Advanced && request.SameAs(stored)}
	governed, invalid := request.Governed(stored)
	if invalid != nil {
		admission.Invalid = invalid
		admission.Kept = a.storedRecord()
		admission.annotations = a.annotations(request, stored, admission)
		if !request.SameAs(stored) {
			admission.Refusal = invalid.Error()
			admission.Key = invalid.Key
		}
		return admission
	}

	matches := services.Find(governed, stored, a.state)
	a.slots = selector.NewChoices(matches)
	var homes record.Homes
	if !a.classic {
		homes = record.ParseHomes(a.before.Home)
	}
	a.groups = selector.Groups(a.slots, a.state, homes)
	a.findStrays(stored, services)
	a.choose()
	a.explainAsValidated(stored, services)
	for i := range a.slots {
		a.slots[i].Conclude(services)
	}
	admission.Slots = a.slots
	admission.Kept = request.Record
	if !a.accepted() {
		admission.Kept = a.nextRecord()
	}
	admission.annotations = a.annotations(request, stored, admission)
	admission.OverLimit = catalog.OverLimit(matches)
	admission.Refusal = admission.OverLimit
	if admission.Refusal == "" && !admission.IsStamp {
		a.judge(&admission)
	}
	return admission
}

// asDated returns the request with the creation time that the policies see: the stored route's, or none.
func asDated(request, stored *route.Route) *route.Route {
	dated := *request
	dated.Created = 0
	if stored != nil {
		dated.Created = stored.Created
	}
	return &dated
}

// judge gives the admission the first refusal of a slot, or else the first warning.
func (a *admitter) judge(admission *Admission) {
	for _, slot := range a.slots {
		config := slot.Route.Config
		key := config.Key(slot.Options.SelectorKey())
		switch stray := a.strays[slot.Slot]; {
		case slot.Pinned():
		case slot.NoMatch != "" && !slot.Keeps && !slot.Options.Wait:
			*admission = Admission{Decision: admission.Decision, Refusal: slot.NoMatch, Key: key}
			return
		case stray != "":
			refusal := fmt.Sprintf(`%s does not match Service %s, which the backend names: `+
				`write %s to have a Service chosen, or set %s to "-" to keep this one`,
				slot.Subject(), stray, route.Placeholder, config.Key("match-labels-"+slot.Slot.ID))
			*admission = Admission{Decision: admission.Decision, Refusal: refusal, Key: key}
			return
		case admission.Warning == "" && warning(slot.Match) != "":
			admission.Key = key
			admission.Warning = slot.Subject() + " " + warning(slot.Match)
		}
	}
}

func warning(m *catalog.Match) string {
	switch {
	case m.Options.Strategy == "" && len(m.Candidates) > 1 && !matchesOneTenantService(m):
		return fmt.Sprintf("matches %d Services: unless one replaces the others, narrow the selector, or set %s to choose",
			len(m.Candidates), m.Route.Config.Key("strategy"))
	case m.IsList && len(m.Members(m.Candidates)) > route.MaxBackends:
		return fmt.Sprintf("matches %d Services, and a rule holds %d, so the lowest names are used: narrow the selector",
			len(m.Members(m.Candidates)), route.MaxBackends)
	default:
		return ""
	}
}

// matchesOneTenantService reports whether all matches have the same three Cluster API labels, and so replace each other.
func matchesOneTenantService(m *catalog.Match) bool {
	first := m.Candidates[0]
	differs := func(s *catalog.Service) bool { return s.Selectable() && !m.Alike(s, first) }
	return first.IsTenant() && !slices.ContainsFunc(m.Namespace.Matching(m.Options.Selector), differs)
}

// explainAsValidated words each lack of a match as the validating policy does. That sees the
// new slots as they were rewritten, and they may no longer name the Service that gave the tenant cluster.
func (a *admitter) explainAsValidated(stored *route.Route, services catalog.Catalog) {
	if !slices.ContainsFunc(a.slots, func(c selector.Choice) bool { return c.Fault != "" && c.Tenancy.Settled }) {
		return
	}
	rewritten := make([]route.Governed, len(a.slots))
	for i, slot := range a.slots {
		rewritten[i] = slot.Governed
		if slot.Stored == nil && len(slot.Chosen) > 0 && slot.Bridge == "" {
			rewritten[i].InUse = []string{slot.Chosen[0].Name}
		}
	}
	for i, again := range services.Find(rewritten, stored, a.state) {
		if slot := &a.slots[i]; slot.Fault != "" {
			slot.NoMatch = cmp.Or(again.Fault, slot.Fault)
		}
	}
}

// findStrays notes the new slots that name a Service of their own, as a canary tool's
// do. Rewriting such a slot in silence would take that Service's traffic away.
func (a *admitter) findStrays(stored *route.Route, services catalog.Catalog) {
	a.strays = map[*route.Slot]string{}
	var lookedUp []string
	for _, slot := range a.slots {
		for _, name := range suspects(slot.Match, stored) {
			if len(lookedUp) < maxReads && !slices.Contains(lookedUp, name) {
				lookedUp = append(lookedUp, name)
			}
			// A name past the limit on lookups counts as existing.
			if !slices.Contains(lookedUp, name) || services.Service(slot.Route.Namespace, name) != nil {
				a.strays[slot.Slot] = cmp.Or(a.strays[slot.Slot], name)
			}
		}
	}
}

// suspects lists the names in a new slot that admission would replace, and that could be a Service's.
// A name that the pin of a command has put into the stored route is not the author's.
func suspects(m *catalog.Match, stored *route.Route) (names []string) {
	if m.Stored != nil || m.Pinned() || m.Fault != "" || !m.Options.HasPlainSelector() {
		return nil
	}
	for _, backend := range m.Owned(m.Slot.Backends) {
		isCandidate := m.From == m.Route.Namespace && m.Candidate(backend.Name) != nil
		isOurs := backend.Name == route.Placeholder || (m.Bridge != "" && strings.HasPrefix(backend.Name, route.BridgePrefix))
		wasPinned := stored != nil && slices.ContainsFunc(stored.Pins, func(pin route.Pin) bool { return pin.Service == backend.Name })
		if backend.Namespace == "" && route.CouldNameService(backend.Name) && !isCandidate && !isOurs && !wasPinned {
			names = append(names, backend.Name)
		}
	}
	return names
}
