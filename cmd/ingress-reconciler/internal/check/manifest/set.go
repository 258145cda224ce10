package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Set is what the input holds.
type Set struct {
	Routes     []Route
	Services   []*corev1.Service
	Namespaces []*corev1.Namespace
	// Values are the maps of annotations in other objects, from which a chart will make routes.
	Values []Values
	// Uncertain has the namespaces with a Service whose labels are not known before rendering.
	Uncertain map[string]bool

	Faults, Warnings []Fault
	// Notes say what was not judged, each once.
	Notes map[string]bool

	// endpoints are kept by namespace.
	endpoints map[string][]catalog.Endpoints
}

// Position is a line of a file.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Fault is something wrong with the input.
type Fault struct {
	Position
	Message string `json:"message"`
}

// Route is a route of any kind, and where it stands.
type Route struct {
	Object metav1.Object
	// Unrendered says why the route may only be a part of what gets applied, and how
	// to see the whole. It is empty for one that is complete.
	Unrendered string
	place
}

// place is where an object and its annotations stand.
type place struct {
	start Position
	// annotationLines has the line of each key, even of one that is left out for its variable.
	annotationLines map[string]int
}

// At returns where an annotation stands, or else where the object starts.
func (p place) At(annotation string) Position {
	return Position{p.start.File, cmp.Or(p.annotationLines[annotation], p.start.Line)}
}

// Mentions reports whether the key of an annotation starts so, even if its value is
// not known yet.
func (r Route) Mentions(start string) bool {
	return r.hasAnnotation(func(key string) bool { return strings.HasPrefix(key, start) })
}

// selectsBySpec reports whether selectors are matched to the route's hosts, paths or rule names.
func (r Route) selectsBySpec() bool {
	return r.hasAnnotation(func(key string) bool { return strings.Contains(key, "/backend-match-by-") })
}

func (r Route) hasAnnotation(matches func(key string) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.annotationLines)), matches)
}

// Catalog lets the last object of a name win, as an apply would. Readiness is known
// in the namespaces that have an EndpointSlice in the input.
func (s *Set) Catalog(resolver route.Config) catalog.Catalog {
	services := map[types.NamespacedName]*catalog.Service{}
	for _, service := range s.Services {
		services[types.NamespacedName{Namespace: service.Namespace, Name: service.Name}] = catalog.FromService(resolver, service)
	}
	var consents []*catalog.Consent
	for _, consent := range s.Consents(resolver) {
		if consent != nil {
			consents = append(consents, consent)
		}
	}
	catalog := catalog.New(slices.Collect(maps.Values(services)), consents...)
	for namespace, endpoints := range s.endpoints {
		catalog.SetEndpoints(namespace, endpoints)
	}
	return catalog
}

// Consents has an entry for each Namespace, which is nil if it gives no consent.
func (s *Set) Consents(resolver route.Config) map[string]*catalog.Consent {
	consents := map[string]*catalog.Consent{}
	for _, namespace := range s.Namespaces {
		consents[namespace.Name] = catalog.FromNamespace(resolver, namespace)
	}
	return consents
}
