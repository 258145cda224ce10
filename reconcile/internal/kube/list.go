package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// listTimeout is the API server's own default for a request.
const listTimeout = time.Minute

// ErrNoGatewayAPI is wrapped by the error for a kind of route that the cluster does not have.
var ErrNoGatewayAPI = errors.New("install the Gateway API CRDs of a version that has this kind, " +
	"or leave it out of --gateway-routes and --httproutes")

// NoSuchKind returns the error for a kind of route that the cluster does not serve.
func NoSuchKind(resource Resource) error {
	return fmt.Errorf("the cluster does not serve %s at %s: %w", resource.Name, resource.GroupVersion(), ErrNoGatewayAPI)
}

// Source is a collection of the API, and how to shrink its objects to a T. Only
// one whole object is in memory at a time.
type Source[T comparable] struct {
	Ref      Ref
	Selector string
	// Name narrows the collection to one object, for a user who may list but not get.
	Name string
	// AsCached takes what the API server has in its cache, and saves the wait of up to 100 ms for that to catch up.
	AsCached bool
	New      func() Object
	// Keep returns the zero T for an object that is of no interest.
	Keep func(Object) T
}

// Items holds what was kept of a collection, by namespace and name. A Namespace
// is filed under its own name.
type Items[T comparable] map[string]map[string]T

// Put stores an item, or removes it if it is the zero T. It reports whether that
// changed anything.
func (items Items[T]) Put(namespace, name string, item T) bool {
	var none T
	in := items[namespace]
	switch {
	case in[name] == item:
		return false
	case item == none:
		delete(in, name)
		if len(in) == 0 {
			delete(items, namespace)
		}
	case in == nil:
		items[namespace] = map[string]T{name: item}
	default:
		in[name] = item
	}
	return true
}

func namespaceOf(object Object) string { return cmp.Or(object.GetNamespace(), object.GetName()) }

// List reads the collection as it is now, and returns its resource version too.
// It returns all of it or an error, never a part.
func (s Source[T]) List(ctx context.Context, c *Client) (items Items[T], version string, err error) {
	err = c.Retry(ctx, func() (err error) {
		items = Items[T]{}
		version, err = s.list(ctx, c, items)
		return err
	})
	isGatewayKind := s.Ref.Resource.GroupVersion().Group == gatewayv1.GroupName
	switch {
	case isGatewayKind && apierrors.IsNotFound(err):
		return nil, "", NoSuchKind(s.Ref.Resource)
	case err != nil:
		return nil, "", fmt.Errorf("list %s: %w", s.Ref, err)
	}
	return items, version, nil
}

func (s Source[T]) request(c *Client) *rest.Request {
	request := c.request(http.MethodGet, s.Ref)
	if s.Selector != "" {
		request.Param("labelSelector", s.Selector)
	}
	if s.Name != "" {
		request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", s.Name).String())
	}
	return request
}

// list sets no page size, because the API server walks the whole rest of a list for
// each page. If a proxy sets one, list follows the pages.
func (s Source[T]) list(ctx context.Context, c *Client, items Items[T]) (version string, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.timeout, listTimeout))
	defer cancel()
	keep := func(object Object) { items.Put(namespaceOf(object), object.GetName(), s.Keep(object)) }
	request := s.request(c)
	if s.AsCached {
		request.Param("resourceVersion", "0")
	}
	for {
		body, err := request.Stream(ctx)
		if err != nil {
			return "", err
		}
		page, err := decodeList(body, s.New, keep)
		body.Close()
		switch {
		case err != nil:
			return "", err
		// A reply of another kind, as from a proxy, decodes to an empty list.
		case page.ResourceVersion == "":
			return "", fmt.Errorf("the reply is not a list of %s", s.Ref.Resource.Name)
		case page.Continue == "":
			return page.ResourceVersion, nil
		}
		request = s.request(c).Param("continue", page.Continue)
	}
}

// ListRoutes returns the routes of a kind that the function keeps. The namespace and the label selector may be empty.
func (c *Client) ListRoutes(ctx context.Context, kind route.Kind, namespace, labels string, keep func(Object) bool) (Items[Object], error) {
	source := Source[Object]{Ref: Ref{Resource: ResourceOf(kind), Namespace: namespace}, Selector: labels, New: kind.New}
	source.Keep = func(object Object) Object {
		if keep(object) {
			return object
		}
		return nil
	}
	items, _, err := source.List(ctx, c)
	return items, err
}

// ReadRoute returns the whole of a stored route, or nil if it is gone. It lists it by name, since the Jobs may not get routes.
func (c *Client) ReadRoute(ctx context.Context, r *route.Route) (Object, error) {
	items, _, err := Source[Object]{
		Ref:  Ref{Resource: ResourceOf(r.Kind), Namespace: r.Namespace},
		Name: r.Name,
		New:  r.Kind.New,
		Keep: func(object Object) Object { return object },
	}.List(ctx, c)
	return items[r.Namespace][r.Name], err
}
