package reconcile_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/conformance"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// apiServer is as much of one as the engine uses, with selector.Admit in the place
// of Kyverno. It is an http.RoundTripper, so tests can run on synctest's clock.
type apiServer struct {
	mutex sync.Mutex
	// policy is nil while no policy is in force.
	policy *selector.Resolver
	// fault may answer a request, with an error, before the server sees it.
	fault func(request) error
	// watchLimit ends each watch early, as a proxy may.
	watchLimit time.Duration
	objects    map[request]kube.Object
	history    []change
	changed    chan struct{}
	requests   []request
}

// request is also the key of an object, with only its last three fields set.
type request struct {
	*http.Request
	verb                      string
	resource, namespace, name string
}

func (r request) String() string {
	return strings.TrimSuffix(fmt.Sprint(r.verb, " ", r.resource, " ", r.namespace, "/", r.name), "/")
}

func (r request) key() request {
	return request{resource: r.resource, namespace: r.namespace, name: r.name}
}

type change struct {
	key    request
	Type   string      `json:"type"`
	Object kube.Object `json:"object"`
}

var kinds = map[string]struct {
	apiVersion, kind string
	new              func() kube.Object
}{
	"services":       {"v1", "Service", func() kube.Object { return &corev1.Service{} }},
	"events":         {"v1", "Event", func() kube.Object { return &corev1.Event{} }},
	"namespaces":     {"v1", "Namespace", func() kube.Object { return &corev1.Namespace{} }},
	"endpointslices": {"discovery.k8s.io/v1", "EndpointSlice", func() kube.Object { return &discoveryv1.EndpointSlice{} }},
	"ingresses":      {"networking.k8s.io/v1", "Ingress", func() kube.Object { return &networkingv1.Ingress{} }},
	"httproutes":     {"gateway.networking.k8s.io/v1", "HTTPRoute", func() kube.Object { return &gatewayv1.HTTPRoute{} }},
}

var apiPath = regexp.MustCompile(`/v1(?:/namespaces/([^/]+))?/([a-z]+)(?:/([^/]+))?$`)

func (s *apiServer) RoundTrip(r *http.Request) (*http.Response, error) {
	parts := apiPath.FindStringSubmatch(r.URL.Path)
	req := request{r, strings.ToLower(r.Method), parts[2], parts[1], parts[3]}
	switch query := r.URL.Query(); {
	case query.Has("watch"):
		req.verb = "watch"
	case req.verb == "get" && req.name == "":
		req.verb = "list"
	case query.Has("dryRun"):
		req.verb = "dry-run"
	}
	s.mutex.Lock()
	s.requests = append(s.requests, req)
	fault := s.fault
	s.mutex.Unlock()

	var body io.Reader
	err := fault(req)
	if err == nil {
		body, err = s.serve(req)
	}
	response := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := failure.Status()
		status.APIVersion, status.Kind = "v1", "Status"
		response.StatusCode, body = int(status.Code), bytes.NewReader(marshal(status))
	} else if err != nil {
		return nil, err
	}
	if response.Body = io.NopCloser(body); req.verb == "watch" && err == nil {
		response.Body = body.(io.ReadCloser)
	}
	return response, nil
}

func marshal[T any](value T) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

func (r request) selects(key request, object kube.Object) bool {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if name, narrowed := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name="); narrowed && name != key.name {
		return false
	}
	return err == nil && key.resource == r.resource && (r.namespace == "" || key.namespace == r.namespace) && selector.Matches(labels.Set(object.GetLabels()))
}

func (s *apiServer) serve(r request) (io.Reader, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch r.verb {
	case "watch":
		reader, writer := io.Pipe()
		go s.watch(r, writer)
		return reader, nil
	case "list":
		var list struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []kube.Object   `json:"items"`
		}
		list.Metadata.ResourceVersion = strconv.Itoa(len(s.history))
		for key, object := range s.objects {
			if r.selects(key, object) {
				list.Items = append(list.Items, object)
			}
		}
		return bytes.NewReader(marshal(list)), nil
	default:
		object, err := s.one(r)
		return bytes.NewReader(marshal(object)), err
	}
}

