package bridge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// maxEndpoints is the API's limit for one EndpointSlice.
const maxEndpoints = 1000

// SliceSelector selects the EndpointSlices of bridges. Kubernetes copies a
// Service's labels to slices of its own, so the bridge label is not enough.
func SliceSelector(resolver route.Config) string {
	return resolver.BridgeLabel() + "," + discoveryv1.LabelManagedBy + "=" + config.Program
}

// SliceFields leaves out what others add to a bridge's EndpointSlice, which may be large.
func SliceFields(resolver route.Config, slice *discoveryv1.EndpointSlice) *discoveryv1.EndpointSlice {
	kept := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         slice.Namespace,
			Name:              slice.Name,
			UID:               slice.UID,
			ResourceVersion:   slice.ResourceVersion,
			DeletionTimestamp: slice.DeletionTimestamp,
		},
		AddressType: slice.AddressType,
		Endpoints:   slice.Endpoints,
		Ports:       slice.Ports,
	}
	for _, key := range []string{resolver.BridgeLabel(), discoveryv1.LabelServiceName, discoveryv1.LabelManagedBy, corev1.IsHeadlessService} {
		if value, found := slice.Labels[key]; found {
			metav1.SetMetaDataLabel(&kept.ObjectMeta, key, value)
		}
	}
	if catalog.BridgeOwner(slice) != "" {
		kept.OwnerReferences = []metav1.OwnerReference{*metav1.GetControllerOf(slice)}
	}
	return kept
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
	groups := map[string]group{}
	counts := map[string]int{}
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
		groups[name] = group{family: family, port: port.Number, addresses: append(groups[name].addresses, target.ClusterIP)}
		counts[stem]++
	}
	return groups
}

// sliceWrites adds before it removes, so that a move leaves no gap.
func (b *bridge) sliceWrites() []Write {
	var writes []Write
	groups := b.groups()
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		writes = append(writes, b.putSlice(name, groups[name])...)
	}
	for _, slice := range b.slices {
		if _, kept := groups[slice.Name]; !kept {
			writes = append(writes, removeSlice(slice)...)
		}
	}
	return writes
}

func (b *bridge) putSlice(name string, g group) []Write {
	before := b.storedSlice(name)
	if before == nil {
		before = &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, AddressType: g.family}
	}
	after := before.DeepCopy()
	b.claim(&after.ObjectMeta)
	after.Labels[discoveryv1.LabelServiceName] = b.name
	after.Labels[discoveryv1.LabelManagedBy] = config.Program
	after.Labels[corev1.IsHeadlessService] = ""
	after.Ports = []discoveryv1.EndpointPort{{
		Name:     new(b.declaredPort().Name),
		Port:     new(g.port),
		Protocol: new(corev1.ProtocolTCP),
	}}
	after.Endpoints = nil
	for _, address := range g.addresses {
		after.Endpoints = append(after.Endpoints, discoveryv1.Endpoint{
			Addresses:  []string{address},
			Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
		})
	}
	dropped := func(e discoveryv1.Endpoint) bool { return !slices.Contains(g.addresses, e.Addresses[0]) }
	withdraws := slices.ContainsFunc(before.Endpoints, dropped)
	return put(Slice, before, after, withdraws)
}

func (b *bridge) storedSlice(name string) *discoveryv1.EndpointSlice {
	for _, slice := range b.slices {
		if slice.Name == name {
			return slice
		}
	}
	return nil
}

// removeSlice empties a slice that is being deleted already, so that a finalizer
// cannot keep its addresses in use.
func removeSlice(slice *discoveryv1.EndpointSlice) []Write {
	if slice.DeletionTimestamp == nil {
		return remove(Slice, slice)
	}
	emptied := slice.DeepCopy()
	emptied.Endpoints = nil
	return put(Slice, slice, emptied, true)
}
