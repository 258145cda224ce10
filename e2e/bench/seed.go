package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"path"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// populate stores tenants from first up to end. Their Ingresses name generation
// 0, and their Services are of the given generation.
//
// The API server takes longer for each cluster IP that it has handed out, and
// would need hours for 100,000. So one tenant goes through it as a dry run, for
// defaults and managed fields, and copies of that go straight into etcd.
func (b *bench) populate(ctx context.Context, first, end int, place func(int) tenant, generation int) error {
	return b.populateWith(ctx, first, end, place, generation, plainObjects)
}

// objects says what a tenant's objects are like.
type objects int

const (
	plainObjects objects = iota
	realisticObjects
)

func (b *bench) populateWith(ctx context.Context, first, end int, place func(int) tenant, generation int, like objects) error {
	err := b.RemovePolicies(ctx)
	for i := first; i < end && err == nil; i += 100 {
		err = b.EnsureNamespace(ctx, place(i).namespace)
	}
	t, dryRun := place(first), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	service, serviceErr := b.Client.CoreV1().Services(t.namespace).Create(ctx, t.service(generation), dryRun)
	ingress, ingressErr := b.Client.NetworkingV1().Ingresses(t.namespace).Create(ctx, t.ingress("placeholder"), dryRun)
	slice, sliceErr := b.Client.DiscoveryV1().EndpointSlices(t.namespace).Create(ctx, t.slice(generation, allReady), dryRun)
	if err := errors.Join(err, serviceErr, ingressErr, sliceErr); err != nil {
		return err
	}
	const batch = 25
	err = inParallel(first/batch, end/batch, 2, func(n int) error {
		var puts []put
		for i := n * batch; i < (n+1)*batch; i++ {
			puts = append(puts, place(i).puts(service.DeepCopy(), ingress.DeepCopy(), generation, like)...)
			puts = append(puts, place(i).slicePut(slice.DeepCopy(), generation))
		}
		return b.store(ctx, puts)
	})
	return errors.Join(err, b.awaitIdle(ctx, b.APIServer))
}

// put is one write in etcd's JSON API.
type put struct {
	Request struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	} `json:"request_put"`
}

// puts turns another tenant's objects into this one's, with a claim to its address.
func (t tenant) puts(service *corev1.Service, ingress *networkingv1.Ingress, generation int, like objects) []put {
	offset := t.number + 256
	ip := netip.AddrFrom4([4]byte{198, byte(18 + offset>>16), byte(offset >> 8), byte(offset)}).String()
	ownService, ownIngress := t.service(generation), t.ingress(t.serviceName(0))
	service.Name, service.Namespace, service.Labels = ownService.Name, t.namespace, ownService.Labels
	service.Spec.Selector, service.Spec.Ports[0].TargetPort = ownService.Spec.Selector, ownService.Spec.Ports[0].TargetPort
	service.Spec.ClusterIP, service.Spec.ClusterIPs = ip, []string{ip}
	ingress.Name, ingress.Namespace, ingress.Annotations, ingress.Spec = ownIngress.Name, t.namespace, maps.Clone(ownIngress.Annotations), ownIngress.Spec
	if like == realisticObjects {
		paths := &ingress.Spec.Rules[0].HTTP.Paths
		for i := range 19 {
			*paths = append(*paths, stack.Path(fmt.Sprint("/api/v1/resource-", i), t.serviceName(0)))
		}
		for object, applied := range map[*metav1.ObjectMeta]stack.Object{&service.ObjectMeta: ownService, &ingress.ObjectMeta: ownIngress} {
			text, _ := json.Marshal(applied)
			metav1.SetMetaDataAnnotation(object, corev1.LastAppliedConfigAnnotation, string(text))
		}
	}
	claim := &networkingv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Name: ip, CreationTimestamp: metav1.Now(), Labels: map[string]string{
			networkingv1.LabelIPAddressFamily: "IPv4", networkingv1.LabelManagedBy: "ipallocator.k8s.io",
		}},
		Spec: networkingv1.IPAddressSpec{ParentRef: &networkingv1.ParentReference{Resource: "services", Namespace: t.namespace, Name: service.Name}},
	}
	kept := admittedRecord(ownIngress, service)
	ingress.Annotations[resolver.StateKey()] = kept.State
	ingress.Annotations[resolver.HomeKey()] = kept.Home
	return []put{encode("ipaddresses", claim), encode("services/specs", service), encode("ingress", ingress)}
}

// slicePut turns another tenant's EndpointSlice into this one's.
func (t tenant) slicePut(slice *discoveryv1.EndpointSlice, generation int) put {
	own := t.slice(generation, allReady)
	slice.Name = own.Name
	slice.Namespace = t.namespace
	slice.Labels = own.Labels
	return encode("endpointslices", slice)
}

// admittedRecord returns the record that admission gave the Ingress, when the Service had the name that it has stored.
func admittedRecord(ingress *networkingv1.Ingress, service *corev1.Service) route.Record {
	named := catalog.FromService(resolver, service)
	named.Name = stack.Backend(ingress)
	request := resolver.FromObject(ingress)
	request.Namespace = service.Namespace
	return admit.Request(&request, nil, catalog.New([]*catalog.Service{named})).Kept
}

var storageCodec = scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
	schema.GroupVersions{corev1.SchemeGroupVersion, networkingv1.SchemeGroupVersion, discoveryv1.SchemeGroupVersion})

func encode(prefix string, object stack.Object) (p put) {
	object.SetUID(uuid.NewUUID())
	p.Request.Key = []byte(path.Join("/registry", prefix, object.GetNamespace(), object.GetName()))
	p.Request.Value = []byte(runtime.EncodeOrDie(storageCodec, object))
	return p
}

func (b *bench) store(ctx context.Context, puts []put) error {
	body, err := json.Marshal(map[string][]put{"success": puts})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.EtcdURL+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("write to etcd: %s", response.Status)
	}
	return nil
}
