package reconcile

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/myorg/ingress-reconciler/reconcile/internal/bridge"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/selector"
)

// input is a collection that plans depend on. Its one declaration here serves
// the list, the refresh and the watch.
type input struct {
	source kube.Source[object]
	// kind is set for a collection of routes.
	kind selector.Kind
}

// in returns the input's source for a namespace, or for all if that is empty.
func (i *input) in(namespace string) kube.Source[object] {
	source := i.source
	source.Ref.Namespace = namespace
	return source
}

// inputs are those of one Reconciler. One that its options do not call for is nil.
type inputs struct {
	routes                           map[selector.Kind]*input
	services, bridgeSlices, consents *input
	// endpoints is read only once a route asks for readiness.
	endpoints *input
}

// newInputs keeps only whether a Service is ready, unless endpoints are to be
// counted, so that pods which come and go cause no new plan.
func newInputs(o *Options, countEndpoints bool) inputs {
	in := inputs{routes: map[selector.Kind]*input{}}
	for _, kind := range o.kinds() {
		in.routes[kind] = &input{kind: kind, source: kube.Source[object]{
			Ref: kube.Ref{Resource: kube.ResourceOf(kind)}, Selector: o.Labels, New: kind.New,
			Keep: func(stored kube.Object) object { return orNil(o.keepRoute(stored)) },
		}}
	}
	in.services = declare(kube.Services, "", func(s *corev1.Service) object { return service{o.FromService(s)} })
	in.endpoints = declare(kube.EndpointSlices, discoveryv1.LabelServiceName, func(s *discoveryv1.EndpointSlice) object {
		found := selector.FromEndpointSlice(s)
		if !countEndpoints {
			found.Ready = min(found.Ready, 1)
		}
		return endpoints(found)
	})
	if o.Bridges {
		in.bridgeSlices = declare(kube.EndpointSlices, bridge.SliceSelector(o.Resolver), func(s *discoveryv1.EndpointSlice) object {
			return bridgeSlice{bridge.SliceFields(o.Resolver, s)}
		})
	}
	// A run with -n has to work with Roles alone, so it reads consent only on demand.
	if len(o.Namespaces) == 0 && (o.Bridges || len(in.routes) > 1) {
		in.consents = declare(kube.Namespaces, "", func(n *corev1.Namespace) object {
			if given := o.FromNamespace(n); given != nil {
				return consent{given}
			}
			return nil
		})
	}
	return in
}

// declare describes a collection of the API type O.
func declare[O any, P interface {
	*O
	kube.Object
}](resource kube.Resource, labels string, keep func(P) object) *input {
	return &input{source: kube.Source[object]{
		Ref: kube.Ref{Resource: resource}, Selector: labels,
		New: func() kube.Object { return P(new(O)) },
		Keep: func(o kube.Object) object {
			if typed, ok := o.(P); ok {
				return keep(typed)
			}
			return nil
		},
	}}
}

func orNil(r *route) object {
	if r == nil {
		return nil
	}
	return r
}

// required lists the inputs without which no route of a namespace can be planned.
func (in inputs) required() (required []*input) {
	for _, i := range []*input{in.services, in.bridgeSlices, in.consents} {
		if i != nil {
			required = append(required, i)
		}
	}
	return required
}

// optional reports whether a watch is of use without the input.
func (i *input) optional() bool { return i.kind != "" && i.kind != selector.Ingress }
