package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/admit"
	"github.com/myorg/ingress-reconciler/selector/catalog"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Result is what admission did with a request.
type Result struct {
	// Route is the request as it was admitted, or nil if it was refused.
	Route   stack.Object
	Refusal string
	Warning string
	// InvalidKey is the annotation that package selector found at fault.
	InvalidKey string
	// IsStamp is whether the request was one. Its warning, if it draws any, reaches nobody.
	IsStamp bool
}

// Config returns the settings that the case runs with.
func (c Case) Config() route.Config {
	resolver := route.Config{Prefix: route.DefaultPrefix, Bridges: c.Features, Flavor: route.CEL}
	if c.Classic {
		resolver.Flavor = route.Classic
	}
	return resolver
}

// Predict returns what package selector makes of the case.
func (c Case) Predict() Result {
	resolver := c.Config()
	var stored *route.Route
	if c.Stored != nil {
		stored = new(resolver.FromObject(c.Object(*c.Stored)))
		stored.Generation = 1
		if !c.Early {
			stored.Created = math.MaxInt64
		}
	}
	return AdmitAs(c.Writer, resolver, c.Object(c.Request), stored, c.catalog())
}

func (c Case) catalog() catalog.Catalog {
	resolver := c.Config()
	services := make([]*catalog.Service, len(c.Services))
	for i, service := range c.Services {
		services[i] = catalog.FromService(resolver, c.Service(service))
	}
	var consents []*catalog.Consent
	if c.Consent != "" {
		consents = append(consents, catalog.FromNamespace(resolver, c.Namespaces()[1]))
	}
	known := catalog.New(services, consents...)
	endpoints := map[string][]catalog.Endpoints{}
	for _, service := range c.Services {
		for _, slice := range c.Slices(service) {
			endpoints[slice.Namespace] = append(endpoints[slice.Namespace], catalog.FromEndpointSlice(slice))
		}
	}
	for namespace := range known {
		known.SetEndpoints(namespace, endpoints[namespace])
	}
	return known
}

// Admit stands in for the policies. It rewrites the request, unless it refuses it.
func Admit(resolver route.Config, request stack.Object, stored *route.Route, catalog catalog.Catalog) Result {
	return AdmitAs("", resolver, request, stored, catalog)
}

// AdmitAs is Admit for a request with a field manager.
func AdmitAs(writer string, resolver route.Config, request stack.Object, stored *route.Route, catalog catalog.Catalog) Result {
	route := resolver.FromObject(request)
	route.Writer = writer
	admission := admit.Request(&route, stored, catalog)
	result := Result{Refusal: admission.Refusal, Warning: admission.Warning, IsStamp: admission.IsStamp}
	if admission.Refusal != "" {
		if admission.Invalid != nil {
			result.InvalidKey = admission.Invalid.Key
		}
		return result
	}
	for _, d := range admission.Slots {
		if d.Stale() {
			rewrite(request, d.Slot.ID, d.Owned(d.Want), len(d.Want))
		}
	}
	admission.Annotate(request.GetAnnotations())
	// The validating policies see the request as the mutating one has left it. That can
	// change which tenant cluster a selector seems to belong to, if none is recorded.
	if admission.Stale() && !admission.IsStamp {
		mutated := resolver.FromObject(request)
		mutated.Writer = writer
		validated := admit.Request(&mutated, stored, catalog)
		result = Result{Refusal: validated.Refusal, Warning: validated.Warning}
	}
	if result.Refusal == "" {
		result.Route = request
	}
	return result
}

// rewrite makes a slot name the wanted backends. It numbers the slots without the help of
// package selector. A rule ends up with total references: the wanted ones, then its own later ones.
func rewrite(route stack.Object, slot string, want route.Backends, total int) {
	number, _ := strconv.Atoi(slot[strings.Index(slot, "-")+1:])
	switch route := route.(type) {
	default:
		editRules(route, func(rules []gatewayRule) {
			rule := &rules[number]
			template := rule.BackendRefs[0]
			kept := rule.BackendRefs[1 : 1+total-len(want)]
			rule.BackendRefs = nil
			ownNamespace := ""
			if template.Namespace != nil && string(*template.Namespace) == route.GetNamespace() {
				ownNamespace = route.GetNamespace()
			}
			for _, backend := range want {
				template.Name = gatewayv1.ObjectName(backend.Name)
				template.Namespace = optional(gatewayv1.Namespace(cmp.Or(backend.Namespace, ownNamespace)))
				template.Weight = &backend.Weight
				rule.BackendRefs = append(rule.BackendRefs, template)
			}
			rule.BackendRefs = append(rule.BackendRefs, kept...)
		})
	case *networkingv1.Ingress:
		if slot == "default" {
			route.Spec.DefaultBackend.Service.Name = want[0].Name
			return
		}
		for _, backend := range pathBackends(route) {
			isSolver := backend.Service != nil && strings.HasPrefix(backend.Service.Name, "cm-acme-http-solver-")
			if isSolver {
				continue
			}
			if number == 0 {
				backend.Service.Name = want[0].Name
				return
			}
			number--
		}
	}
}

func pathBackends(ingress *networkingv1.Ingress) (backends []networkingv1.IngressBackend) {
	for _, rule := range ingress.Spec.Rules {
		for _, p := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			backends = append(backends, p.Backend)
		}
	}
	return backends
}

// Backends lists every backend of an Ingress, with the default backend last, or
// each rule's references as Rule.To has them. For nil it is nil.
func Backends(route stack.Object) (names []string) {
	switch route := route.(type) {
	case nil:
	default:
		for _, rule := range asGatewayRoute(route).Spec.Rules {
			refs := make([]string, len(rule.BackendRefs))
			for i, ref := range rule.BackendRefs {
				namespace := strings.TrimSuffix(string(ptr.Deref(ref.Namespace, "")), route.GetNamespace())
				refs[i] = strings.TrimSuffix(fmt.Sprint(path.Join(namespace, string(ref.Name)), ":", *ref.Weight), ":1")
			}
			names = append(names, strings.Join(refs, ","))
		}
	case *networkingv1.Ingress:
		backends := pathBackends(route)
		if route.Spec.DefaultBackend != nil {
			backends = append(backends, *route.Spec.DefaultBackend)
		}
		for _, backend := range backends {
			if backend.Resource != nil {
				names = append(names, "resource:"+backend.Resource.Name)
			} else {
				names = append(names, backend.Service.Name)
			}
		}
	}
	return names
}

// Spec returns a route's spec as JSON. For nil it is empty.
func Spec(route stack.Object) string {
	if route == nil {
		return ""
	}
	return string(convert[struct{ Spec json.RawMessage }](route).Spec)
}
