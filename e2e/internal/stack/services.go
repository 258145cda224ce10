package stack

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EndpointSliceFor is EndpointSlice with the ports of this Service.
func EndpointSliceFor(service *corev1.Service, endpoints string) *discoveryv1.EndpointSlice {
	slice := EndpointSlice(service.Name, endpoints)
	slice.Ports = nil
	for _, port := range service.Spec.Ports {
		slice.Ports = append(slice.Ports, discoveryv1.EndpointPort{
			Name:     new(port.Name),
			Port:     new(port.Port),
			Protocol: new(cmp.Or(port.Protocol, corev1.ProtocolTCP)),
		})
	}
	return slice
}

// CreateService creates a Service that is ready from birth: no controller makes
// EndpointSlices here, so it first writes one with a ready endpoint.
func (s *Stack) CreateService(ctx context.Context, namespace string, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeExternalName {
		if err := s.SetEndpoints(ctx, namespace, EndpointSliceFor(service, "r")); err != nil {
			return err
		}
	}
	_, err := s.Client.CoreV1().Services(namespace).Create(ctx, service, metav1.CreateOptions{})
	return err
}

// DeleteService deletes a Service and then, as the garbage collector would, the EndpointSlice of the same name.
func (s *Stack) DeleteService(ctx context.Context, namespace, name string) error {
	if err := s.Client.CoreV1().Services(namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	err := s.Client.DiscoveryV1().EndpointSlices(namespace).Delete(ctx, name, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// NextSecond returns once a new Service would be newer than all others. Creation times count whole seconds.
func (s *Stack) NextSecond(ctx context.Context) error {
	var start metav1.Time
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	return Await(ctx, func(ctx context.Context) error {
		clock, err := s.Client.CoreV1().Services(metav1.NamespaceDefault).Create(ctx, Headless("clock", ""), dryRun)
		if err != nil {
			return err
		}
		if start.IsZero() {
			start = clock.CreationTimestamp
		}
		if !clock.CreationTimestamp.After(start.Time) {
			return errors.New("still the same second")
		}
		return nil
	})
}
