package reconciletest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

func defaultPolicy() *route.Config {
	return &route.Config{Prefix: route.DefaultPrefix, Bridges: true}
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
func (s *Server) admit(writer string, object, stored Object) error {
	if s.policy == nil || writer == route.DirectManager {
		return nil
	}
	before := s.policy.FromObject(stored)
	admitted := conformance.AdmitAs(writer, *s.policy, object, &before, s.catalog())
	if admitted.Refusal != "" {
		return Denial(admitted.Refusal)
	}
	return nil
}

// withRecord returns a new route as the policy would store it, unless the policy would refuse or move it.
func (s *Server) withRecord(object Object) Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	admitted := clone(object)
	refusal := conformance.Admit(*defaultPolicy(), admitted, nil, s.catalog()).Refusal
	if refusal != "" || !slices.Equal(conformance.Backends(admitted), conformance.Backends(object)) {
		return object
	}
	return admitted
}

func (s *Server) catalog() catalog.Catalog {
	var services []*catalog.Service
	var consents []*catalog.Consent
	endpoints := map[string][]catalog.Endpoints{}
	for _, object := range s.objects {
		switch object := object.(type) {
		case *corev1.Service:
			services = append(services, catalog.FromService(*defaultPolicy(), object))
		case *discoveryv1.EndpointSlice:
			endpoints[object.Namespace] = append(endpoints[object.Namespace], catalog.FromEndpointSlice(object))
		case *corev1.Namespace:
			if consent := catalog.FromNamespace(*defaultPolicy(), object); consent != nil {
				consents = append(consents, consent)
			}
		}
	}
	catalog := catalog.New(services, consents...)
	for namespace := range catalog {
		catalog.SetEndpoints(namespace, endpoints[namespace])
	}
	return catalog
}
