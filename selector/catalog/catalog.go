// Package catalog holds Services and their readiness, and finds the candidates of each slot among them.
package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Consent is a namespace's list of the others whose routes may use its Services.
type Consent struct {
	Namespace string
	from      []string
}

// FromNamespace returns nil for a namespace without the annotation.
func FromNamespace(config route.Config, namespace *corev1.Namespace) *Consent {
	text, found := namespace.Annotations[config.ConsentKey()]
	if !found {
		return nil
	}
	consent := &Consent{Namespace: namespace.Name}
	for name := range strings.SplitSeq(text, ",") {
		consent.from = append(consent.from, strings.TrimSpace(name))
	}
	return consent
}

// Allows reports whether the routes of a namespace have consent. Nil allows none.
func (c *Consent) Allows(namespace string) bool {
	return c != nil && (slices.Contains(c.from, namespace) || slices.Contains(c.from, "*"))
}

// Catalog holds Services by namespace. A namespace that it lacks has none, so
// it must only be built from lists that succeeded.
type Catalog map[string]*Namespace

// New groups Services by namespace.
func New(services []*Service, consents ...*Consent) Catalog {
	catalog := Catalog{}
	ensure := func(name string) *Namespace {
		if catalog[name] == nil {
			catalog[name] = &Namespace{}
		}
		return catalog[name]
	}
	for _, service := range services {
		namespace := ensure(service.Namespace)
		namespace.services = append(namespace.services, service)
	}
	for _, consent := range consents {
		ensure(consent.Namespace).consent = consent
	}
	for _, namespace := range catalog {
		slices.SortFunc(namespace.services, func(a, b *Service) int { return cmp.Compare(a.Name, b.Name) })
	}
	return catalog
}

// reach returns the named namespace if the routes of namespace own may use its Services.
// Otherwise it returns nil and false, so that no message can reveal what is there.
func (c Catalog) reach(own, name string) (*Namespace, bool) {
	namespace := c[name]
	consents := namespace != nil && namespace.consent.Allows(own)
	if name == own || consents {
		return namespace, true
	}
	return nil, false
}

// Service returns the Service of that name, or nil.
func (c Catalog) Service(namespace, name string) *Service {
	return c.Named(namespace, route.Backend{Name: name})
}

// Named returns the Service that a backend of a route in the namespace names, or
// nil if there is none that it may use.
func (c Catalog) Named(own string, backend route.Backend) *Service {
	namespace, _ := c.reach(own, cmp.Or(backend.Namespace, own))
	return namespace.Service(backend.Name)
}

// Lacks reports whether one of the backends names no Service that a route in the namespace may use.
func (c Catalog) Lacks(own string, backends route.Backends) bool {
	return slices.ContainsFunc(backends, func(b route.Backend) bool { return c.Named(own, b) == nil })
}

// Service returns the Service of that name, or nil.
func (n *Namespace) Service(name string) *Service { return findByName(n.All(), name) }

// findByName takes Services that are sorted by name. It returns nil if none has that name.
func findByName(services []*Service, name string) *Service {
	i, found := slices.BinarySearchFunc(services, name, func(s *Service, name string) int { return cmp.Compare(s.Name, name) })
	if !found {
		return nil
	}
	return services[i]
}

// Namespace holds the Services of one namespace, sorted by name. It is safe for
// concurrent use.
type Namespace struct {
	services []*Service
	consent  *Consent
	// endpoints are sorted by Service.
	endpoints      []Endpoints
	knowsEndpoints bool

	indexOnce sync.Once
	byLabel   map[route.Label][]*Service
}

// Below this many Services a scan costs about as much as an index, and no memory.
const indexThreshold = 16

// All returns the Services. Like the other methods, it takes nil for a namespace that has none.
func (n *Namespace) All() []*Service {
	if n == nil {
		return nil
	}
	return n.services
}

// Matching returns, sorted by name, the Services that the selector matches.
func (n *Namespace) Matching(selector route.Selector) (matches []*Service) {
	for _, service := range n.shortlist(selector) {
		if selector.Matches(service.Labels) {
			matches = append(matches, service)
		}
	}
	return matches
}

// shortlist returns, sorted by name, a superset of the Services that the
// selector matches.
func (n *Namespace) shortlist(selector route.Selector) []*Service {
	shortest := n.All()
	if len(shortest) < indexThreshold {
		return shortest
	}
	n.indexOnce.Do(func() {
		n.byLabel = make(map[route.Label][]*Service, len(n.services))
		for _, service := range n.services {
			for _, label := range service.Labels {
				n.byLabel[label] = append(n.byLabel[label], service)
			}
		}
	})
	for _, term := range selector {
		if !term.IsEquality() {
			continue
		}
		if services := n.byLabel[route.Label{Key: term.Key, Value: term.Values[0]}]; len(services) < len(shortest) {
			shortest = services
		}
	}
	return shortest
}
