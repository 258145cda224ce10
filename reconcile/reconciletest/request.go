package reconciletest

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Request is one that the server has received.
type Request struct {
	*http.Request
	// Verb is get, list, watch, post, patch, delete or dry-run.
	Verb string
	// Resource is the whole path for a request outside the resource API, such as /version.
	Resource  string
	Namespace string
	Name      string
}

var apiPath = regexp.MustCompile(`/v\d\w*(?:/namespaces/([^/]+))?/([a-z]+)(?:/([^/]+))?$`)

func parseRequest(r *http.Request) Request {
	request := Request{Request: r, Verb: strings.ToLower(r.Method), Resource: r.URL.Path}
	parts := apiPath.FindStringSubmatch(r.URL.Path)
	if parts == nil {
		return request
	}
	request.Namespace = parts[1]
	request.Resource = parts[2]
	request.Name = parts[3]
	query := r.URL.Query()
	switch {
	case query.Has("watch"):
		request.Verb = "watch"
	case request.Verb == "get" && request.Name == "":
		request.Verb = "list"
	case query.Has("dryRun"):
		request.Verb = "dry-run"
	}
	return request
}

// String describes the request, as in "patch ingresses a/web0" or "list services a".
func (r Request) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s %s/%s", r.Verb, r.Resource, r.Namespace, r.Name), "/")
}

func (r Request) key() key {
	return key{resource: r.Resource, namespace: r.Namespace, name: r.Name}
}

// selects reports whether a list or a watch covers an object.
func (r Request) selects(at key, object Object) bool {
	inNamespace := r.Namespace == "" || at.namespace == r.Namespace
	if at.resource != r.Resource || !inNamespace {
		return false
	}
	query := r.URL.Query()
	name, byName := strings.CutPrefix(query.Get("fieldSelector"), "metadata.name=")
	if byName && name != at.name {
		return false
	}
	selector, err := labels.Parse(query.Get("labelSelector"))
	return err == nil && selector.Matches(labels.Set(object.GetLabels()))
}

// Requests describes the requests since the last call whose description starts
// with one of the prefixes. It forgets the others too.
func (s *Server) Requests(prefixes ...string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var found []string
	for _, request := range s.requests {
		description := request.String()
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(description, prefix) }) {
			found = append(found, description)
		}
	}
	s.requests = nil
	return found
}

// Writes is Requests for those that asked to store something. It leaves out the names of Events.
func (s *Server) Writes() []string {
	writes := s.Requests("post", "patch", "delete")
	for i, write := range writes {
		if strings.Contains(write, " events ") {
			writes[i], _, _ = strings.Cut(write, "/")
		}
	}
	return writes
}
