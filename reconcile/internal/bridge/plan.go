// Package bridge works out the writes that make an Ingress's bridges lead to the
// Services that were chosen for it. It makes no request.
package bridge

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/selector"
)

// Owner is the Ingress that bridges belong to.
type Owner struct {
	selector.Resolver
	types.NamespacedName
	UID types.UID
}

// Parts are the stored objects of one Ingress's bridges.
type Parts struct {
	Services []*corev1.Service
	Slices   []*discoveryv1.EndpointSlice
}

// ByOwner groups the parts of one namespace's bridges by the name of their Ingress.
// Those that have lost their owner, as in a restore, go to the Ingress that claims
// gives for the bridge's name.
func ByOwner(services []*selector.Service, slices []*discoveryv1.EndpointSlice, claims func() map[string]string) map[string]Parts {
	owners := map[string]Parts{}
	for _, service := range services {
		if service.Bridge == nil {
			continue
		}
		owner := selector.BridgeOwner(service.Bridge)
		if len(service.Bridge.OwnerReferences) == 0 {
			owner = claims()[service.Name]
		}
		if owner != "" {
			owners[owner] = Parts{Services: append(owners[owner].Services, service.Bridge)}
		}
	}
	for _, slice := range slices {
		owner := selector.BridgeOwner(slice)
		if owner == "" {
			// A slice that nobody claims stays ours, or an orphaning deletion would be a
			// way to keep an address without consent.
			owner = cmp.Or(claims()[slice.Labels[discoveryv1.LabelServiceName]], slice.Name)
		}
		owners[owner] = Parts{owners[owner].Services, append(owners[owner].Slices, slice)}
	}
	return owners
}

// Part is one of the two kinds of object that make a bridge.
type Part int

// A bridge is one Service and its EndpointSlices.
const (
	Service Part = iota
	Slice
)

// object is a Service or an EndpointSlice.
type object interface {
	metav1.Object
	runtime.Object
}

// Write is a change that applies only to the version of the object that was read,
// so it can never hit a foreign one that has taken the name since.
type Write struct {
	// Method is POST, PATCH or DELETE.
	Method string
	Part   Part
	Name   string
	// Body is the object or a merge patch, as JSON. A DELETE has Preconditions instead.
	Body          []byte
	Preconditions *metav1.Preconditions
	// Withdraws is whether it stops traffic to something. Nothing may hold that up:
	// the address may go to another tenant.
	Withdraws bool
	// Completes describes the change to a bridge, on the last of its writes. Slot is
	// then the decision that the bridge follows, if it has one.
	Completes string
	Slot      *selector.SlotDecision
}

// Plan is empty if the bridges are right.
type Plan struct {
	Writes []Write
	// Changes describe the writes, and name no target but the new ones.
	Changes []string
}

// Withdraws reports whether any write does.
func (p Plan) Withdraws() bool {
	return slices.ContainsFunc(p.Writes, func(w Write) bool { return w.Withdraws })
}

// Plan keeps the bridges that the decision asks for, and removes the others.
// While the annotations are invalid, all are kept and emptied.
func (o Owner) Plan(decision selector.Decision, parts Parts) (plan Plan) {
	bridges := map[string]*bridge{}
	named := func(name string) *bridge {
		if bridges[name] == nil {
			bridges[name] = &bridge{Owner: o, name: name, wanted: decision.Invalid != nil}
		}
		return bridges[name]
	}
	for i := range decision.Slots {
		if d := &decision.Slots[i]; d.Bridge != "" && !d.Taken {
			b := named(d.Bridge)
			b.wanted, b.port, b.targets, b.slot = true, d.Slot.Port, d.Chosen, d
		}
	}
	for _, service := range parts.Services {
		named(service.Name).service = service
	}
	for _, slice := range parts.Slices {
		b := named(slice.Labels[discoveryv1.LabelServiceName])
		b.slices = append(b.slices, slice)
	}
	for _, name := range slices.Sorted(maps.Keys(bridges)) {
		b := bridges[name]
		if writes := slices.Concat(b.serviceWrites(), b.sliceWrites()); len(writes) > 0 {
			plan.Writes, plan.Changes = append(plan.Writes, writes...), append(plan.Changes, b.describe())
			last := &plan.Writes[len(plan.Writes)-1]
			last.Completes, last.Slot = b.describe(), b.slot
		}
	}
	return plan
}

// bridge is what one bridge should lead to, and what is stored of it.
type bridge struct {
	Owner
	name    string
	wanted  bool
	port    selector.Port
	targets []*selector.Service
	slot    *selector.SlotDecision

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
	if owner := metav1.GetControllerOfNoCopy(meta); owner == nil || owner.UID != b.UID {
		meta.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: selector.Ingress.Resource().GroupVersion().String(), Kind: string(selector.Ingress), Name: b.Name, UID: b.UID, Controller: new(true),
		}}
	}
}

// put creates an object that has no resource version, and patches one that has
// changed. Marshalling API types cannot fail.
func put(part Part, before, after object, withdraws bool) []Write {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	write := Write{Method: http.MethodPost, Part: part, Name: after.GetName(), Withdraws: withdraws}
	write.Body, _ = json.Marshal(after)
	if after.GetResourceVersion() != "" {
		// Leaving the version out here puts it into the patch.
		unversioned := before.DeepCopyObject().(object)
		unversioned.SetResourceVersion("")
		original, _ := json.Marshal(unversioned)
		write.Method = http.MethodPatch
		write.Body, _ = jsonpatch.CreateMergePatch(original, write.Body)
	}
	return []Write{write}
}

func remove(part Part, stored object) []Write {
	if stored.GetDeletionTimestamp() != nil {
		return nil
	}
	return []Write{{
		Method:        http.MethodDelete,
		Part:          part,
		Name:          stored.GetName(),
		Preconditions: &metav1.Preconditions{UID: new(stored.GetUID()), ResourceVersion: new(stored.GetResourceVersion())},
		Withdraws:     true,
	}}
}
