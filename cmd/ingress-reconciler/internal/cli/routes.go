package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/inspect"
	"github.com/myorg/ingress-reconciler/selector"
)

// routeFlags are the flags of the commands about routes, which take their scope as kubectl does.
type routeFlags struct {
	options       config.Scope
	dryRun        config.DryRun
	allNamespaces bool
	// kind is empty for any that the install covers.
	kind    selector.Kind
	scope   flagGroup
	cluster clusterFlags
	output  format
}

// groups adds a command's own flags. With several, it can cover more than one route.
func (r *routeFlags) groups(several bool, own func(*pflag.FlagSet)) []flagGroup {
	r.scope = group("Scope", func(f *pflag.FlagSet) {
		f.VarP(namespaceList(&r.options.Namespaces), "namespace", "n", "namespace of the routes (default the context's)")
		if several {
			f.BoolVarP(&r.allNamespaces, "all-namespaces", "A", false, "cover every namespace")
			filterFlags(f, &r.options)
		}
		f.Var(oneOf(&r.kind, kindWords(selector.AllKinds())...), "kind", "kind of route (default any that the install covers)")
		resolverFlags(f, &r.options.Resolver)
		gatewayFlags(f, &r.options.GatewayRoutes)
	})
	return []flagGroup{group("Options", own), r.scope, r.cluster.group()}
}

// routes is the part of a cluster that the user has asked about.
type routes struct {
	*inspect.Inspector
	flags     *routeFlags
	named     []types.NamespacedName
	installed config.Settings
}

// leftOutReason is why nothing repairs the routes of a namespace that leavesOut.
const leftOutReason = "the install leaves this namespace out"

func (r routes) leavesOut(namespace string) bool {
	return r.installed.LeavesOut(namespace)
}

// open returns an exit code with its error.
func (r *routeFlags) open(ctx context.Context, c console, operands []string) (routes, int, error) {
	named, err := r.parseNames(operands)
	if err != nil {
		return routes{}, exitUsage, err
	}
	switch o := &r.options; {
	case len(named) > 0:
		o.Namespaces = nil
		for _, name := range named {
			o.Namespaces = append(o.Namespaces, name.Namespace)
		}
	case r.allNamespaces:
		o.Namespaces = nil
	case len(o.Namespaces) == 0:
		o.Namespaces = []string{r.cluster.namespace()}
	}
	r.options.Namespaces = slices.Compact(slices.Sorted(slices.Values(r.options.Namespaces)))
	installed, note := followInstall(ctx, c, &r.cluster, r.scope, &r.options.Settings, follow{inferred: true})
	c.noteInstall(note)
	if r.kind != "" {
		r.options.GatewayRoutes = []selector.Kind{r.kind}
	}
	inspector, err := r.cluster.inspector(r.options, r.dryRun)
	if err != nil {
		return routes{}, exitFailed, err
	}
	return routes{inspector, r, named, installed}, exitDone, nil
}

func (r *routeFlags) parseNames(operands []string) (named []types.NamespacedName, err error) {
	for _, operand := range operands {
		namespace, name, qualified := strings.Cut(operand, "/")
		if !qualified {
			if r.allNamespaces || len(r.options.Namespaces) > 1 {
				return nil, fmt.Errorf("%q could be in several namespaces: write NAMESPACE/NAME", operand)
			}
			namespace, name = append(r.options.Namespaces, r.cluster.namespace())[0], operand
		}
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%q is not NAME or NAMESPACE/NAME", operand)
		}
		named = append(named, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return named, nil
}

// get returns the route of that name: an Ingress before the Gateway kinds, unless --kind says.
func (r routes) get(ctx context.Context, name types.NamespacedName) (inspect.Inspection, error) {
	kinds := selector.KindsWith(r.flags.options.GatewayRoutes)
	if r.flags.kind != "" {
		kinds = []selector.Kind{r.flags.kind}
	}
	var first error
	for _, kind := range kinds {
		found, err := r.Inspect(ctx, kind, name.Namespace, name.Name)
		if first = cmp.Or(first, err); err == nil {
			return found, nil
		}
	}
	return inspect.Inspection{}, first
}

// selection is the routes that a command covers.
type selection struct {
	routes []inspect.Inspection
	// unknown says what the user may not list, and missing names the namespaces that do not exist.
	unknown, missing []string
}

// list returns the named routes, or else those in scope that the filter keeps. It
// fails if it could list nothing, since an empty list reads as a healthy one.
func (r routes) list(ctx context.Context, c console, keep func(*selector.Route, metav1.Object) bool) (selection, error) {
	s := selection{unknown: []string{}}
	for _, name := range r.named {
		found, err := r.get(ctx, name)
		if err != nil {
			return s, err
		}
		s.routes = append(s.routes, found)
	}
	if len(r.named) > 0 {
		return s, nil
	}
	var errs []error
	s.routes, errs = r.InspectAll(ctx, func(route *selector.Route, object metav1.Object) bool {
		return route.Kind == cmp.Or(r.flags.kind, route.Kind) && keep(route, object)
	})
	for _, err := range errs {
		s.unknown = append(s.unknown, err.Error())
	}
	lists := max(1, len(r.flags.options.Namespaces))
	if r.flags.kind == "" {
		lists *= len(selector.KindsWith(r.flags.options.GatewayRoutes))
	}
	if len(s.routes) == 0 && len(errs) >= lists || slices.ContainsFunc(errs, func(err error) bool { return !apierrors.IsForbidden(err) && !inspect.MissingKind(err) }) {
		return s, errors.Join(errs...)
	}
	for _, text := range s.unknown {
		c.note("unknown: " + text)
	}
	s.missing = r.MissingNamespaces(ctx)
	for _, name := range s.missing {
		c.note("warning: namespace " + name + " does not exist")
	}
	return s, nil
}

// routeName is how a row or a comment names a route.
func routeName(kind selector.Kind, name string) string {
	return strings.TrimPrefix(strings.ToLower(string(kind))+"/"+name, "ingress/")
}
