package cli

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// routeFlags are shared by the commands that look at stored routes. They take their scope as kubectl does.
type routeFlags struct {
	scope         config.Scope
	scopeGroup    flagGroup
	allNamespaces bool
	// kind is empty for any that the install covers.
	kind   route.Kind
	dryRun config.DryRun
	output format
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
		f.Var(oneOf(&r.kind, route.AllKinds()...), "kind", "kind of route (default any that the install covers)")
		settingFlags(f, &r.scope.Settings)
	})
	return []flagGroup{group("Options", defineOwn), r.scopeGroup}
}

// dryRunSuffix ends each line that reports a write.
func (r *routeFlags) dryRunSuffix() string {
	if r.dryRun == config.DryRunNone {
		return ""
	}
	return " (dry run)"
}

// open settles the scope from the flags, the operands and the install.
func (r *routeFlags) open(ctx context.Context, c console, operands []string) (*routeFinder, error) {
	named, err := r.parseNames(ctx, c, operands)
	if err != nil {
		return nil, err
	}
	scope := r.scope
	scope.Namespaces = sortedSet(r.namespacesFor(c, named))

	install := follower{flags: r.scopeGroup, trustsRoutes: true}
	installed, note := install.follow(ctx, c, &scope.Settings)
	c.noteUsing(note)
	// No policy answers in a namespace that the install leaves out, and that does not mean that Kyverno is down.
	if slices.ContainsFunc(scope.Namespaces, installed.LeavesOut) {
		scope.DirectWrites = false
	}
	if r.kind != "" {
		scope.GatewayRoutes = []route.Kind{r.kind}
	}
	for _, name := range named {
		if name.kind != "" {
			scope.GatewayRoutes = append(scope.GatewayRoutes, name.kind)
		}
	}

	inspector, err := c.inspector(scope, r.dryRun)
	if err != nil {
		return nil, err
	}
	return &routeFinder{Inspector: inspector, scope: scope, kind: r.kind, named: named, installed: installed}, nil
}

// namespacesFor returns none for the whole cluster.
func (r *routeFlags) namespacesFor(c console, named []routeName) []string {
	switch {
	case len(named) > 0:
		var namespaces []string
		for _, name := range named {
			namespaces = append(namespaces, name.namespace)
		}
		return namespaces
	case r.allNamespaces:
		return nil
	case len(r.scope.Namespaces) > 0:
		return r.scope.Namespaces
	default:
		return []string{c.contextNamespace()}
	}
}

// defaultNamespace is that of a route that is given without one. It is empty if the flags allow several.
func (r *routeFlags) defaultNamespace(c console) string {
	if namespaces := r.namespacesFor(c, nil); len(namespaces) == 1 {
		return namespaces[0]
	}
	return ""
}

func (r *routeFlags) parseNames(ctx context.Context, c console, operands []string) ([]routeName, error) {
	var named []routeName
	for _, operand := range operands {
		readings, err := r.readings(operand, r.defaultNamespace(c))
		if err != nil {
			return nil, usageError{err}
		}
		name := readings[0]
		if len(readings) > 1 {
			inspector, err := c.inspector(r.scope, config.DryRunNone)
			if err != nil {
				return nil, err
			}
			name, err = r.settle(ctx, inspector, readings[0], readings[1])
			if err != nil {
				return nil, err
			}
		}
		named = append(named, name)
	}
	return named, nil
}
