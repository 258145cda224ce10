package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Adoption is the annotations that select the Services a route names today.
type Adoption struct {
	Annotations map[string]string `json:"annotations"`
	// Problems name the slots that got no selector, and so keep their fixed name.
	Problems []string `json:"problems"`
}

// Adopt proposes annotations for a route that has none. It returns them only
// if deciding with them changes no backend.
func (r Resolver) Adopt(route *Route, catalog Catalog) (Adoption, error) {
	if route.Annotated() {
		return Adoption{}, errors.New("it is annotated already")
	}
	adoption := Adoption{Annotations: map[string]string{}, Problems: []string{}}
	var proposals []proposal
	for i := range route.Slots {
		slot := &route.Slots[i]
		if slot.fixed != "" {
			continue
		}
		p, err := propose(slot, route.Namespace, catalog)
		if err != nil {
			adoption.Problems = append(adoption.Problems, slot.ID+": "+err.Error())
			continue
		}
		proposals = append(proposals, p)
	}
	if len(proposals) == 0 {
		if len(adoption.Problems) == 0 {
			adoption.Problems = append(adoption.Problems, "no slot has a Service backend")
		}
		return adoption, nil
	}
	everySlot := len(adoption.Problems) == 0
	added := slices.Concat(r.adoptSelectors(route, proposals, everySlot), r.adoptOptions(proposals))
	for _, a := range added {
		adoption.Annotations[r.fullKey(a.key)] = a.text
	}

	// An option that was written without a selector has had no effect, and ours replace it.
	replaced := func(a annotation) bool { return adoption.Annotations[r.fullKey(a.key)] != "" }
	kept := slices.DeleteFunc(slices.Clone(route.annotations), replaced)
	adopted := *route
	adopted.setAnnotations(slices.Concat(added, kept))
	admission := r.Admit(&adopted, nil, catalog)
	if admission.Refusal != "" {
		return Adoption{}, fmt.Errorf("the annotations would be refused: %s", admission.Refusal)
	}
	// A move that is held, or waits for its Service to get ready, is still one that the annotations bring.
	for _, d := range r.Decide(&adopted, catalog, Observation{}).Slots {
		if d.Next != nil {
			d.Want = Backends{{Name: d.Next.Name}}
		}
		if d.Stale() {
			return Adoption{}, fmt.Errorf("the annotations would change a backend: %s would go from %s to %s", d.Slot.ID, d.Slot.Backends, d.Want)
		}
	}
	return adoption, nil
}

// adoptSelectors writes one plain selector if that covers the route. Otherwise it
// writes a line for each slot, or a numbered annotation where no line can name the
// slot. If there are more slots than lines allow, the most common selector becomes
// the plain one.
func (r Resolver) adoptSelectors(route *Route, proposals []proposal, everySlot bool) (added []annotation) {
	uses := map[string]int{}
	common := proposals[0].selector
	for _, p := range proposals {
		uses[p.selector]++
		if uses[p.selector] > uses[common] {
			common = p.selector
		}
	}
	needsPlain := len(uses) == 1 || len(proposals) > maxSelectors
	if everySlot && needsPlain {
		added = append(added, newAnnotation(optionNames[matchLabels], common))
		proposals = slices.DeleteFunc(slices.Clone(proposals), func(p proposal) bool { return p.selector == common })
	}
	var lines strings.Builder
	for _, p := range proposals {
		if key := route.ownLineKey(p.slot); key != "" && r.Flavor != Classic {
			fmt.Fprintf(&lines, "%s: %s\n", key, p.selector)
		} else {
			added = append(added, newAnnotation(optionNames[matchLabels]+"-"+p.slot.ID, p.selector))
		}
	}
	if lines.Len() > 0 {
		added = append(added, newAnnotation(route.Kind.vocabulary().lines, lines.String()))
	}
	return added
}

// ownLineKey returns the shortest key that names the slot and no other, or "".
func (r *Route) ownLineKey(slot *Slot) string {
	for _, key := range slices.Backward(r.lineKeys(slot)) {
		shared := slices.ContainsFunc(r.Slots, func(other Slot) bool {
			return other.ID != slot.ID && slices.Contains(r.lineKeys(&other), key)
		})
		writable := key != "" && !strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' })
		if writable && !shared {
			return key
		}
	}
	return ""
}

// adoptOptions writes only the name patterns. With no strategy, a slot keeps today's
// Service if a second one matches, and follows a successor.
func (r Resolver) adoptOptions(proposals []proposal) (added []annotation) {
	set := func(opt option, suffix, text string) {
		added = append(added, newAnnotation(optionNames[opt]+suffix, text))
	}
	name := proposals[0].name
	namesDiffer := slices.ContainsFunc(proposals, func(p proposal) bool { return p.name != name })
	if name != "" && !namesDiffer {
		set(matchName, "", name)
		return added
	}
	for _, p := range proposals {
		if p.name != "" {
			set(matchName, "-"+p.slot.ID, p.name)
		}
	}
	return added
}

// Release is the reverse of Adopt. It returns the keys of the annotations to
// remove, or an error if the route needs them to reach a Service.
func (r Resolver) Release(route *Route, catalog Catalog) (keys []string, err error) {
	if !route.Annotated() {
		return nil, errors.New("it is not annotated")
	}
	bridges := route.BridgeNames()
	for i := range route.Slots {
		switch slot := &route.Slots[i]; {
		case slot.fixed != "":
		case slices.Contains(bridges, slot.Backends[0].Name):
			return nil, fmt.Errorf("%s names a bridge, which nothing would keep right: give it a Service of its own namespace first", slot.ID)
		case catalog.Health(route, slot, nil).Dead():
			return nil, fmt.Errorf("%s: %s: repair it first", slot.ID, catalog.Health(route, slot, nil).Reason)
		}
	}
	for _, a := range route.annotations {
		if _, _, known := a.split(); known || strings.HasPrefix(a.key, "match") {
			keys = append(keys, r.fullKey(a.key))
		}
	}
	return append(keys, r.KeptKeys()...), nil
}
