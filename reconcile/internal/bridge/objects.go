package bridge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector"
)

// maxEndpoints is the API's limit for one EndpointSlice.
const maxEndpoints = 1000

// SliceSelector selects the EndpointSlices of bridges. Kubernetes copies a
// Service's labels to slices of its own, so the bridge label is not enough.
func SliceSelector(resolver selector.Resolver) string {
	return resolver.BridgeLabel() + "," + discoveryv1.LabelManagedBy + "=" + config.Program
}

// SliceFields leaves out what others add to a bridge's EndpointSlice, which may be large.
func SliceFields(resolver selector.Resolver, slice *discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
	kept := &discoveryv1.EndpointSlice{AddressType: slice.AddressType, Endpoints: slice.Endpoints, Ports: slice.Ports, ObjectMeta: metav1.ObjectMeta{
		Namespace: slice.Namespace, Name: slice.Name, UID: slice.UID, ResourceVersion: slice.ResourceVersion, DeletionTimestamp: slice.DeletionTimestamp,
	}}
	for _, key := range []string{resolver.BridgeLabel(), discoveryv1.LabelServiceName, discoveryv1.LabelManagedBy, corev1.IsHeadlessService} {
		if value, found := slice.Labels[key]; found {
			metav1.SetMetaDataLabel(&kept.ObjectMeta, key, value)
		}
	}
	if selector.BridgeOwner(slice) != "" {
		kept.OwnerReferences = []metav1.OwnerReference{*metav1.GetControllerOf(slice)}
	}
	return kept
}

// declaredPort is the first target's. Some controllers take the protocol from its name.
func (b *bridge) declaredPort() selector.Port {
	port, _ := b.targets[0].Port(b.port)
	return port
}

// serviceWrites sets only the fields that routing depends on, so that what
// others add to a bridge stays.
func (b *bridge) serviceWrites() []Write {
	switch {
	case b.service == nil && len(b.targets) == 0:
		return nil
	case !b.wanted:
		return remove(Service, b.service)
	}
	before := cmp.Or(b.service, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: b.name}})
	after := before.DeepCopy()
	b.claim(&after.ObjectMeta)
	spec := &after.Spec
	spec.Type, spec.ClusterIP, spec.ExternalName, spec.Selector = corev1.ServiceTypeClusterIP, corev1.ClusterIPNone, "", nil
	delete(after.Annotations, b.TargetKey())
	if len(b.targets) == 1 {
		target := b.targets[0]
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, b.TargetKey(), target.Namespace+"/"+target.Name)
		if target.ExternalName != "" {
			spec.Type, spec.ClusterIP, spec.ClusterIPs, spec.ExternalName = corev1.ServiceTypeExternalName, "", nil, target.ExternalName
		}
	}
	if len(b.targets) > 0 {
		if port := b.declaredPort(); len(spec.Ports) != 1 || spec.Ports[0].Name != port.Name || spec.Ports[0].Port != port.Number {
			spec.Ports = []corev1.ServicePort{{Name: port.Name, Port: port.Number}}
		}
	}
	return put(Service, before, after, before.Spec.ExternalName != "" && before.Spec.ExternalName != spec.ExternalName)
}

// group is the addresses that share an EndpointSlice.
type group struct {
	family    discoveryv1.AddressType
	port      int32
	addresses []string
}

// groups returns the targets' addresses by the name of their slice. Targets may
// give a named port different numbers.
func (b *bridge) groups() map[string]group {
	groups, counts := map[string]group{}, map[string]int{}
	for _, target := range b.targets {
		if target.ClusterIP == "" {
			continue
		}
		port, _ := target.Port(b.port)
		family := discoveryv1.AddressTypeIPv4
		if strings.Contains(target.ClusterIP, ":") {
			family = discoveryv1.AddressTypeIPv6
		}
		stem := fmt.Sprintf("%s-%s-%d", b.name, strings.ToLower(string(family)), port.Number)
		name := fmt.Sprint(stem, "-", counts[stem]/maxEndpoints)
		groups[name] = group{family, port.Number, append(groups[name].addresses, target.ClusterIP)}
		counts[stem]++
	}
	return groups
}

// sliceWrites adds before it removes, so that a move leaves no gap.
func (b *bridge) sliceWrites() (writes []Write) {
	groups := b.groups()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		g := groups[name]
		before := &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, AddressType: g.family}
		if i := slices.IndexFunc(b.slices, func(s *discoveryv1.EndpointSlice) bool { return s.Name == name }); i >= 0 {
			before = b.slices[i]
		}
		after := before.DeepCopy()
		b.claim(&after.ObjectMeta)
		maps.Copy(after.Labels, map[string]string{
			discoveryv1.LabelServiceName: b.name, discoveryv1.LabelManagedBy: config.Program, corev1.IsHeadlessService: "",
		})
		after.Ports = []discoveryv1.EndpointPort{{Name: new(b.declaredPort().Name), Port: &g.port, Protocol: new(corev1.ProtocolTCP)}}
		after.Endpoints = nil
		for _, address := range g.addresses {
			after.Endpoints = append(after.Endpoints, discoveryv1.Endpoint{
				Addresses: []string{address}, Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
			})
		}
		dropped := slices.ContainsFunc(before.Endpoints, func(e discoveryv1.Endpoint) bool { return !slices.Contains(g.addresses, e.Addresses[0]) })
		writes = append(writes, put(Slice, before, after, dropped)...)
	}
	for _, slice := range b.slices {
		if _, kept := groups[slice.Name]; kept {
			continue
		}
		// A finalizer must not keep the addresses in use.
		if slice.DeletionTimestamp != nil {
			emptied := slice.DeepCopy()
			emptied.Endpoints = nil
			writes = append(writes, put(Slice, slice, emptied, true)...)
		}
		writes = append(writes, remove(Slice, slice)...)
	}
	return writes
}
