package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/selector"
)

// A parsed value takes some 200 bytes, however short it is. These limits keep a
// check under 512 MiB.
const (
	// maxBytes is for a file.
	maxBytes = 32 << 20
	// maxMarks is for a document, counted by countMarks before it is parsed.
	maxMarks = 500_000
	// maxObjectValues is for one route or Service, and maxValues for all of them.
	maxObjectValues = 100_000
	maxValues       = 1_500_000
	// maxExpansion bounds what aliases may add to one file, counted as the bytes of
	// each value plus one. It also stops an alias that contains itself.
	maxExpansion = 1 << 20
	// MaxFindings is how many are worth showing.
	MaxFindings = 1000
)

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
	Unrendered  string
	start       Position
	annotations map[string]int
}

// At returns where an annotation stands, or else where the route starts.
func (r Route) At(annotation string) Position {
	return Position{r.start.File, cmp.Or(r.annotations[annotation], r.start.Line)}
}

// Mentions reports whether the key of an annotation starts so, even if its value is
// not known yet.
func (r Route) Mentions(start string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.annotations)), func(key string) bool { return strings.HasPrefix(key, start) })
}

// hasLines reports whether selectors are matched to the route's hosts, paths or rule names.
func (r Route) hasLines() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.annotations)), func(key string) bool { return strings.Contains(key, "/backend-match-by-") })
}

// Set is what has been read so far.
type Set struct {
	// Namespace is given to objects that name none.
	Namespace string
	// Exclude holds patterns of the files and folders to leave out of a folder.
	Exclude []string
	// Complete has a file in a Kustomize folder taken as it stands.
	Complete bool

	Routes     []Route
	Services   []*corev1.Service
	Namespaces []*corev1.Namespace
	// Uncertain has the namespaces with a Service whose labels are not known before rendering.
	Uncertain map[string]bool

	Faults, Warnings []Fault
	// Notes say what was not judged, each once.
	Notes map[string]bool

	endpoints map[string][]selector.Endpoints
	visited   map[string]bool
	values    int
}

func (s *Set) fault(at Position, message string) {
	if len(s.Faults) <= MaxFindings {
		s.Faults = append(s.Faults, Fault{at, fmt.Sprintf("%.2000s", message)})
	}
}

// Note adds to Notes.
func (s *Set) Note(text string) { s.Notes = with(s.Notes, text, true) }

func with[V bool | []selector.Endpoints](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// Catalog lets the last object of a name win, as an apply would. Readiness is known
// in the namespaces that have an EndpointSlice in the input.
func (s *Set) Catalog(resolver selector.Resolver) selector.Catalog {
	services := map[[2]string]*selector.Service{}
	for _, service := range s.Services {
		services[[2]string{service.Namespace, service.Name}] = resolver.FromService(service)
	}
	given := slices.DeleteFunc(slices.Collect(maps.Values(s.Consents(resolver))), func(c *selector.Consent) bool { return c == nil })
	catalog := selector.NewCatalog(slices.Collect(maps.Values(services)), given...)
	for namespace, endpoints := range s.endpoints {
		catalog.SetEndpoints(namespace, endpoints)
	}
	return catalog
}

// Consents has an entry, which may be nil, for each Namespace.
func (s *Set) Consents(resolver selector.Resolver) map[string]*selector.Consent {
	consents := map[string]*selector.Consent{}
	for _, namespace := range s.Namespaces {
		consents[namespace.Name] = resolver.FromNamespace(namespace)
	}
	return consents
}
