// Package adopt proposes selectors for a route that names its Services, and takes them away again.
package adopt

import (
	"errors"
	"fmt"
	"slices"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Adoption is the annotations that select the Services a route names today.
type Adoption struct {
	Annotations map[string]string `json:"annotations"`
	// Problems name the slots that got no selector, and so keep their fixed name.
	Problems []string `json:"problems"`
}

// Route proposes annotations for a route that has none. It returns them only
// if deciding with them changes no backend.
func Route(r *route.Route, services catalog.Catalog) (Adoption, error) {
	if r.Annotated() {
		return Adoption{}, errors.New("it is annotated already")
	}
	adoption := Adoption{Annotations: map[string]string{}, Problems: []string{}}
	var proposals []proposal
	for i := range r.Slots {
		slot := &r.Slots[i]
		if slot.Fixed != "" {
			continue
		}
		p, err := propose(r, slot, services)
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
	adoption.addSelectors(r, proposals)
	adoption.addNames(r.Config, proposals)

	adopted := r.With(adoption.Annotations)
	admission := admit.Request(adopted, nil, services)
	if admission.Refusal != "" {
		return Adoption{}, fmt.Errorf("the annotations would be refused: %s", admission.Refusal)
	}
	// A move that is held, or waits for its Service to get ready, is still one that the annotations bring.
	for _, d := range selector.Decide(adopted, services, selector.Observation{}).Slots {
		if d.Next != nil {
			d.Want = route.Backends{{Name: d.Next.Name}}
		}
		if d.Stale() {
			return Adoption{}, fmt.Errorf("the annotations would change a backend: %s would go from %s to %s", d.Slot.ID, d.Slot.Backends, d.Want)
		}
	}
	return adoption, nil
}

// addSelectors writes one plain selector if that covers the route. Otherwise it
// writes a line for each slot, or a numbered annotation where no line can name the
// slot. If there are more slots than lines allow, the most common selector becomes
// the plain one.
func (a *Adoption) addSelectors(r *route.Route, proposals []proposal) {
	uses := map[string]int{}
	common := proposals[0].selector()
	for _, p := range proposals {
		uses[p.selector()]++
		if uses[p.selector()] > uses[common] {
			common = p.selector()
		}
	}
	needsPlain := len(uses) == 1 || len(proposals) > route.MaxSelectors
	if needsPlain && len(a.Problems) == 0 {
		a.Annotations[r.Config.Key("match-labels")] = common
		proposals = slices.DeleteFunc(slices.Clone(proposals), func(p proposal) bool { return p.selector() == common })
	}
	for _, p := range proposals {
		if key := r.OwnLineKey(p.slot); key != "" && r.Config.Flavor != route.Classic {
			a.Annotations[r.LinesKey()] += key + ": " + p.selector() + "\n"
		} else {
			a.Annotations[r.Config.Key("match-labels-"+p.slot.ID)] = p.selector()
		}
	}
}

// addNames writes one name pattern if all slots have the same, and else one for each slot that needs it.
func (a *Adoption) addNames(config route.Config, proposals []proposal) {
	namesDiffer := slices.ContainsFunc(proposals, func(p proposal) bool { return p.name != proposals[0].name })
	for _, p := range proposals {
		switch {
		case p.name == "":
		case namesDiffer:
			a.Annotations[config.Key("match-name-"+p.slot.ID)] = p.name
		default:
			a.Annotations[config.Key("match-name")] = p.name
		}
	}
}

// Release is the reverse of Route. It returns the keys of the annotations to
// remove, or an error if the route needs them to reach a Service.
func Release(r *route.Route, services catalog.Catalog) (keys []string, err error) {
	if !r.Annotated() {
		return nil, errors.New("it is not annotated")
	}
	bridges := r.BridgeNames()
	for i := range r.Slots {
		switch slot := &r.Slots[i]; {
		case slot.Fixed != "":
		case slices.Contains(bridges, slot.Backends[0].Name):
			return nil, fmt.Errorf("%s names a bridge, which nothing would keep right: give it a Service of its own namespace first", slot.ID)
		case selector.HealthOf(services, r, slot, nil).Dead():
			return nil, fmt.Errorf("%s: %s: repair it first", slot.ID, selector.HealthOf(services, r, slot, nil).Reason)
		}
	}
	return append(r.OwnKeys(), r.Config.KeptKeys()...), nil
}
