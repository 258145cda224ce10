package stack

import (
	"context"
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// Object is an object of the API.
type Object interface {
	metav1.Object
	runtime.Object
}

// Send makes a GET, a POST or an unconditional PUT of a route, and returns the
// reply and its warnings.
func (s *Stack) Send(ctx context.Context, method string, r Object, dryRun bool) (reply Object, warnings string, err error) {
	return s.SendAs(ctx, "", method, r, dryRun)
}

// SendAs is Send under a field manager, unless that is empty.
func (s *Stack) SendAs(ctx context.Context, manager, method string, r Object, dryRun bool) (reply Object, warnings string, err error) {
	kind := route.Config{}.FromObject(r).Kind
	api, resource := "/apis/"+kind.Resource().GroupVersion().String(), kind.Resource().Resource
	if reply = kind.New(); kind != route.Ingress {
		// A custom resource cannot be replaced without its version.
		if method == http.MethodPut {
			stored, _, err := s.Send(ctx, http.MethodGet, r, false)
			if err != nil {
				return nil, "", err
			}
			r.SetResourceVersion(stored.GetResourceVersion())
		}
	}
	request := s.Client.RESTClient().Verb(method).AbsPath(api).Namespace(r.GetNamespace()).Resource(resource)
	if method != http.MethodPost {
		request.Name(r.GetName())
	}
	if manager != "" {
		request.Param("fieldManager", manager)
	}
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	if method != http.MethodGet {
		body, err := json.Marshal(r)
		if err != nil {
			return nil, "", err
		}
		request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body)
	}
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	for _, warning := range result.Warnings() {
		warnings += warning.Text
	}
	body, _ := result.Raw()
	if err := result.Error(); err != nil {
		return nil, warnings, err
	}
	return reply, warnings, json.Unmarshal(body, reply)
}
