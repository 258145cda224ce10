package bridge

import (
	"encoding/json"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/selector"
)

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
	// Completes is set on the last write to a bridge, and describes the whole change.
	Completes string
	// Slot is set with Completes, if a slot's decision asks for the bridge.
	Slot *selector.Choice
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
		// A patch from an object with no version sets the version, which makes it a precondition.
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
