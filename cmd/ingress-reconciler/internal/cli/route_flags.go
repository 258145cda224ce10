package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector"
)

// routeFlags are shared by status, explain, pin, unpin and adopt, which take their scope as kubectl does.
type routeFlags struct {
	scope         config.Scope
	scopeGroup    flagGroup
	allNamespaces bool
	// kind is empty for any that the install covers.
	kind    selector.Kind
	dryRun  config.DryRun
	cluster clusterFlags
	output  format
}

// reach is how many routes a command can cover.
type reach int

const (
	oneRoute reach = iota
	manyRoutes
)

// groups returns a command's own flags, followed by the shared ones.
func (r *routeFlags) groups(covers reach, defineOwn func(*pflag.FlagSet)) []flagGroup {
	r.scopeGroup = group("Scope", func(f *pflag.FlagSet) {
		f.VarP(namespaceList(&r.scope.Namespaces), "namespace", "n", "namespace of the routes (default the context's)")
		if covers == manyRoutes {
			f.BoolVarP(&r.allNamespaces, "all-namespaces", "A", false, "cover every namespace")
			filterFlags(f, &r.scope)
		}
		f.Var(oneOf(&r.kind, selector.AllKinds()...), "kind", "kind of route (default any that the install covers)")
		settingFlags(f, &r.scope.Settings)
	})
	return []flagGroup{group("Options", defineOwn), r.scopeGroup, r.cluster.group()}
}

// open settles the scope from the flags, the operands and the install.
func (r *routeFlags) open(ctx context.Context, c console, operands []string) (*routeFinder, error) {
	named, err := r.parseNames(operands)
	if err != nil {
		return nil, usageError{err}
	}
	scope := r.scope
	scope.Namespaces = sortedSet(r.namespacesFor(named))

	cluster := r.cluster.connector(c.version)
	install := follower{cluster: cluster, flags: r.scopeGroup, trustsRoutes: true}
	installed, note := install.follow(ctx, c, &scope.Settings)
	c.noteUsing(note)
	if r.kind != "" {
		scope.GatewayRoutes = []selector.Kind{r.kind}
	}

	inspector, err := cluster.inspector(scope, r.dryRun)
	if err != nil {
		return nil, err
	}
	return &routeFinder{Inspector: inspector, scope: scope, kind: r.kind, named: named, installed: installed}, nil
}

// namespacesFor returns none for the whole cluster.
func (r *routeFlags) namespacesFor(named []types.NamespacedName) []string {
	switch {
	case len(named) > 0:
		var namespaces []string
		for _, name := range named {
			namespaces = append(namespaces, name.Namespace)
		}
		return namespaces
	case r.allNamespaces:
		return nil
	case len(r.scope.Namespaces) > 0:
		return r.scope.Namespaces
	default:
		return []string{r.cluster.contextNamespace()}
	}
}

// defaultNamespace is that of a route that is given without one.
func (r *routeFlags) defaultNamespace() string {
	if len(r.scope.Namespaces) > 0 {
		return r.scope.Namespaces[0]
	}
	return r.cluster.contextNamespace()
}

func (r *routeFlags) parseNames(operands []string) ([]types.NamespacedName, error) {
	var named []types.NamespacedName
	for _, operand := range operands {
		namespace, name, hasNamespace := strings.Cut(operand, "/")
		if !hasNamespace {
			if r.allNamespaces || len(r.scope.Namespaces) > 1 {
				return nil, fmt.Errorf("%q could be in several namespaces: write NAMESPACE/NAME", operand)
			}
			namespace = r.defaultNamespace()
			name = operand
		}
		if !isDNSLabel(namespace) || !isDNSSubdomain(name) {
			return nil, fmt.Errorf("%q is not NAME or NAMESPACE/NAME", operand)
		}
		named = append(named, types.NamespacedName{Namespace: namespace, Name: name})
	}
	return named, nil
}
