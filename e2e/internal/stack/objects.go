package stack

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Key returns the full key of a backend-* annotation, such as match-labels.
func Key(option string) string { return route.DefaultPrefix + "/backend-" + option }

// Service returns a Service on port 80 with labels written as a=b,c=d.
func Service(name, labelList string) *corev1.Service {
	set, err := labels.ConvertSelectorToLabelsMap(labelList)
	if err != nil {
		panic(err)
	}
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 80}}},
	}
}

// Ingress returns an Ingress with one path to port 80 of "placeholder". It is
// annotated with the selector, unless that is empty.
func Ingress(name, matchLabels string) *networkingv1.Ingress {
	ingress := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host: name + ".example.com",
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
				Paths: []networkingv1.HTTPIngressPath{Path("/", "placeholder")},
			}},
		}}},
	}
	if matchLabels != "" {
		ingress.Annotations[Key("match-labels")] = matchLabels
	}
	return ingress
}

// Path returns a prefix path to port 80 of a Service.
func Path(path, service string) networkingv1.HTTPIngressPath {
	return networkingv1.HTTPIngressPath{
		Path: path, PathType: ptr.To(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: service, Port: networkingv1.ServiceBackendPort{Number: 80},
		}},
	}
}

// Backend returns the Service name of the first path.
func Backend(ingress *networkingv1.Ingress) string {
	return ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name
}

// EnsureNamespace creates a namespace unless it exists.
func (s *Stack) EnsureNamespace(ctx context.Context, name string) error {
	_, err := s.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Headless is Service without a cluster IP, of which the API server makes thousands quickly.
func Headless(name, labelList string) *corev1.Service {
	service := Service(name, labelList)
	service.Spec.ClusterIP = corev1.ClusterIPNone
	return service
}

// ManySelectors returns an Ingress whose paths each have a selector of their own,
// and the labels of a Service that they all match.
func ManySelectors(name string, count int) (ingress *networkingv1.Ingress, labelList string) {
	ingress = Ingress(name, "")
	paths, terms := make([]networkingv1.HTTPIngressPath, count), make([]string, count)
	for i := range count {
		paths[i], terms[i] = Path(fmt.Sprint("/", i), "placeholder"), fmt.Sprintf("k%d=v", i)
		ingress.Annotations[Key(fmt.Sprint("match-labels-path-", i))] = terms[i]
	}
	ingress.Spec.Rules[0].HTTP.Paths = paths
	return ingress, strings.Join(terms, ",")
}

var conditions = map[rune]discoveryv1.EndpointConditions{
	'r': {Ready: new(true)},
	'n': {Ready: new(false)},
	'p': {Ready: new(true), Serving: new(false)},
	't': {Ready: new(false), Serving: new(true), Terminating: new(true)},
}

// EndpointSlice returns a Service's slice, with an endpoint for each letter: r if it is ready,
// n if not, u if that is unset, p if it is published before it serves, and t if it is terminating.
func EndpointSlice(service, endpoints string) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Name: service, Labels: map[string]string{discoveryv1.LabelServiceName: service}},
		AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(80))}},
	}
	for i, letter := range endpoints {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{
			Addresses:  []string{fmt.Sprint("203.0.113.", i+1)},
			Conditions: conditions[letter],
		})
	}
	return slice
}

// SetEndpoints creates or replaces the Service's one EndpointSlice.
func (s *Stack) SetEndpoints(ctx context.Context, namespace string, slice *discoveryv1.EndpointSlice) error {
	slices := s.Client.DiscoveryV1().EndpointSlices(namespace)
	_, err := slices.Update(ctx, slice, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = slices.Create(ctx, slice, metav1.CreateOptions{})
	}
	return err
}

// PairedPaths returns an Ingress whose paths each have a selector of their own, and
// the two Services that match each: a-0 and b-0 for the first path, and so on.
func PairedPaths(name string, count int) (*networkingv1.Ingress, []*corev1.Service) {
	ingress, labelList := ManySelectors(name, count)
	var services []*corev1.Service
	for i, label := range strings.Split(labelList, ",") {
		services = append(services, Service(fmt.Sprint("a-", i), label), Service(fmt.Sprint("b-", i), label))
	}
	return ingress, services
}

// DeleteNamespace takes effect only where all controllers run.
func (s *Stack) DeleteNamespace(ctx context.Context, name string) error {
	return s.Client.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{})
}
