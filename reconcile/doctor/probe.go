package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

const probeName = "ingress-reconciler-probe"

// probe is a dry run of a route with one slot. It is a create or, for a user who
// may only patch, a patch of an existing route.
type probe struct {
	*doctor
	change kube.Change
	kind   selector.Kind
	// base is the existing route, or an empty one.
	base kube.Object
}

// admission shows that one route is rewritten, and that another is refused.
func (d *doctor) admission(ctx context.Context, kind selector.Kind) Check {
	p, err := d.newProbe(ctx, kind)
	if err != nil {
		return unable(err)
	} else if p == nil {
		return Check{Status: Skipped, Detail: "not allowed to check: this user may not create a route of this kind, and there is no annotated one that it may patch", Cure: "run doctor as a user who may create them"}
	}
	namespace := p.change.Ref.Namespace
	services, err := kube.GetJSON[corev1.ServiceList](ctx, d.client, kube.Ref{Resource: kube.Services, Namespace: namespace}, "!"+d.BridgeLabel())
	if err != nil {
		return unable(err)
	}
	usable := slices.IndexFunc(services.Items, func(s corev1.Service) bool { return len(s.Spec.Ports) > 0 && s.DeletionTimestamp == nil })
	if usable < 0 {
		return Check{Status: Skipped, Detail: "namespace " + namespace + " has no Service to resolve", Cure: "name one that has with -n"}
	}
	service := services.Items[usable]
	const cure = "check that Kyverno runs, that the policies are installed with this prefix, and that they cover the namespace"

	name, err := p.send(ctx, "!"+probeName, service)
	switch {
	case kind == selector.HTTPRoute && apierrors.IsNotFound(err):
		return unable(kube.NoSuchKind(kube.ResourceOf(kind)))
	case err != nil && strings.Contains(err.Error(), "not found in group"):
		return Check{Status: Failed, Detail: "Kyverno does not know this kind yet: " + err.Error(), Cure: "restart its admission controller"}
	case kube.Refused(err) && !strings.Contains(err.Error(), "-finegrained-ingress-reconciler-"):
		return Check{Status: Skipped, Detail: "another policy refused the probe: " + err.Error(), Cure: "try another namespace with -n"}
	case err != nil:
		return Check{Status: Failed, Detail: "a valid dry run failed: " + err.Error(), Cure: cure}
	case name != service.Name:
		return Check{Status: Failed, Detail: "a dry run in namespace " + namespace + " was not rewritten", Cure: cure}
	}
	if _, err := p.send(ctx, probeName, service); !kube.Refused(err) {
		return Check{Status: Failed, Detail: "a dry run that matches no Service was not refused", Cure: cure}
	}
	return Check{Status: OK, Detail: fmt.Sprintf("in namespace %s, a dry run was rewritten and one with no match was refused", namespace)}
}

// newProbe returns nil if the user may make no probe.
func (d *doctor) newProbe(ctx context.Context, kind selector.Kind) (*probe, error) {
	ref := kube.Ref{Resource: kube.ResourceOf(kind), Namespace: append(slices.Clone(d.Namespaces), "default")[0]}
	if allowed, err := d.allowed(ctx, "create", ref); allowed || err != nil {
		base := kind.New()
		base.SetName(probeName)
		base.GetObjectKind().SetGroupVersionKind(ref.Resource.GroupVersion().WithKind(string(kind)))
		return &probe{d, kube.Change{Method: http.MethodPost, Ref: ref}, kind, base}, err
	}
	var seen bool
	found, err := d.annotated(ctx, kind, func(namespace string) (first bool) {
		first = !seen && !d.skipped(namespace)
		seen = seen || first
		return first
	})
	if len(found) == 0 {
		return nil, err
	}
	ref.Namespace, ref.Name = found[0].GetNamespace(), found[0].GetName()
	if allowed, err := d.allowed(ctx, "patch", ref); !allowed {
		return nil, err
	}
	return &probe{d, kube.Change{Method: http.MethodPatch, Ref: ref}, kind, found[0]}, nil
}

// send returns the Service name that admission left.
func (p *probe) send(ctx context.Context, labels string, service corev1.Service) (string, error) {
	change, err := p.change, error(nil)
	if change.Body, err = json.Marshal(p.request(labels, service)); err == nil && change.Method == http.MethodPatch {
		before, _ := json.Marshal(p.base) // Its copy has just been marshalled.
		change.Body, err = jsonpatch.CreateMergePatch(before, change.Body)
	}
	reply := p.kind.New()
	if err == nil {
		err = p.client.Retry(ctx, func() error { return p.client.Write(ctx, change, reply) })
	}
	if slots := p.FromObject(reply).Slots; err == nil && len(slots) > 0 {
		return slots[0].Backends.String(), nil
	}
	return "", err
}

func (p *probe) request(labels string, service corev1.Service) kube.Object {
	request := p.base.DeepCopyObject().(kube.Object)
	annotations := map[string]string{}
	maps.Copy(annotations, request.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool { return strings.HasPrefix(key, p.Prefix+"/backend-") })
	annotations[p.Prefix+"/backend-match-labels"], annotations[p.Prefix+"/backend-match-name"] = labels, service.Name
	request.SetAnnotations(annotations)
	switch port := service.Spec.Ports[0].Port; request := request.(type) {
	case *networkingv1.Ingress:
		request.Spec.Rules, request.Spec.DefaultBackend = nil, &networkingv1.IngressBackend{
			Service: &networkingv1.IngressServiceBackend{Name: probeName, Port: networkingv1.ServiceBackendPort{Number: port}},
		}
	case *gatewayv1.HTTPRoute:
		var ref gatewayv1.HTTPBackendRef
		ref.Name, ref.Port = probeName, &port
		request.Spec.Rules = []gatewayv1.HTTPRouteRule{{BackendRefs: []gatewayv1.HTTPBackendRef{ref}}}
	}
	return request
}
