package selector

import (
	"errors"
	"fmt"
	"regexp"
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
	var added []annotation
	for i := range route.Slots {
		if slot := &route.Slots[i]; slot.fixed == "" {
			if text, err := selectorFor(slot, route.Namespace, catalog); err != nil {
				adoption.Problems = append(adoption.Problems, slot.ID+": "+err.Error())
			} else {
				added = append(added, newAnnotation("match-labels-"+slot.ID, text))
			}
		}
	}
	if len(added) == 0 {
		if len(adoption.Problems) == 0 {
			adoption.Problems = append(adoption.Problems, "no slot has a Service backend")
		}
		return adoption, nil
	}
	if len(adoption.Problems) == 0 && !slices.ContainsFunc(added, func(a annotation) bool { return a.text != added[0].text }) {
		added = []annotation{newAnnotation("match-labels", added[0].text)}
	}
	// Should a look-alike appear, unique stays with today's Service.
	added = append(added, newAnnotation("strategy", string(onlyOne)))
	for _, a := range added {
		adoption.Annotations[r.fullKey(a.key)] = a.text
	}

	adopted := *route
	adopted.setAnnotations(slices.Concat(added, route.annotations))
	admission := r.Admit(&adopted, nil, catalog)
	switch {
	case admission.Refusal != "":
		return Adoption{}, fmt.Errorf("the annotations would be refused: %s", admission.Refusal)
	case admission.Stale():
		return Adoption{}, errors.New("the annotations would change a backend")
	}
	return adoption, nil
}

// selectorFor takes labels from the most trusted kind to the least, until the
// slot's Service is the only candidate.
func selectorFor(slot *Slot, namespace string, catalog Catalog) (string, error) {
	if len(slot.Backends) > 1 || slot.Backends[0].Namespace != "" {
		return "", errors.New("it names several Services, or one in another namespace")
	}
	service := catalog.Service(namespace, slot.Backends[0].Name)
	if service == nil {
		return "", fmt.Errorf("Service %s does not exist", slot.Backends)
	}
	d := SlotDecision{Slot: slot}
	if d.screen(service) != passed {
		return "", fmt.Errorf("Service %s %s", service.Name, d.reason(service))
	}
	var terms []string
	rivals := slices.DeleteFunc(slices.Clone(catalog[namespace].all()), func(s *Service) bool { return s == service })
	add := func(t term) {
		terms, d.Options.Selector = append(terms, t.text), append(d.Options.Selector, t)
		rivals = slices.DeleteFunc(rivals, func(s *Service) bool { return d.screen(s) != passed })
	}
	for trust := clusterAPI; trust < unstable && (len(terms) == 0 || len(rivals) > 0); trust++ {
		for _, label := range service.Labels {
			if trustIn(label) == trust {
				add(term{text: label.Key + "=" + label.Value, key: label.Key, values: []string{label.Value}})
			}
		}
	}
	if len(terms) == 0 {
		return "", fmt.Errorf("Service %s has no stable label: give it one, such as app.kubernetes.io/name", service.Name)
	}
	for len(rivals) > 0 {
		extra := slices.IndexFunc(rivals[0].Labels, func(label Label) bool {
			_, shared := service.label(label.Key)
			return !shared && trustIn(label) != unstable
		})
		if extra < 0 {
			return "", fmt.Errorf("no selector of stable labels can tell Services %s and %s apart: give one of them a label of its own", service.Name, rivals[0].Name)
		}
		key := rivals[0].Labels[extra].Key
		add(term{text: "!" + key, key: key, negated: true})
	}
	return strings.Join(terms, ", "), nil
}

// How likely a label is to survive the Service's re-creation.
const (
	clusterAPI = iota
	recommended
	plain
	unstable
)

var (
	unstableKey = regexp.MustCompile(`(?i)(^|[-_./])(hash|version|revision|generation|uid|chart|commit|sha|build|timestamp|managed-by|heritage)($|[-_])`)
	// A version, a long number or digest, or the random suffix that Kubernetes makes.
	unstableValue = regexp.MustCompile(`^v\d+$|\d+\.\d+|(^|[-_.])([0-9a-f]{7,}|[bcdfghjklmnpqrstvwxz2456789]{5,10})($|[-_.])`)
)

func trustIn(label Label) int {
	switch label.Key {
	case "cluster.x-k8s.io/cluster-name", "cluster.x-k8s.io/tenant-service-namespace", "cluster.x-k8s.io/tenant-service-name":
		return clusterAPI
	}
	switch {
	case unstableKey.MatchString(label.Key), strings.ContainsAny(unstableValue.FindString(label.Value), "0123456789"):
		return unstable
	case strings.HasPrefix(label.Key, "app.kubernetes.io/"):
		return recommended
	default:
		return plain
	}
}
