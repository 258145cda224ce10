package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/explain"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// proposal is how to select the Service that a slot names.
type proposal struct {
	slot  *route.Slot
	terms []string
	// name is the shape of the Service's name, if labels alone do not tell its app from others.
	name string
}

func (p proposal) selector() string { return strings.Join(p.terms, ", ") }

// propose selects on every stable label of the slot's Service, and narrows that until only releases of the same app match.
func propose(r *route.Route, slot *route.Slot, services catalog.Catalog) (proposal, error) {
	if len(slot.Backends) > 1 || slot.Backends[0].Namespace != "" {
		return proposal{}, errors.New("it names several Services, or one in another namespace")
	}
	service := services.Service(r.Namespace, slot.Backends[0].Name)
	if service == nil {
		return proposal{}, serviceError(slot.Backends[0].Name, "does not exist")
	}
	m := &catalog.Match{Governed: route.Governed{Route: r, Slot: slot, Options: &route.Options{}}}
	if why := explain.Exclusion(m, service); why != "" {
		return proposal{}, serviceError(service.Name, why)
	}
	p, err := byLabels(r.Config, service)
	p.slot = slot
	for _, other := range services[r.Namespace].All() {
		if err != nil {
			break
		}
		if p.matches(m, other) && !m.Alike(other, service) {
			err = p.exclude(m, service, other)
		}
	}
	return p, err
}

func serviceError(name, fault string) error { return errors.New("Service " + name + " " + fault) }

// byLabels takes the three labels of a tenant cluster's Service, and all stable ones of any other.
func byLabels(config route.Config, service *catalog.Service) (p proposal, err error) {
	identified := false
	for _, label := range service.Labels {
		switch {
		case service.IsTenant() && !slices.Contains(catalog.ClusterAPILabels, label.Key):
		case isStable(config, label):
			p.terms = append(p.terms, label.Key+"="+label.Value)
			identified = identified || !collectiveKey.MatchString(label.Key)
		case !isAboutRelease(config, label.Key) && strings.Trim(catalog.Mask(label.Value), "*-") != "":
			// A value such as shop-raycluster-zhstq names the app, and no selector can follow it.
			p.name = namePattern(service)
		}
	}
	if !identified || p.name == "*" {
		return p, serviceError(service.Name, "has no stable label that identifies it, and not just its deployer or its group: "+
			"give it one, such as app.kubernetes.io/name="+cmp.Or(strings.Trim(catalog.Mask(service.Name), "*-"), "web"))
	}
	return p, nil
}

// namePattern returns the shape of a Service's name. It is empty for a name with no generated part, which would match no other Service.
func namePattern(service *catalog.Service) string {
	if shape := catalog.Mask(service.Name); shape != service.Name {
		return shape
	}
	return ""
}

// matches gives the match the proposal's options, and reports whether the Service is then a candidate.
func (p proposal) matches(m *catalog.Match, service *catalog.Service) bool {
	// The terms are made of labels that the API server has checked.
	m.Options.Selector, _ = route.ParseSelector(p.selector())
	m.Options.Name = p.name
	return m.Screen(service) == catalog.Passed
}

// exclude narrows the proposal by a stable label that only the other Service has, or else by the shape of the name.
func (p *proposal) exclude(m *catalog.Match, service, other *catalog.Service) error {
	for _, label := range other.Labels {
		if _, shared := service.Labels.Get(label.Key); !shared && isStable(m.Route.Config, label) {
			p.terms = append(p.terms, "!"+label.Key)
			return nil
		}
	}
	p.name = namePattern(service)
	if p.matches(m, other) {
		return fmt.Errorf("no selector of stable labels can tell Services %s and %s apart: give one of them a label of its own",
			service.Name, other.Name)
	}
	return nil
}
