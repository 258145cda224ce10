// Package source reads the cluster, and makes snapshots of it. Feeds fill a Cache
// from lists and watches. A Refresher reads one namespace past that cache.
package source

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Input is a collection that plans depend on. Its one declaration here serves
// the list, the refresh and the watch.
type Input struct {
	source kube.Source[item]
	// kind is set for a collection of routes.
	kind route.Kind
}

// in returns the input's source for a namespace, or for all if that is empty.
func (i *Input) in(namespace string) kube.Source[item] {
	source := i.source
	source.Ref.Namespace = namespace
	return source
}

// optional reports whether a watch is of use without the input.
func (i *Input) optional() bool { return i.kind != "" && i.kind != route.Ingress }

// Inputs are the collections of one scope. One that the scope does not call for is nil.
type Inputs struct {
	Routes       map[route.Kind]*Input
	Services     *Input
	BridgeSlices *Input
	Consents     *Input
	Endpoints    *Input
}

// NewInputs declares what a scope's routes depend on.
func NewInputs(scope *config.Scope) Inputs {
	inputs := Inputs{
		Routes: map[route.Kind]*Input{},
		Services: declare(kube.Services, "", func(s *corev1.Service) item {
			return serviceItem{catalog.FromService(scope.Config, s)}
		}),
		Endpoints: declare(kube.EndpointSlices, discoveryv1.LabelServiceName, func(s *discoveryv1.EndpointSlice) item {
			return endpointsItem(catalog.FromEndpointSlice(s))
		}),
	}
	for _, kind := range scope.Kinds() {
		inputs.Routes[kind] = declareRoutes(scope, kind)
	}
	if scope.Bridges {
		inputs.BridgeSlices = declare(kube.EndpointSlices, bridge.SliceSelector(scope.Config), func(s *discoveryv1.EndpointSlice) item {
			return bridgeSliceItem{bridge.SliceFields(scope.Config, s)}
		})
	}
	// A run with -n has to work with Roles alone, so it reads consent only on demand.
	crossesNamespaces := scope.Bridges || len(scope.GatewayKinds()) > 0
	if crossesNamespaces && len(scope.Namespaces) == 0 {
		inputs.Consents = declare(kube.Namespaces, "", func(n *corev1.Namespace) item {
			consent := catalog.FromNamespace(scope.Config, n)
			if consent == nil {
				return nil
			}
			return consentItem{consent}
		})
	}
	return inputs
}

// required lists the inputs without which no route of a namespace can be planned.
func (in Inputs) required() []*Input {
	var required []*Input
	for _, input := range []*Input{in.Services, in.Endpoints, in.BridgeSlices, in.Consents} {
		if input != nil {
			required = append(required, input)
		}
	}
	return required
}

func declareRoutes(scope *config.Scope, kind route.Kind) *Input {
	return &Input{kind: kind, source: kube.Source[item]{
		Ref:      kube.Ref{Resource: kube.ResourceOf(kind)},
		Selector: scope.Labels,
		New:      kind.New,
		Keep: func(object kube.Object) item {
			route := snapshot.KeepRoute(scope, object)
			if route == nil {
				return nil
			}
			return routeItem{route}
		},
	}}
}

// declare describes a collection of the API type O.
func declare[O any, P interface {
	*O
	kube.Object
}](resource kube.Resource, labels string, keep func(P) item) *Input {
	return &Input{source: kube.Source[item]{
		Ref:      kube.Ref{Resource: resource},
		Selector: labels,
		New:      func() kube.Object { return P(new(O)) },
		Keep: func(object kube.Object) item {
			typed, ok := object.(P)
			if !ok {
				return nil
			}
			return keep(typed)
		},
	}}
}
