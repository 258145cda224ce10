package reconciletest

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/selector"
)

func defaultPolicy() *selector.Resolver {
	return &selector.Resolver{Prefix: selector.DefaultPrefix, Bridges: true}
}

// UsePolicy puts the policy in force, or takes it away. It has the default prefix, and bridges.
func (s *Server) UsePolicy(inForce bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.policy = nil
	if inForce {
		s.policy = defaultPolicy()
	}
}

// admit changes an object as the policy would, or returns its denial.
func (s *Server) admit(object, stored Object) error {
	if s.policy == nil {
		return nil
	}
	before := s.policy.FromObject(stored)
	admitted := conformance.Admit(*s.policy, object, &before, s.catalog())
	if admitted.Refusal != "" {
		return Denial(admitted.Refusal)
	}
	return nil
}

func (s *Server) catalog() selector.Catalog {
	var services []*selector.Service
	var consents []*selector.Consent
	endpoints := map[string][]selector.Endpoints{}
	for _, object := range s.objects {
		switch object := object.(type) {
		case *corev1.Service:
			services = append(services, s.policy.FromService(object))
		case *discoveryv1.EndpointSlice:
			endpoints[object.Namespace] = append(endpoints[object.Namespace], selector.FromEndpointSlice(object))
		case *corev1.Namespace:
			if consent := s.policy.FromNamespace(object); consent != nil {
				consents = append(consents, consent)
			}
		}
	}
	catalog := selector.NewCatalog(services, consents...)
	for namespace := range catalog {
		catalog.SetEndpoints(namespace, endpoints[namespace])
	}
	return catalog
}
