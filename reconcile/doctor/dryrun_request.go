package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// dryRunName names the route that a dry run creates. It is also a label that no Service has,
// and the backend that is sent. The cel policies get a Service that a new route names, so
// a create shows whether Kyverno has that right, as well as the right to list.
const dryRunName = "ingress-reconciler-dry-run"

// The specs of a route with one slot, as merge patches. Each takes the name and the port of the slot's Service.
const (
	ingressSpec = `{"rules": null, "defaultBackend": {"resource": null, "service": {"name": %q, "port": {"name": null, "number": %d}}}}`
	// gatewaySpec suits every Gateway kind: a TLSRoute must have a host name, and a TCPRoute drops it.
	gatewaySpec = `{"hostnames": ["%s.invalid"], "rules": [{"backendRefs": [{"name": %[1]q, "port": %d}]}]}`
)

// errMayNotWrite means that the user may neither create a route nor patch an existing one.
var errMayNotWrite = errors.New("this user may not create a route of this kind, and there is no annotated one that it may patch")

// dryRun sends a route with one slot through admission, without storing it. It is a
// create or, for a user who may only patch, a patch of an existing route.
type dryRun struct {
	client   *kube.Client
	resolver route.Config
	kind     route.Kind
	method   string
	ref      kube.Ref
	// base is the existing route, or an empty one.
	base kube.Object
}

// newDryRun chooses a request that the user may make. The existing route may be nil.
func (d *doctor) newDryRun(ctx context.Context, kind route.Kind, namespace string, existing kube.Object) (dryRun, error) {
	request := func(method string, ref kube.Ref, base kube.Object) dryRun {
		return dryRun{client: d.client, resolver: d.Config, kind: kind, method: method, ref: ref, base: base}
	}
	ref := kube.Ref{Resource: kube.ResourceOf(kind), Namespace: namespace}
	mayCreate, err := d.userMay(ctx, "create", ref)
	if err != nil {
		return dryRun{}, err
	}
	if mayCreate {
		return request(http.MethodPost, ref, emptyRoute(kind)), nil
	}
	if existing == nil {
		return dryRun{}, errMayNotWrite
	}
	ref.Name = existing.GetName()
	mayPatch, err := d.userMay(ctx, "patch", ref)
	if err != nil {
		return dryRun{}, err
	}
	if !mayPatch {
		return dryRun{}, errMayNotWrite
	}
	return request(http.MethodPatch, ref, existing), nil
}

func emptyRoute(kind route.Kind) kube.Object {
	route := kind.New()
	route.SetName(dryRunName)
	route.GetObjectKind().SetGroupVersionKind(kube.ResourceOf(kind).GroupVersion().WithKind(string(kind)))
	return route
}

// send asks for the Service by its name and by a label selector. It returns the name
// that the slot has after admission.
func (r dryRun) send(ctx context.Context, labels string, service *catalog.Service) (string, error) {
	body, err := r.body(labels, service)
	if err != nil {
		return "", err
	}
	change := kube.Change{Method: r.method, Ref: r.ref, Body: body}
	reply := r.kind.New()
	err = r.client.Retry(ctx, func() error { return r.client.Write(ctx, change, reply) })
	if err != nil {
		return "", err
	}
	slots := r.resolver.FromObject(reply).Slots
	if len(slots) == 0 {
		return "", nil
	}
	return slots[0].Backends.String(), nil
}

// body is the patch or, for a create, the empty route with the patch applied.
func (r dryRun) body(labels string, service *catalog.Service) ([]byte, error) {
	patch, err := r.patch(labels, service)
	if err != nil {
		return nil, err
	}
	if r.method == http.MethodPatch {
		return patch, nil
	}
	base, err := json.Marshal(r.base)
	if err != nil {
		return nil, err
	}
	return jsonpatch.MergePatch(base, patch)
}

// patch leaves a route with one slot, and replaces its selectors by those of the dry run.
func (r dryRun) patch(labels string, service *catalog.Service) ([]byte, error) {
	keyPrefix := r.resolver.Prefix + "/backend-"
	annotations := map[string]*string{}
	for key := range r.base.GetAnnotations() {
		if strings.HasPrefix(key, keyPrefix) {
			annotations[key] = nil
		}
	}
	annotations[keyPrefix+"match-labels"] = &labels
	annotations[keyPrefix+"match-name"] = &service.Name

	spec := gatewaySpec
	if r.kind == route.Ingress {
		spec = ingressSpec
	}
	var patch struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	patch.Metadata.Annotations = annotations
	patch.Spec = fmt.Appendf(nil, spec, dryRunName, portOf(service).Number)
	return json.Marshal(patch)
}
