// Package direct writes routes while Kyverno is down. It stores what package admit says that the
// policies would have stored, under a field manager whose updates their webhooks let pass.
package direct

import (
	"errors"
	"maps"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Request is a write of annotations as it would have gone to Kyverno.
type Request struct {
	Config route.Config
	// Annotations that are nil are removed.
	Annotations map[string]*string
	// Writer is the field manager that it would have had.
	Writer string
	// Services must come from a fresh read, since nothing else checks them.
	Services catalog.Catalog
}

// onlyVersion makes a patch meet a conflict unless the object is still as it was read.
func onlyVersion(object kube.Object) kube.Operation {
	return kube.NewOperation("add", "/metadata/resourceVersion", object.GetResourceVersion())
}

// Patch returns the steps that take a stored route to what admission would make
// of the request. If that would refuse it, the error is the refusal.
func (r Request) Patch(stored kube.Object) ([]kube.Operation, error) {
	annotations := map[string]string{}
	maps.Copy(annotations, stored.GetAnnotations())
	for key, text := range r.Annotations {
		delete(annotations, key)
		if text != nil {
			annotations[key] = *text
		}
	}
	object := stored.DeepCopyObject().(kube.Object)
	object.SetAnnotations(annotations)
	before := r.Config.FromObject(stored)
	request := r.Config.FromObject(object)
	request.Writer = r.Writer

	admission := admit.Request(&request, &before, r.Services)
	if admission.Refusal != "" {
		return nil, apierrors.NewForbidden(before.Kind.Resource().GroupResource(), before.Name, errors.New(admission.Refusal))
	}
	admission.Annotate(annotations)
	operations := []kube.Operation{onlyVersion(stored), kube.NewOperation("add", "/metadata/annotations", annotations)}
	for _, slot := range admission.Slots {
		switch {
		case !slot.Stale():
		case before.Kind == route.Ingress:
			operations = append(operations, kube.NewOperation("add", before.NamePointer(slot.Slot), slot.Want[0].Name))
		default:
			operations = append(operations, rewriteRule(slot)...)
		}
	}
	return operations, nil
}

// rewriteRule builds a list from copies of the first reference, which gives the port and the filters for all.
func rewriteRule(slot selector.Choice) (operations []kube.Operation) {
	list := strings.TrimSuffix(slot.Route.NamePointer(slot.Slot), "0/name")
	owned := slot.Owned(slot.Want)
	if slot.IsList || len(slot.Want) < len(slot.Slot.Backends) {
		for range slot.Slot.Backends[1:] {
			operations = append(operations, kube.Operation{Op: "remove", Path: list + "1"})
		}
		for range owned[1:] {
			operations = append(operations, kube.Operation{Op: "copy", From: list + "0", Path: list + "-"})
		}
	}
	for i, backend := range owned {
		reference := list + strconv.Itoa(i)
		operations = append(operations, kube.NewOperation("add", reference+"/name", backend.Name))
		operations = append(operations, kube.NewOperation("add", reference+"/weight", backend.Weight))
		switch {
		case backend.Namespace != "":
			operations = append(operations, kube.NewOperation("add", reference+"/namespace", backend.Namespace))
		case slot.Slot.Backends[0].Namespace != "":
			operations = append(operations, kube.Operation{Op: "remove", Path: reference + "/namespace"})
		}
	}
	return operations
}
