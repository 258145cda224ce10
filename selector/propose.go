package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// proposal is how to select the Service that a slot names.
type proposal struct {
	slot     *Slot
	selector string
	// name is set if labels alone cannot tell the Service from another.
	name string
	// tenant is whether the selector is the three labels of a tenant cluster's Service.
	tenant bool
}

// propose takes labels from the most trusted kind to the least, until the slot's
// Service is the only candidate.
func propose(slot *Slot, namespace string, catalog Catalog) (proposal, error) {
	if len(slot.Backends) > 1 || slot.Backends[0].Namespace != "" {
		return proposal{}, errors.New("it names several Services, or one in another namespace")
	}
	service := catalog.Service(namespace, slot.Backends[0].Name)
	if service == nil {
		return proposal{}, fmt.Errorf("Service %s does not exist", slot.Backends)
	}
	d := SlotDecision{Slot: slot}
	if d.screen(service) != passed {
		return proposal{}, fmt.Errorf("Service %s %s", service.Name, d.reason(service))
	}
	p := proposal{slot: slot}
	terms := []string{}
	rivals := slices.DeleteFunc(slices.Clone(catalog[namespace].all()), func(s *Service) bool { return s == service })
	add := func(t term) {
		terms = append(terms, t.text)
		d.Options.Selector = append(d.Options.Selector, t)
		rivals = slices.DeleteFunc(rivals, func(s *Service) bool { return d.screen(s) != passed })
	}
	identified := false
	for trust := clusterAPI; trust < unstable; trust++ {
		for _, label := range service.Labels {
			if trustIn(label) == trust {
				add(term{text: label.Key + "=" + label.Value, key: label.Key, values: []string{label.Value}})
				identified = identified || !collectiveKey.MatchString(label.Key)
			}
		}
		p.tenant = trust == clusterAPI && len(terms) == 3
		isOnlyCandidate := identified && len(rivals) == 0
		if p.tenant || isOnlyCandidate {
			break
		}
	}
	if !identified {
		return proposal{}, fmt.Errorf("Service %s has no stable label that identifies it, and not just its deployer or its group: "+
			"give it one, such as app.kubernetes.io/name=%[1]s", service.Name)
	}
	for len(rivals) > 0 && !p.tenant && p.name == "" {
		rival := rivals[0]
		extra := slices.IndexFunc(rival.Labels, func(label Label) bool {
			_, shared := service.label(label.Key)
			return !shared && trustIn(label) != unstable
		})
		switch {
		case extra >= 0:
			add(term{text: "!" + rival.Labels[extra].Key, key: rival.Labels[extra].Key, negated: true})
			// Names such as web and web-headless were chosen by people, so they outlast a re-creation.
		case strings.HasPrefix(rival.Name, service.Name+"-"), strings.HasPrefix(service.Name, rival.Name+"-"):
			p.name = service.Name
		default:
			return proposal{}, fmt.Errorf("no selector of stable labels can tell Services %s and %s apart: "+
				"give one of them a label of its own", service.Name, rival.Name)
		}
	}
	p.selector = strings.Join(terms, ", ")
	return p, nil
}
