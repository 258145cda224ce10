package catalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Service is what a decision needs of a Kubernetes Service.
type Service struct {
	Namespace string
	Name      string
	Created   time.Time
	Version   string
	Labels    route.Labels
	// Ports are the TCP ones: no route carries another protocol.
	Ports []route.Port
	// ExternalName is set on Services of that type only.
	ExternalName string
	ClusterIP    string
	// Bridge is set if the Service carries the bridge label. It holds the fields that
	// the repair of a bridge reads or writes.
	Bridge   *corev1.Service
	Deleting bool
	// Drained is whether it is to leave every route.
	Drained bool
	// NodeLocal is whether only pods on the client's node get its connections.
	NodeLocal bool
	// HasOtherPorts is whether some were left out of Ports.
	HasOtherPorts bool
}

// FromService keeps the fields that decisions read.
func FromService(config route.Config, service *corev1.Service) *Service {
	s := &Service{
		Namespace: route.Intern(service.Namespace),
		Name:      service.Name,
		Created:   service.CreationTimestamp.Time,
		Version:   service.ResourceVersion,
		Labels:    make(route.Labels, 0, len(service.Labels)),
		Ports:     make([]route.Port, 0, len(service.Spec.Ports)),
		ClusterIP: service.Spec.ClusterIP,
		Deleting:  service.DeletionTimestamp != nil,
		Drained:   service.Labels[config.DrainLabel()] == "true",
		NodeLocal: ptr.Deref(service.Spec.InternalTrafficPolicy, "") == corev1.ServiceInternalTrafficPolicyLocal,
	}
	for key, value := range service.Labels {
		s.Labels = append(s.Labels, route.Label{Key: route.Intern(key), Value: value})
	}
	slices.SortFunc(s.Labels, func(a, b route.Label) int { return cmp.Compare(a.Key, b.Key) })
	if _, bridge := service.Labels[config.BridgeLabel()]; bridge {
		s.Bridge = bridgeFields(config, service)
	}
	for _, port := range service.Spec.Ports {
		if cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			s.Ports = append(s.Ports, route.Port{Name: route.Intern(port.Name), Number: port.Port})
		}
	}
	s.HasOtherPorts = len(s.Ports) < len(service.Spec.Ports)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		s.ExternalName = service.Spec.ExternalName
	}
	return s
}

// Port returns the Service's port that a backend asks for. An ExternalName
// Service without ports, as Consul makes them, has whichever is asked for.
func (s *Service) Port(want route.Port) (route.Port, bool) {
	for _, port := range s.Ports {
		byNumber := want.Name == "" && port.Number == want.Number
		byName := want.Name != "" && port.Name == want.Name
		if byNumber || byName {
			return port, true
		}
	}
	declaresNoPorts := len(s.Ports) == 0 && !s.HasOtherPorts
	return want, s.ExternalName != "" && declaresNoPorts
}

func (s *Service) headless() bool { return s.ClusterIP == corev1.ClusterIPNone }

// Selectable reports whether some selector could choose the Service.
func (s *Service) Selectable() bool {
	return !s.Deleting && s.Bridge == nil && !strings.HasPrefix(s.Name, route.SolverPrefix)
}

// Exposes reports whether the Service has the port.
func (s *Service) Exposes(port route.Port) bool {
	_, found := s.Port(port)
	return found
}

// Undrained returns those of a pool that are not drained.
func Undrained(pool []*Service) []*Service {
	return Filter(pool, func(s *Service) bool { return !s.Drained })
}

// Prefer returns the part of a pool, or the whole if that is empty.
func Prefer(part, whole []*Service) []*Service {
	if len(part) > 0 {
		return part
	}
	return whole
}

// Filter returns the Services that pass, in a slice of their own.
func Filter(services []*Service, keep func(*Service) bool) (kept []*Service) {
	for _, service := range services {
		if keep(service) {
			kept = append(kept, service)
		}
	}
	return kept
}
