package selector

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Label is one label of a Service.
type Label struct {
	Key, Value string
}

// Service is what a decision needs of a Kubernetes Service.
type Service struct {
	Namespace string
	Name      string
	Created   time.Time
	Version   string
	// Labels are sorted by key. A slice takes a third of the memory of a map.
	Labels []Label
	// Ports are the TCP ones: no route carries another protocol.
	Ports []Port
	// ExternalName is set on Services of that type only.
	ExternalName string
	ClusterIP    string
	// Bridge is set if the Service carries the bridge label. It holds the fields that
	// the repair of a bridge reads or writes.
	Bridge *corev1.Service

	deleting bool
	// hasOtherPorts is whether some were left out of Ports.
	hasOtherPorts bool
}

// FromService keeps the fields that decisions read.
func (r Resolver) FromService(service *corev1.Service) *Service {
	s := &Service{
		Namespace: shared(service.Namespace),
		Name:      service.Name,
		Created:   service.CreationTimestamp.Time,
		Version:   service.ResourceVersion,
		Labels:    make([]Label, 0, len(service.Labels)),
		Ports:     make([]Port, 0, len(service.Spec.Ports)),
		ClusterIP: service.Spec.ClusterIP,
		deleting:  service.DeletionTimestamp != nil,
	}
	for key, value := range service.Labels {
		s.Labels = append(s.Labels, Label{Key: shared(key), Value: value})
	}
	slices.SortFunc(s.Labels, func(a, b Label) int { return cmp.Compare(a.Key, b.Key) })
	if _, bridge := service.Labels[r.BridgeLabel()]; bridge {
		s.Bridge = r.bridgeFields(service)
	}
	for _, port := range service.Spec.Ports {
		if cmp.Or(port.Protocol, corev1.ProtocolTCP) == corev1.ProtocolTCP {
			s.Ports = append(s.Ports, Port{Name: port.Name, Number: port.Port})
		}
	}
	s.hasOtherPorts = len(s.Ports) < len(service.Spec.Ports)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		s.ExternalName = service.Spec.ExternalName
	}
	return s
}

func (s *Service) label(key string) (value string, ok bool) {
	i, found := slices.BinarySearchFunc(s.Labels, key, func(label Label, key string) int { return strings.Compare(label.Key, key) })
	if !found {
		return "", false
	}
	return s.Labels[i].Value, true
}

// Port returns the Service's port that a backend asks for. An ExternalName
// Service without ports, as Consul makes them, has whichever is asked for.
func (s *Service) Port(want Port) (Port, bool) {
	for _, port := range s.Ports {
		if port.satisfies(want) {
			return port, true
		}
	}
	declaresNoPorts := len(s.Ports) == 0 && !s.hasOtherPorts
	return want, s.ExternalName != "" && declaresNoPorts
}

func (s *Service) headless() bool { return s.ClusterIP == corev1.ClusterIPNone }

// Selectable reports whether some selector could choose the Service.
func (s *Service) Selectable() bool {
	return !s.deleting && s.Bridge == nil && !strings.HasPrefix(s.Name, solverPrefix)
}

// couldNameService reports whether a text is a DNS label. A regular expression for that would take a tenth of a decision's time.
func couldNameService(text string) bool {
	const maxBytes = 63
	isForeign := func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') && (c < '0' || c > '9') }
	return text != "" && len(text) <= maxBytes && strings.Trim(text, "-") == text && !strings.ContainsFunc(text, isForeign)
}
