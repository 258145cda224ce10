package conformance

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Route is an Ingress in short or, with Rules, a Gateway route.
type Route struct {
	// Set holds the annotations, with keys that leave out "myorg.io/backend-".
	Set map[string]string `json:"set"`
	// Kept holds those that the binary keeps, with keys that leave out "myorg.io/reconcile-". In
	// them, GROUP stands for the hashes of the plain selector and options on port 80,
	// and BORN(NAME) for the creation time of a Service.
	Kept map[string]string `json:"kept,omitempty"`
	// Paths of one host in a row share a rule. Without Paths and Default there
	// is one path with every default.
	Paths   []Path `json:"paths,omitempty"`
	Default *Path  `json:"default,omitempty"`
	Rules   []Rule `json:"rules,omitempty"`
	// Kind is that of a Gateway route. The default is HTTPRoute.
	Kind route.Kind `json:"kind,omitempty"`
	// Generated sets generateName in place of the name.
	Generated bool `json:"generated,omitempty"`
}

// Path defaults to a Prefix path / to port 80 of "placeholder".
type Path struct {
	Host     string `json:"host,omitempty"`
	Path     string `json:"path,omitempty"`
	Type     string `json:"type,omitempty"`
	To       string `json:"to,omitempty"`
	Port     string `json:"port,omitempty"`
	Resource bool   `json:"resource,omitempty"`
	// Bare makes a rule with a host and no paths.
	Bare bool `json:"bare,omitempty"`
}

func (r Route) clone() Route {
	r.Set = maps.Clone(r.Set)
	r.Kept = maps.Clone(r.Kept)
	r.Paths = slices.Clone(r.Paths)
	r.Rules = slices.Clone(r.Rules)
	return r
}

// Object returns one of the case's routes in full.
func (c Case) Object(r Route) stack.Object {
	var object stack.Object = r.ingress(c.RouteName)
	if r.Rules != nil {
		object = c.gatewayRoute(cmp.Or(r.Kind, route.HTTPRoute), r.Rules)
	}
	object.SetNamespace(c.Namespace)
	if r.Generated {
		object.SetName("")
		object.SetGenerateName(c.RouteName)
	}
	for key, text := range r.Set {
		object.GetAnnotations()[stack.Key(key)] = c.Expand(text)
	}
	for key, text := range r.Kept {
		object.GetAnnotations()[route.DefaultPrefix+"/reconcile-"+key] = c.withTimes(strings.ReplaceAll(text, "GROUP", c.group(r)))
	}
	return object
}

// withTimes leaves what names no Service as it is, which damages its line.
func (c Case) withTimes(text string) string {
	for _, service := range c.Services {
		if mark := "BORN(" + service.Name + ")"; strings.Contains(text, mark) {
			text = strings.ReplaceAll(text, mark, c.Service(service).CreationTimestamp.UTC().Format(time.RFC3339))
		}
	}
	return text
}

// group is the documented formula for the start of a line of the state.
func (c Case) group(r Route) string {
	bare := func(key string) string { return strings.Join(strings.Fields(c.Expand(r.Set[key])), "") }
	search := sha256.Sum256([]byte(cmp.Or(bare("namespace"), c.Namespace) + "|" + bare("match-labels")))
	options := sha256.Sum256([]byte("80|" + bare("match-name") + "|" + strings.ToLower(bare("strategy"))))
	return fmt.Sprintf("%x %x", search[:5], options[:3])
}

func (r Route) ingress(name string) *networkingv1.Ingress {
	ingress := stack.Ingress(name, "")
	ingress.Spec.Rules = nil
	if r.Default != nil {
		ingress.Spec.DefaultBackend = ptr.To(r.Default.backend())
	} else if r.Paths == nil {
		r.Paths = []Path{{}}
	}
	for i, path := range r.Paths {
		continuesRule := i > 0 && !r.Paths[i-1].Bare && path.Host == r.Paths[i-1].Host
		if path.Bare || !continuesRule {
			ingress.Spec.Rules = append(ingress.Spec.Rules, networkingv1.IngressRule{Host: path.Host})
		}
		if path.Bare {
			continue
		}
		rule := &ingress.Spec.Rules[len(ingress.Spec.Rules)-1]
		rule.HTTP = cmp.Or(rule.HTTP, &networkingv1.HTTPIngressRuleValue{})
		rule.HTTP.Paths = append(rule.HTTP.Paths, networkingv1.HTTPIngressPath{
			Path:     cmp.Or(path.Path, "/"),
			PathType: ptr.To(networkingv1.PathType(cmp.Or(path.Type, "Prefix"))),
			Backend:  path.backend(),
		})
	}
	return ingress
}

func (p Path) backend() networkingv1.IngressBackend {
	name := cmp.Or(p.To, "placeholder")
	if p.Resource {
		bucket := corev1.TypedLocalObjectReference{APIGroup: ptr.To("example.com"), Kind: "Bucket", Name: name}
		return networkingv1.IngressBackend{Resource: &bucket}
	}
	return networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: name, Port: backendPort(cmp.Or(p.Port, "80"))}}
}
