// Package conformance holds the cases that package selector and both policy
// flavours must agree on: a table with expected results, and a seeded generator.
// It serves this module's tests, and is no part of the API that releases keep.
package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Case is one admission request and the state of the cluster that it meets.
type Case struct {
	Name string `json:"name"`
	// Namespace is assigned by Table and Random. Cases that share one have the
	// same Services.
	Namespace string    `json:"-"`
	Services  []Service `json:"services"`
	// Features is whether the case needs the policies with bridges and Gateway routes.
	Features bool `json:"-"`
	// Classic has Predict answer as that flavour does.
	Classic bool `json:"-"`
	// OnlyCEL marks a case that the classic flavour answers otherwise.
	OnlyCEL bool `json:"onlyCEL,omitempty"`
	// Consent is the other namespace's annotation. In it, and in all other text,
	// OWN and OTHER stand for the names of the two namespaces.
	Consent string `json:"consent,omitempty"`
	// RouteName is the name of the route. Cases that share a namespace differ in it.
	RouteName string `json:"-"`
	// Stored is nil for a CREATE.
	Stored  *Route `json:"stored,omitempty"`
	Request Route  `json:"request"`
	// Writer is the field manager of the request.
	Writer string `json:"writer,omitempty"`
	// Early has the stored route created before the Services, and not after them.
	Early bool `json:"early,omitempty"`

	// Want lists every backend after admission, in document order.
	Want []string `json:"want,omitempty"`
	// Refusal is part of the message that is expected instead.
	Refusal string `json:"refusal,omitempty"`
	// ClassicRefusal replaces Refusal for the classic flavour.
	ClassicRefusal string `json:"classicRefusal,omitempty"`
	Warns          bool   `json:"warns,omitempty"`
}

// Service is a Service in short.
type Service struct {
	Name   string `json:"name"`
	Labels string `json:"labels"`
	// Ports are written as name:number, or name:number/UDP. The default is http:80.
	Ports []string `json:"ports,omitempty"`
	// Born orders creation times: equal values share a second.
	Born int `json:"born,omitempty"`
	// Created is the real time, once the Service is stored.
	Created  int64 `json:"-"`
	Deleting bool  `json:"deleting,omitempty"`
	// External makes an ExternalName Service, which has no default port.
	External bool `json:"external,omitempty"`
	Headless bool `json:"headless,omitempty"`
	// Other puts it into the other namespace.
	Other bool `json:"other,omitempty"`
	// Endpoints has a letter for each endpoint: see stack.EndpointSlice. A space starts
	// another slice, and - is one without endpoints. A slice lists all the Service's ports, unless it starts with x.
	Endpoints string `json:"endpoints,omitempty"`
	// Owner names the Ingress that controls it.
	Owner string `json:"owner,omitempty"`
}

// OtherNamespace returns the name that OTHER stands for.
func (c Case) OtherNamespace() string { return c.Namespace + "-other" }

// Expand puts in the names of the namespaces.
func (c Case) Expand(text string) string {
	return strings.NewReplacer("OWN", c.Namespace, "OTHER", c.OtherNamespace()).Replace(text)
}

// Namespaces returns the case's own, and the other one if the case has it.
func (c Case) Namespaces() []*corev1.Namespace {
	own := &corev1.Namespace{}
	other := &corev1.Namespace{}
	own.Name = c.Namespace
	other.Name = c.OtherNamespace()
	if c.Consent != "" {
		other.Annotations = map[string]string{route.DefaultPrefix + "/allow-backends-from": c.Expand(c.Consent)}
	} else if !slices.ContainsFunc(c.Services, func(s Service) bool { return s.Other }) {
		return []*corev1.Namespace{own}
	}
	return []*corev1.Namespace{own, other}
}

// Service returns one of the case's Services as the API server would hold it.
func (c Case) Service(s Service) *corev1.Service {
	service := stack.Service(s.Name, s.Labels)
	service.Namespace = c.Namespace
	if s.Other {
		service.Namespace = c.OtherNamespace()
	}
	if s.Headless {
		service.Spec.ClusterIP = corev1.ClusterIPNone
	}
	if s.Owner != "" {
		service.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: "networking.k8s.io/v1",
			Kind:       "Ingress",
			Name:       s.Owner,
			UID:        "0",
			Controller: new(true),
		}}
	}
	service.CreationTimestamp = metav1.NewTime(time.Unix(cmp.Or(s.Created, 1e9+int64(s.Born)), 0))
	if s.External {
		service.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: s.Name + ".example.com"}
	}
	if len(s.Ports) > 0 {
		service.Spec.Ports = nil
	}
	for _, port := range s.Ports {
		name, number, _ := strings.Cut(port, ":")
		number, protocol, _ := strings.Cut(number, "/")
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
			Name:     name,
			Port:     backendPort(number).Number,
			Protocol: corev1.Protocol(protocol),
		})
	}
	if s.Deleting {
		service.Finalizers = []string{"example.com/hold"}
		service.DeletionTimestamp = &service.CreationTimestamp
	}
	return service
}

// Slices returns the EndpointSlices of one of the case's Services.
func (c Case) Slices(s Service) (all []*discoveryv1.EndpointSlice) {
	for i, endpoints := range strings.Fields(s.Endpoints) {
		slice := stack.EndpointSlice(s.Name, strings.Trim(endpoints, "-x"))
		slice.Ports = nil
		for _, port := range c.Service(s).Spec.Ports {
			slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{Name: &port.Name, Port: &port.Port})
		}
		if strings.HasPrefix(endpoints, "x") {
			slice.Ports = []discoveryv1.EndpointPort{{Name: new("other"), Port: new(int32(1))}}
		}
		slice.Name = fmt.Sprint(s.Name, "-", i)
		slice.Namespace = c.Service(s).Namespace
		all = append(all, slice)
	}
	return all
}

func backendPort(text string) networkingv1.ServiceBackendPort {
	if number, err := strconv.ParseInt(text, 10, 32); err == nil {
		return networkingv1.ServiceBackendPort{Number: int32(number)}
	}
	return networkingv1.ServiceBackendPort{Name: text}
}
