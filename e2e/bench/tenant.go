package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/record"
	"github.com/myorg/ingress-reconciler/selector/route"
)

var resolver = stack.Policies(route.CEL).Config

// tenant is one Service, shaped as KubeVirt's cloud provider makes it, with its
// EndpointSlice and its Ingress.
type tenant struct {
	namespace string
	number    int
}

// spread puts 100 tenants in each namespace.
func spread(number int) tenant { return tenant{fmt.Sprint("infra-", number/100), number} }

func (t tenant) name() string { return fmt.Sprint("app-", t.number) }

func (t tenant) labels() string {
	return fmt.Sprintf("cluster.x-k8s.io/cluster-name=cluster-%d,cluster.x-k8s.io/tenant-service-namespace=team-%d,cluster.x-k8s.io/tenant-service-name=%s",
		t.number/50, t.number%10, t.name())
}

// serviceName differs for each generation of the Service.
func (t tenant) serviceName(generation int) string {
	return fmt.Sprintf("a%x", sha256.Sum256(fmt.Append(nil, t.number, generation)))[:32]
}

func (t tenant) ingress(backend string) *networkingv1.Ingress {
	ingress := stack.Ingress(t.name(), t.labels())
	ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = backend
	return ingress
}

func (t tenant) service(generation int) *corev1.Service {
	service := stack.Service(t.serviceName(generation), t.labels())
	service.Spec.Type, service.Spec.AllocateLoadBalancerNodePorts = corev1.ServiceTypeLoadBalancer, new(false)
	service.Spec.Ports[0].TargetPort = intstr.FromInt(30000 + t.number%2000)
	service.Spec.Selector = map[string]string{"cluster.x-k8s.io/role": "worker", "cluster.x-k8s.io/cluster-name": fmt.Sprint("cluster-", t.number/50)}
	return service
}

// allReady is the endpoints of a tenant's Service, in the letters of stack.EndpointSlice.
const allReady = "rrr"

func (t tenant) slice(generation int, endpoints string) *discoveryv1.EndpointSlice {
	return stack.EndpointSliceFor(t.service(generation), endpoints)
}

func (b *bench) setEndpoints(ctx context.Context, t tenant, generation int, endpoints string) error {
	return b.SetEndpoints(ctx, t.namespace, t.slice(generation, endpoints))
}

// addService adds a Service that is ready from birth, as KubeVirt's are.
func (b *bench) addService(ctx context.Context, t tenant, generation int) error {
	return errors.Join(b.setEndpoints(ctx, t, generation, allReady), b.addBareService(ctx, t, generation))
}

// addBareService writes no EndpointSlice.
func (b *bench) addBareService(ctx context.Context, t tenant, generation int) error {
	_, err := b.Client.CoreV1().Services(t.namespace).Create(ctx, t.service(generation), metav1.CreateOptions{})
	return err
}

func (b *bench) deleteService(ctx context.Context, t tenant, generation int) error {
	return b.DeleteService(ctx, t.namespace, t.serviceName(generation))
}

func (b *bench) addIngress(ctx context.Context, t tenant, backend string) (*networkingv1.Ingress, error) {
	return b.Client.NetworkingV1().Ingresses(t.namespace).Create(ctx, t.ingress(backend), metav1.CreateOptions{})
}

// stamp is a bare patch without a proposal, as kubectl annotate sends.
func (b *bench) stamp(ctx context.Context, t tenant) (*networkingv1.Ingress, error) {
	return b.annotate(ctx, t, map[string]string{resolver.TimestampKey(): record.Timestamp(time.Now())})
}

// propose is a bare patch that moves the Ingress from generation 0 to 1, as the binary's stamp would.
func (b *bench) propose(ctx context.Context, t tenant) (*networkingv1.Ingress, error) {
	stamp := record.Timestamp(time.Now())
	proposal := fmt.Sprintf("%s path-0:%s:%s", stamp, t.serviceName(0), t.serviceName(1))
	return b.annotate(ctx, t, map[string]string{resolver.TimestampKey(): stamp, resolver.ProposalKey(): proposal})
}

func (b *bench) annotate(ctx context.Context, t tenant, annotations map[string]string) (*networkingv1.Ingress, error) {
	text, err := json.Marshal(annotations)
	if err != nil {
		return nil, err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":%s}}`, text)
	return b.Client.NetworkingV1().Ingresses(t.namespace).Patch(ctx, t.name(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "ingress-reconciler"})
}

func inParallel(first, end, workers int, do func(int) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(workers)
	for i := first; i < end && ctx.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
