// Package bridge works out the writes that make an Ingress's bridges lead to the
// Services that were chosen for it. It makes no request.
package bridge

import (
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/selector"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Owner is the Ingress that bridges belong to.
type Owner struct {
	route.Config
	types.NamespacedName
	UID types.UID
}

// Plan is empty if the bridges are right.
type Plan struct {
	Writes []Write
	// Changes has a line for each bridge that is written. None names a former target.
	Changes []string
}

// Withdraws reports whether any write does.
func (p Plan) Withdraws() bool {
	return slices.ContainsFunc(p.Writes, func(w Write) bool { return w.Withdraws })
}

// Plan keeps the bridges that the decision asks for, and removes the others.
// While the annotations are invalid, all are kept and emptied.
func (o Owner) Plan(decision selector.Decision, parts Parts) Plan {
	var plan Plan
	bridges := o.bridges(decision, parts)
	for _, name := range slices.Sorted(maps.Keys(bridges)) {
		b := bridges[name]
		writes := slices.Concat(b.serviceWrites(), b.sliceWrites())
		if len(writes) == 0 {
			continue
		}
		change := b.describe()
		last := &writes[len(writes)-1]
		last.Completes = change
		last.Slot = b.slot
		plan.Writes = append(plan.Writes, writes...)
		plan.Changes = append(plan.Changes, change)
	}
	return plan
}

// bridges returns, by name, those that the decision asks for and those that are stored.
func (o Owner) bridges(decision selector.Decision, parts Parts) map[string]*bridge {
	bridges := map[string]*bridge{}
	named := func(name string) *bridge {
		if bridges[name] == nil {
			bridges[name] = &bridge{Owner: o, name: name, wanted: decision.Invalid != nil}
		}
		return bridges[name]
	}
	for i := range decision.Slots {
		d := &decision.Slots[i]
		if d.Bridge == "" || d.Taken {
			continue
		}
		b := named(d.Bridge)
		b.wanted = true
		b.port = d.Slot.Port
		b.targets = d.Chosen
		b.slot = d
	}
	for _, service := range parts.Services {
		named(service.Name).service = service
	}
	for _, slice := range parts.Slices {
		b := named(slice.Labels[discoveryv1.LabelServiceName])
		b.slices = append(b.slices, slice)
	}
	return bridges
}

// bridge is what one bridge should lead to, and what is stored of it.
type bridge struct {
	Owner
	name    string
	wanted  bool
	port    route.Port
	targets []*catalog.Service
	slot    *selector.Choice

	service *corev1.Service
	slices  []*discoveryv1.EndpointSlice
}

func (b *bridge) describe() string {
	names := make([]string, len(b.targets))
	for i, target := range b.targets {
		names[i] = strings.TrimPrefix(path.Join(target.Namespace, target.Name), b.Namespace+"/")
	}
	switch {
	case !b.wanted:
		return b.name + ": removed"
	case len(names) == 0:
		return b.name + ": emptied"
	default:
		return b.name + ": leads to " + strings.Join(names, " ")
	}
}

// claim marks an object as a part of the bridge.
func (b *bridge) claim(meta *metav1.ObjectMeta) {
	metav1.SetMetaDataLabel(meta, b.BridgeLabel(), "true")
	controller := metav1.GetControllerOfNoCopy(meta)
	if controller != nil && controller.UID == b.UID {
		return
	}
	meta.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: route.Ingress.Resource().GroupVersion().String(),
		Kind:       string(route.Ingress),
		Name:       b.Name,
		UID:        b.UID,
		Controller: new(true),
	}}
}
