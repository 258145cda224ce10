package reconciletest

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
)

// Object is an object of the API.
type Object = interface {
	metav1.Object
	runtime.Object
}

type key struct {
	resource, namespace, name string
}

func keyOf(resource, id string) key {
	namespace, name, namespaced := strings.Cut(id, "/")
	if !namespaced {
		return key{resource: resource, name: id}
	}
	return key{resource: resource, namespace: namespace, name: name}
}

// kinds holds the resources that clients can write. A test can Put any other, for clients to read.
var kinds = map[string]struct {
	apiVersion, kind string
	empty            Object
}{
	"services":       {"v1", "Service", &corev1.Service{}},
	"events":         {"v1", "Event", &corev1.Event{}},
	"namespaces":     {"v1", "Namespace", &corev1.Namespace{}},
	"endpointslices": {"discovery.k8s.io/v1", "EndpointSlice", &discoveryv1.EndpointSlice{}},
	"ingresses":      {"networking.k8s.io/v1", "Ingress", &networkingv1.Ingress{}},
	"httproutes":     {"gateway.networking.k8s.io/v1", "HTTPRoute", &gatewayv1.HTTPRoute{}},
	"grpcroutes":     {"gateway.networking.k8s.io/v1", "GRPCRoute", &gatewayv1.GRPCRoute{}},
}

func clone(object Object) Object { return object.DeepCopyObject().(Object) }

// Put stores an object without admission. The caller must not change it afterwards.
func (s *Server) Put(resource, id string, object Object) {
	at := keyOf(resource, id)
	object.SetNamespace(at.namespace)
	object.SetName(at.name)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.store(at, object)
}

// Get returns a copy of an object, or nil.
func (s *Server) Get(resource, id string) Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	stored := s.objects[keyOf(resource, id)]
	if stored == nil {
		return nil
	}
	return clone(stored)
}

// Delete removes an object, which must exist.
func (s *Server) Delete(resource, id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.remove(keyOf(resource, id))
}

// Tamper changes a stored object with no new version and no word to any watch.
func (s *Server) Tamper(resource, id string, edit func(Object)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edit(s.objects[keyOf(resource, id)])
}

// History returns a copy of every version of every object of a resource, oldest first.
func (s *Server) History(resource string) []Object {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var versions []Object
	for _, c := range s.history {
		if c.key.resource == resource {
			versions = append(versions, clone(c.object))
		}
	}
	return versions
}

// Events counts the stored Events by reason.
func (s *Server) Events() map[string]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts := map[string]int{}
	for _, object := range s.objects {
		if event, ok := object.(*corev1.Event); ok {
			counts[event.Reason]++
		}
	}
	return counts
}

type list struct {
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []Object        `json:"items"`
}

func (s *Server) list(r Request) list {
	found := list{Metadata: metav1.ListMeta{ResourceVersion: strconv.Itoa(len(s.history))}}
	for at, object := range s.objects {
		if r.selects(at, object) {
			found.Items = append(found.Items, object)
		}
	}
	return found
}

// store sets the fields that an API server owns.
func (s *Server) store(at key, object Object) {
	if kind, known := kinds[at.resource]; known {
		object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(kind.apiVersion, kind.kind))
	}
	if stored := s.objects[at]; stored == nil {
		object.SetUID(types.UID(strconv.Itoa(len(s.history))))
		object.SetCreationTimestamp(metav1.Now())
	} else {
		object.SetUID(stored.GetUID())
		object.SetCreationTimestamp(stored.GetCreationTimestamp())
		object.SetGeneration(nextGeneration(stored, object))
	}
	s.objects[at] = object
	s.record(change{event: watch.Modified, key: at, object: object})
}

func nextGeneration(stored, object Object) int64 {
	if conformance.Spec(stored) == conformance.Spec(object) {
		return stored.GetGeneration()
	}
	return stored.GetGeneration() + 1
}

func (s *Server) remove(at key) {
	last := clone(s.objects[at])
	delete(s.objects, at)
	s.record(change{event: watch.Deleted, key: at, object: last})
}
