package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/selector"
)

// inspectFlags are the flags of the commands that look at one route.
type inspectFlags struct {
	resolver selector.Resolver
	kind     selector.Kind
	cluster  clusterFlags
	output   format
}

// complete gives a command its operand, its common flags, and a run that reads
// the route before it calls show.
func (i *inspectFlags) complete(cmd command, flags func(*pflag.FlagSet), show func(console, reconcile.Inspection) (int, error)) command {
	cmd.usage, cmd.operands = "NAMESPACE/NAME [flags]", 1
	cmd.groups = []flagGroup{group("Options", func(f *pflag.FlagSet) {
		i.kind = selector.Ingress
		f.Var(oneOf(&i.kind, kindWords(selector.AllKinds())...), "kind", "kind of the route")
		resolverFlags(f, &i.resolver)
		i.output.flag(f)
		flags(f)
	}), i.cluster.group()}
	cmd.run = func(ctx context.Context, c console, operands []string) (int, error) {
		namespace, name, _ := strings.Cut(operands[0], "/")
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
			return exitUsage, fmt.Errorf("%q is not NAMESPACE/NAME", operands[0])
		}
		reconciler, err := i.cluster.reconciler(reconcile.Options{Resolver: i.resolver})
		if err != nil {
			return exitFailed, err
		}
		inspection, err := reconciler.Inspect(ctx, i.kind, namespace, name)
		if err != nil {
			return exitFailed, err
		}
		return show(c, inspection)
	}
	return cmd
}