func (s *apiServer) watch(r request, stream *io.PipeWriter) {
	defer stream.Close()
	seconds, _ := strconv.Atoi(r.URL.Query().Get("timeoutSeconds"))
	s.mutex.Lock()
	timeout := time.After(cmp.Or(s.watchLimit, time.Duration(seconds)*time.Second))
	opened := len(s.history)
	s.mutex.Unlock()
	for next, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion")); ; {
		s.mutex.Lock()
		changes, changed := s.history[next:], s.changed
		s.mutex.Unlock()
		for _, c := range changes {
			if next++; c.Type == "ERROR" {
				fmt.Fprintf(stream, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","message":"injected","code":%s}}`, cmp.Or(c.key.name, "410"))
				return
			} else if c.Type == "SILENCE" && next > opened {
				<-r.Context().Done()
				return
			} else if r.selects(c.key, c.Object) {
				_, _ = stream.Write(marshal(c))
			}
		}
		select {
		case <-changed:
		case <-timeout:
			return
		case <-r.Context().Done():
			return
		}
	}
}

func (s *apiServer) one(r request) (_ kube.Object, err error) {
	resource, stored := schema.GroupResource{Resource: r.resource}, s.objects[r.key()]
	if stored == nil && r.Method != http.MethodPost {
		return nil, apierrors.NewNotFound(resource, r.name)
	} else if r.Method == http.MethodGet {
		return stored, nil
	}
	body, _ := io.ReadAll(r.Body)
	conflict := apierrors.NewConflict(resource, r.name, errors.New("it has changed"))
	switch {
	case r.Method == http.MethodDelete:
		if !bytes.Contains(body, []byte(`"resourceVersion":"`+stored.GetResourceVersion()+`"`)) {
			return nil, conflict
		}
		s.record("DELETED", r.key(), stored)
		return stored, nil
	case r.Header.Get("Content-Type") == string(types.JSONPatchType):
		patch, _ := jsonpatch.DecodePatch(body)
		body, err = patch.Apply(marshal(stored))
	case r.Method == http.MethodPatch:
		body, err = jsonpatch.MergePatch(marshal(stored), body)
	}
	object := kinds[r.resource].new()
	if err := errors.Join(err, json.Unmarshal(body, object)); err != nil {
		return nil, apierrors.NewInvalid(schema.GroupKind{}, r.name, nil)
	}
	object.SetNamespace(r.namespace)
	switch r.name = object.GetName(); {
	case stored == nil && s.objects[r.key()] != nil:
		return nil, apierrors.NewAlreadyExists(resource, r.name)
	case stored != nil && object.GetResourceVersion() != stored.GetResourceVersion():
		return nil, conflict
	}
	if s.policy != nil && stored != nil {
		if admitted := conformance.Admit(*s.policy, object, new(s.policy.FromObject(stored)), s.catalog()); admitted.Refusal != "" {
			return nil, denial(admitted.Refusal)
		}
	}
	if r.verb != "dry-run" {
		s.record("MODIFIED", r.key(), object)
	}
	return object, nil
}

func denial(message string) error {
	return apierrors.NewBadRequest(`admission webhook "example.com" denied the request: ` + message)
}

func (s *apiServer) catalog() selector.Catalog {
	var services []*selector.Service
	var consents []*selector.Consent
	endpoints := map[string][]selector.Endpoints{}
	for object := range maps.Values(s.objects) {
		switch object := object.(type) {
		case *corev1.Service:
			services = append(services, s.policy.FromService(object))
		case *discoveryv1.EndpointSlice:
			endpoints[object.Namespace] = append(endpoints[object.Namespace], selector.FromEndpointSlice(object))
		case *corev1.Namespace:
			consents = append(consents, s.policy.FromNamespace(object))
		}
	}
	catalog := selector.NewCatalog(services, slices.DeleteFunc(consents, func(c *selector.Consent) bool { return c == nil })...)
	for namespace := range catalog {
		catalog.SetEndpoints(namespace, endpoints[namespace])
	}
	return catalog
}

// record stores or deletes an object, which must not be changed afterwards.
func (s *apiServer) record(eventType string, key request, object kube.Object) {
	if eventType == "DELETED" {
		object = object.DeepCopyObject().(kube.Object)
		delete(s.objects, key)
	} else if object != nil {
		object.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(kinds[key.resource].apiVersion, kinds[key.resource].kind))
		if stored := s.objects[key]; stored == nil {
			object.SetUID(types.UID(strconv.Itoa(len(s.history))))
			object.SetCreationTimestamp(metav1.Now())
		} else {
			object.SetUID(stored.GetUID())
			object.SetCreationTimestamp(stored.GetCreationTimestamp())
			if object.SetGeneration(stored.GetGeneration()); conformance.Spec(stored) != conformance.Spec(object) {
				object.SetGeneration(stored.GetGeneration() + 1)
			}
		}
		s.objects[key] = object
	}
	if s.history = append(s.history, change{key, eventType, object}); object != nil {
		object.SetResourceVersion(strconv.Itoa(len(s.history)))
	}
	close(s.changed)
	s.changed = make(chan struct{})
}
