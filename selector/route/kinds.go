package route

import (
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

// kindTable lists the kinds of route, each of which has a case in slotsOf.
// The binary, the policies and the generated manifests all derive from it.
var kindTable = []kindRow{
	{Ingress, networkingv1.SchemeGroupVersion.WithResource("ingresses"), &networkingv1.Ingress{}, nil},
	{HTTPRoute, gatewayResource("httproutes"), &gatewayv1.HTTPRoute{}, []string{"v1beta1"}},
	{GRPCRoute, gatewayResource("grpcroutes"), &gatewayv1.GRPCRoute{}, []string{"v1alpha2"}},
	{TLSRoute, gatewayResource("tlsroutes"), &gatewayv1.TLSRoute{}, []string{"v1alpha2", "v1alpha3"}},
	{TCPRoute, gatewayResource("tcproutes"), &gatewayv1.TCPRoute{}, []string{"v1alpha2"}},
}

// Object is an object of the API.
type Object = interface {
	metav1.Object
	runtime.Object
}

type kindRow struct {
	kind     Kind
	resource schema.GroupVersionResource
	empty    Object
	// olderVersions have the same fields, and can allow what the current one does not.
	olderVersions []string
}

// slotsOf returns no kind for an object that is no route.
func slotsOf(object metav1.Object) (Kind, []Slot) {
	switch typed := object.(type) {
	case *networkingv1.Ingress:
		return Ingress, ingressSlots(typed)
	case *gatewayv1.HTTPRoute:
		return HTTPRoute, httpRouteSlots(typed)
	case *gatewayv1.GRPCRoute:
		return GRPCRoute, grpcRouteSlots(typed)
	case *gatewayv1.TLSRoute:
		return TLSRoute, tlsRouteSlots(typed)
	case *gatewayv1.TCPRoute:
		return TCPRoute, tcpRouteSlots(typed)
	default:
		return "", nil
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
func (k Kind) New() Object { return k.row().empty.DeepCopyObject().(Object) }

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
