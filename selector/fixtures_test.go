package selector

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// home is the namespace of the routes and Services of these tests.
const home = "shop"

var (
	resolver        = Resolver{Prefix: DefaultPrefix, Bridges: true}
	classicResolver = Resolver{Prefix: DefaultPrefix, Flavor: Classic}
)

// notes are annotations, by their keys without "myorg.io/backend-".
type notes map[string]string

// selecting returns the selector app=web, and the annotations given as key, value, key, value.
func selecting(pairs ...string) notes {
	n := notes{"match-labels": "app=web"}
	for pair := range slices.Chunk(pairs, 2) {
		n[pair[0]] = pair[1]
	}
	return n
}

func (n notes) metadata() metav1.ObjectMeta {
	annotations := map[string]string{}
	for key, text := range n {
		annotations["myorg.io/backend-"+key] = text
	}
	return metav1.ObjectMeta{Namespace: home, Name: "site", Annotations: annotations}
}

func read(object metav1.Object) *Route { return new(resolver.FromObject(object)) }

func serviceBackend(name string) networkingv1.IngressBackend {
	return networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
		Name: name, Port: networkingv1.ServiceBackendPort{Number: 80},
	}}
}

// ingressObject takes each path as [HOST]/PATH>SERVICE, or as default>SERVICE.
func ingressObject(n notes, paths ...string) *networkingv1.Ingress {
	object := &networkingv1.Ingress{ObjectMeta: n.metadata()}
	for _, text := range paths {
		where, name, _ := strings.Cut(text, ">")
		if where == "default" {
			object.Spec.DefaultBackend = new(serviceBackend(name))
			continue
		}
		host, path, _ := strings.Cut(where, "/")
		rule := networkingv1.IngressRule{Host: host}
		rule.HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: "/" + path, Backend: serviceBackend(name)}}}
		object.Spec.Rules = append(object.Spec.Rules, rule)
	}
	return object
}

func ingress(n notes, paths ...string) *Route { return read(ingressObject(n, paths...)) }

// reference takes [NAMESPACE/]SERVICE.
func reference(text string) gatewayv1.BackendRef {
	var ref gatewayv1.BackendRef
	ref.Name = gatewayv1.ObjectName(text)
	ref.Port = new(gatewayv1.PortNumber(80))
	if namespace, name, found := strings.Cut(text, "/"); found {
		ref.Namespace = new(gatewayv1.Namespace(namespace))
		ref.Name = gatewayv1.ObjectName(name)
	}
	return ref
}

// httpRouteObject takes each rule as [NAME>]REFERENCE,REFERENCE.
func httpRouteObject(n notes, rules ...string) *gatewayv1.HTTPRoute {
	object := &gatewayv1.HTTPRoute{ObjectMeta: n.metadata()}
	for _, text := range rules {
		var rule gatewayv1.HTTPRouteRule
		if name, rest, named := strings.Cut(text, ">"); named {
			rule.Name = new(gatewayv1.SectionName(name))
			text = rest
		}
		for ref := range strings.SplitSeq(text, ",") {
			rule.BackendRefs = append(rule.BackendRefs, gatewayv1.HTTPBackendRef{BackendRef: reference(ref)})
		}
		object.Spec.Rules = append(object.Spec.Rules, rule)
	}
	return object
}

func httpRoute(n notes, rules ...string) *Route { return read(httpRouteObject(n, rules...)) }

type serviceChange func(*corev1.Service)

// service returns a Service with the port http:80, and labels given as KEY=VALUE KEY=VALUE.
func service(name, labels string, changes ...serviceChange) *Service {
	object := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: name, Labels: map[string]string{}},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
	}
	for label := range strings.FieldsSeq(labels) {
		key, value, _ := strings.Cut(label, "=")
		object.Labels[key] = value
	}
	for _, change := range changes {
		change(object)
	}
	return resolver.FromService(object)
}

// web returns a Service that the selector app=web matches.
func web(name string, changes ...serviceChange) *Service { return service(name, "app=web", changes...) }

// manyWebs returns web-00, web-01 and so on.
func manyWebs(count int) (services []*Service) {
	for i := range count {
		services = append(services, web(fmt.Sprintf("web-%02d", i)))
	}
	return services
}

func inNamespace(name string) serviceChange { return func(s *corev1.Service) { s.Namespace = name } }

func createdAt(second int64) serviceChange {
	return func(s *corev1.Service) { s.CreationTimestamp = metav1.Unix(second, 0) }
}

func withPorts(ports ...corev1.ServicePort) serviceChange {
	return func(s *corev1.Service) { s.Spec.Ports = ports }
}

func ownedByIngress(name string) serviceChange {
	return func(s *corev1.Service) {
		s.OwnerReferences = []metav1.OwnerReference{{APIVersion: "networking.k8s.io/v1", Kind: "Ingress", Name: name, Controller: new(true)}}
	}
}

func onPort81(s *corev1.Service)    { s.Spec.Ports = []corev1.ServicePort{{Port: 81}} }
func headless(s *corev1.Service)    { s.Spec.ClusterIP = corev1.ClusterIPNone }
func terminating(s *corev1.Service) { s.DeletionTimestamp = new(metav1.Unix(1, 0)) }
func asBridge(s *corev1.Service)    { s.Labels["myorg.io/bridge"] = "true" }

func external(s *corev1.Service) {
	s.Spec.Type = corev1.ServiceTypeExternalName
	s.Spec.ExternalName = "example.com"
}

func catalogOf(services ...*Service) Catalog { return NewCatalog(services) }

// consenting returns a catalog in which the namespace far lets home use its Services.
func consenting(services ...*Service) Catalog {
	return NewCatalog(services, &Consent{Namespace: "far", from: []string{home}})
}

// withReady gives each named Service of home one ready endpoint, and the others none.
func withReady(catalog Catalog, names ...string) Catalog {
	var all []Endpoints
	for _, name := range names {
		all = append(all, Endpoints{Service: name, Ports: ",http,", Ready: 1})
	}
	catalog.SetEndpoints(home, all)
	return catalog
}

// decide is the choice of a run without probes, at a time when no Service is new.
func decide(route *Route, catalog Catalog) Decision {
	return resolver.Decide(route, catalog, Observation{Now: time.Unix(1e9, 0)})
}

func explain(route *Route, catalog Catalog) []Explanation {
	return resolver.Explain(route, decide(route, catalog), catalog)
}

// decideFirst returns the decision for the first governed slot of a stored route.
func decideFirst(t *testing.T, route *Route, catalog Catalog) *SlotDecision {
	t.Helper()
	decision := decide(route, catalog)
	require.Nil(t, decision.Invalid)
	require.NotEmpty(t, decision.Slots)
	return &decision.Slots[0]
}

// wants returns what each governed slot should name, as SLOT=BACKENDS.
func wants(decision Decision) (slots []string) {
	for _, d := range decision.Slots {
		slots = append(slots, d.Slot.ID+"="+d.Want.String())
	}
	return slots
}

const (
	// aboutWeb opens the messages about the first path of a route that selects app=web.
	aboutWeb = `path-0: selector "app=web" in namespace shop `
	// noService is the cause and the cure when no labels match.
	noService = "matches no Service: create the Service, correct the selector, or set myorg.io/backend-on-no-match: wait"
)

// rootBridge is the name of the bridge for the path / of the Ingress site.
const rootBridge = "bridge-b0f9cb5de10e0a7a5219"
