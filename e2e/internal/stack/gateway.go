package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/restmapper"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/selector/route"
)

// InstallGatewayAPI applies the standard CRDs of the module that the binary's
// types come from, once.
func (s *Stack) InstallGatewayAPI(ctx context.Context) error {
	if s.hasGatewayAPI {
		return nil
	}
	source, err := goCommand(ctx, Root(), "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api")
	if err != nil {
		return err
	}
	if err := s.applyFolder(ctx, filepath.Join(source, "config", "crd", "standard")); err != nil {
		return err
	}
	s.hasGatewayAPI = true
	if err := Await(ctx, func(context.Context) error {
		mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(s.Client.Discovery()))
		for _, kind := range route.AllKinds() {
			if _, err := mapper.KindFor(kind.Resource()); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return err
	}
	// Kyverno goes on using the list of kinds that it read first.
	s.Kyverno.Kill()
	return s.Kyverno.Start(ctx)
}

// ServeAlphaVersion turns v1alpha2 of a kind on or off. The standard CRDs have it, but do not serve it.
func (s *Stack) ServeAlphaVersion(ctx context.Context, kind route.Kind, served bool) error {
	definitions := s.Dynamic.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"})
	patch := fmt.Appendf(nil, `[{"op": "test", "path": "/spec/versions/1/name", "value": "v1alpha2"},
		{"op": "replace", "path": "/spec/versions/1/served", "value": %t}]`, served)
	resource := kind.Resource().GroupResource()
	if _, err := definitions.Patch(ctx, resource.String(), types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		_, err := s.Dynamic.Resource(resource.WithVersion("v1alpha2")).List(ctx, metav1.ListOptions{})
		if !served && err == nil {
			return errors.New("the version is still served")
		}
		if !served {
			return nil
		}
		return err
	})
}

// RemoveCRD returns once a kind of route is no longer served.
func (s *Stack) RemoveCRD(ctx context.Context, kind route.Kind) error {
	s.hasGatewayAPI = false
	err := s.Delete(ctx, []byte("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "+kind.Resource().GroupResource().String()+"}}"))
	return errors.Join(err, Await(ctx, func(ctx context.Context) error {
		if _, err := s.Dynamic.Resource(kind.Resource()).List(ctx, metav1.ListOptions{}); !apierrors.IsNotFound(err) {
			return errors.Join(errors.New("the kind is still served"), err)
		}
		return nil
	}))
}

// GatewayRoute is to a Gateway kind what Ingress is to its own.
func GatewayRoute(kind route.Kind, name, matchLabels string) Object {
	route := kind.New()
	text := fmt.Appendf(nil, `{"spec": {"hostnames": ["%s.example.com"], "rules": [{"backendRefs": [{"name": "placeholder", "port": 80}]}]}}`, name)
	if err := json.Unmarshal(text, route); err != nil {
		panic(err)
	}
	route.GetObjectKind().SetGroupVersionKind(kind.Resource().GroupVersion().WithKind(string(kind)))
	route.SetName(name)
	route.SetAnnotations(Ingress(name, matchLabels).Annotations)
	return route
}

// HTTPRoute is GatewayRoute for that kind.
func HTTPRoute(name, matchLabels string) *gatewayv1.HTTPRoute {
	return GatewayRoute(route.HTTPRoute, name, matchLabels).(*gatewayv1.HTTPRoute)
}
