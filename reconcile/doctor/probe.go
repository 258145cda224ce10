package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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

// verdict is how the probes of one kind in one namespace ended.
type verdict struct {
	Check
	// ignored is whether they were admitted as if there were no policy.
	ignored bool
}

// probe shows that one route is rewritten, and that another is refused. The
// existing route may be nil.
func (d *doctor) probe(ctx context.Context, kind selector.Kind, namespace string, existing kube.Object) verdict {
	p, err := d.newProbe(ctx, kind, namespace, existing)
	if err != nil {
		return verdict{Check: unable(err)}
	} else if p == nil {
		return verdict{Check: Check{Status: Skipped, Detail: "not allowed to check: this user may not create a route of this kind, and there is no annotated one that it may patch", Cure: "run doctor as a user who may create them"}}
	}
	service, err := d.probeService(ctx, namespace)
	if err != nil {
		return verdict{Check: unable(err)}
	}
	ignored := func(detail string) verdict {
		return verdict{Check{Status: Failed, Detail: detail, Cure: "check that Kyverno runs, that the policies have the prefix " + d.Prefix + " (or else set --annotation-prefix), and that they cover the namespace"}, true}
	}
	if service != nil {
		if name, err := p.send(ctx, "!"+probeName, service); err != nil {
			return verdict{Check: d.probeFailed(kind, err)}
		} else if name != service.Name {
			return ignored("a dry run in namespace " + namespace + " was not rewritten")
		}
	}
	switch _, err := p.send(ctx, probeName, cmp.Or(service, &selector.Service{Name: probeName, Ports: []selector.Port{{Number: 80}}})); {
	case err == nil:
		return ignored("a dry run that matches no Service was not refused")
	case !refusedByOwnPolicy(err):
		return verdict{Check: d.probeFailed(kind, err)}
	case service == nil:
		return verdict{Check: Check{Status: Skipped, Detail: "namespace " + namespace + " has no Service to resolve", Cure: "name one that has with -n"}}
	}
	return verdict{Check: Check{Status: OK, Detail: fmt.Sprintf("in namespace %s, a dry run was rewritten and one with no match was refused", namespace)}}
}

func refusedByOwnPolicy(err error) bool {
	return kube.Refused(err) && strings.Contains(err.Error(), "-finegrained-ingress-reconciler-")
}

func (d *doctor) probeFailed(kind selector.Kind, err error) Check {
	message := kube.Brief(err)
	switch {
	case apierrors.IsNotFound(err) && strings.HasPrefix(message, `namespaces "`):
		return Check{Status: Skipped, Detail: message}
	case kind != selector.Ingress && apierrors.IsNotFound(err):
		return unable(kube.NoSuchKind(kube.ResourceOf(kind)))
	case strings.Contains(message, "not found in group"):
		return Check{Status: Failed, Detail: "Kyverno does not know this kind yet: " + message, Cure: "restart its admission controller"}
	case kube.Refused(err) && !refusedByOwnPolicy(err):
		return Check{Status: Skipped, Detail: "another policy refused the probe: " + message, Cure: "try another namespace with -n"}
	case strings.Contains(message, "cannot list resource"):
		return Check{Status: Failed, Detail: "RBAC forbids Kyverno's lookup: " + message}.cure("restore the ClusterRoles that come with the policies", d.reinstall())
	default:
		return Check{Status: Failed, Detail: "a valid dry run failed: " + message, Cure: "check that Kyverno runs, and read its log"}
	}
}

// probeService returns one that a selector can choose, or nil.
func (d *doctor) probeService(ctx context.Context, namespace string) (*selector.Service, error) {
	services, _, err := kube.Source[*selector.Service]{
		Ref: kube.Ref{Resource: kube.Services, Namespace: namespace}, New: func() kube.Object { return &corev1.Service{} },
		Keep: func(object kube.Object) *selector.Service { return d.FromService(object.(*corev1.Service)) },
	}.List(ctx, d.client)
	for _, name := range slices.Sorted(maps.Keys(services[namespace])) {
		if service := services[namespace][name]; service.Selectable() && len(service.Ports) > 0 {
			return service, nil
		}
	}
	return nil, err
}

// newProbe returns nil if the user may make no probe.
func (d *doctor) newProbe(ctx context.Context, kind selector.Kind, namespace string, existing kube.Object) (*probe, error) {
	ref := kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace}
	if allowed, err := d.allowed(ctx, "", "create", ref); allowed || err != nil {
		base := kind.New()
		base.SetName(probeName)
		base.GetObjectKind().SetGroupVersionKind(ref.Resource.GroupVersion().WithKind(string(kind)))
		return &probe{d, kube.Change{Method: http.MethodPost, Ref: ref}, kind, base}, err
	}
	if existing == nil {
		return nil, nil
	}
	ref.Name = existing.GetName()
	if allowed, err := d.allowed(ctx, "", "patch", ref); !allowed {
		return nil, err
	}
	return &probe{d, kube.Change{Method: http.MethodPatch, Ref: ref}, kind, existing}, nil
}

// send returns the Service name that admission left.
func (p *probe) send(ctx context.Context, labels string, service *selector.Service) (string, error) {
	base, err := json.Marshal(p.base)
	change := p.change
	if err == nil {
		change.Body, err = p.patch(labels, service)
	}
	if err == nil && change.Method == http.MethodPost {
		change.Body, err = jsonpatch.MergePatch(base, change.Body)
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

// patch leaves a route with one slot, and with only the probe's annotations among ours.
func (p *probe) patch(labels string, service *selector.Service) ([]byte, error) {
	annotations := map[string]*string{}
	for key := range p.base.GetAnnotations() {
		if strings.HasPrefix(key, p.Prefix+"/backend-") {
			annotations[key] = nil
		}
	}
	annotations[p.Prefix+"/backend-match-labels"], annotations[p.Prefix+"/backend-match-name"] = &labels, &service.Name
	// Of the Gateway kinds, a TLSRoute must have a host name, and a TCPRoute drops it.
	spec := `{"hostnames": ["%s.invalid"], "rules": [{"backendRefs": [{"name": %[1]q, "port": %d}]}]}`
	if p.kind == selector.Ingress {
		spec = `{"rules": null, "defaultBackend": {"resource": null, "service": {"name": %q, "port": {"name": null, "number": %d}}}}`
	}
	type metadata struct {
		Annotations map[string]*string `json:"annotations"`
	}
	return json.Marshal(struct {
		Metadata metadata        `json:"metadata"`
		Spec     json.RawMessage `json:"spec"`
	}{metadata{annotations}, fmt.Appendf(nil, spec, probeName, service.Ports[0].Number)})
}
