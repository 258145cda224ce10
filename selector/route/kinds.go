package route

import (
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Kind is the API kind that a Route was read from.
type Kind string

// The kinds of route. All but Ingress belong to the Gateway API.
const (
	Ingress   Kind = "Ingress"
	HTTPRoute Kind = "HTTPRoute"
	GRPCRoute Kind = "GRPCRoute"
	TLSRoute  Kind = "TLSRoute"
	TCPRoute  Kind = "TCPRoute"
)

// kindTable is the one list of route kinds. The binary, the policies and the
// generated manifests all derive from it.
var kindTable = []kindRow{
	row(Ingress, networkingv1.SchemeGroupVersion.WithResource("ingresses"), ingressSlots),
	row(HTTPRoute, gatewayResource("httproutes"), httpRouteSlots, "v1beta1"),
	row(GRPCRoute, gatewayResource("grpcroutes"), grpcRouteSlots, "v1alpha2"),
	row(TLSRoute, gatewayResource("tlsroutes"), tlsRouteSlots, "v1alpha2", "v1alpha3"),
	row(TCPRoute, gatewayResource("tcproutes"), tcpRouteSlots, "v1alpha2"),
}

type apiObject = interface {
	metav1.Object
	runtime.Object
}

type kindRow struct {
	kind     Kind
	resource schema.GroupVersionResource
	new      func() apiObject
	// olderVersions have the same fields, and can allow what the current one does not.
	olderVersions []string
	// slots returns false for an object of another kind.
	slots func(metav1.Object) ([]Slot, bool)
}

func row[O any, P interface {
	*O
	apiObject
}](kind Kind, resource schema.GroupVersionResource, slots func(P) []Slot, olderVersions ...string) kindRow {
	return kindRow{
		kind:          kind,
		resource:      resource,
		olderVersions: olderVersions,
		new:           func() apiObject { return P(new(O)) },
		slots: func(object metav1.Object) ([]Slot, bool) {
			if typed, ok := object.(P); ok {
				return slots(typed), true
			}
			return nil, false
		},
	}
}

func gatewayResource(name string) schema.GroupVersionResource {
	return schema.GroupVersion(gatewayv1.GroupVersion).WithResource(name)
}

// row panics on a kind that is not in the table, so that it is never mistaken for an Ingress.
func (k Kind) row() *kindRow {
	for i := range kindTable {
		if kindTable[i].kind == k {
			return &kindTable[i]
		}
	}
	panic("route: " + string(k) + " is not a kind of route")
}

// Resource returns where the API serves the kind.
func (k Kind) Resource() schema.GroupVersionResource { return k.row().resource }

// OlderVersions lists the other versions at which a cluster may serve the kind.
func (k Kind) OlderVersions() []string { return k.row().olderVersions }

// New returns an empty object of the kind.
func (k Kind) New() interface {
	metav1.Object
	runtime.Object
} {
	return k.row().new()
}

// AllKinds lists Ingress, then the Gateway kinds.
func AllKinds() []Kind {
	kinds := make([]Kind, len(kindTable))
	for i := range kindTable {
		kinds[i] = kindTable[i].kind
	}
	return kinds
}

// ParseKind takes a kind or its resource, in any letter case.
func ParseKind(text string) (Kind, bool) {
	for _, r := range kindTable {
		if strings.EqualFold(text, string(r.kind)) || strings.EqualFold(text, r.resource.Resource) {
			return r.kind, true
		}
	}
	return "", false
}

// ParseType takes a kind as kubectl does: ing, ingresses, ingress.networking.k8s.io or ingresses.v1.networking.k8s.io.
func ParseType(text string) (Kind, bool) {
	name, qualifier, _ := strings.Cut(strings.ToLower(text), ".")
	kind, known := ParseKind(name)
	if name == "ing" {
		kind = Ingress
	} else if !known {
		return "", false
	}
	group := versionPrefix.ReplaceAllString(qualifier, "")
	// kubectl lets the end of a group be left out.
	return kind, group == "" || strings.HasPrefix(kind.Resource().Group+".", group+".")
}

var versionPrefix = regexp.MustCompile(`^v\d\w*\.`)

// KindsWith lists Ingress and the given Gateway kinds, each once and in the order of AllKinds.
func KindsWith(gateway []Kind) []Kind {
	return slices.DeleteFunc(AllKinds(), func(k Kind) bool { return k != Ingress && !slices.Contains(gateway, k) })
}

// vocabulary is how a kind's slots are spoken of and addressed.
type vocabulary struct {
	// slot is the word for a slot: path or rule.
	slot string
	// suffixes lists the ways in which an annotation's key can name a slot.
	suffixes string
	// lines is the annotation that gives selectors by lines.
	lines string
	// lineForm shows how one of its lines is written.
	lineForm string
}

func (k Kind) vocabulary() vocabulary {
	if k == Ingress {
		return vocabulary{slot: "path", suffixes: "-path-N or -default", lines: byPath, lineForm: "[HOST]PATH: SELECTOR"}
	}
	return vocabulary{slot: "rule", suffixes: "-rule-N", lines: byRule, lineForm: "NAME: SELECTOR"}
}
