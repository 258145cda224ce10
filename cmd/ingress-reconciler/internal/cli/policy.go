package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector"
)

func policyCommand() command {
	options := &policy.Options{Settings: config.Default()}
	return command{
		name:    "policy",
		usage:   "[flags]",
		summary: "Print the Kyverno policies and the RBAC that they need.",
		examples: `
  # Install them.
  ingress-reconciler policy | kubectl apply -f -

  # For Kyverno before 1.18, with your own prefix.
  ingress-reconciler policy --flavor classic --annotation-prefix example.com

  # With round-robin, other namespaces and Gateway routes. Give runs the same flags.
  ingress-reconciler policy --bridges --gateway-routes=httproute,tlsroute`,
		groups: []flagGroup{group("Policy", func(f *pflag.FlagSet) {
			f.Var(oneOf(&options.Flavor, string(selector.CEL), string(selector.Classic)), "flavor", "cel needs Kyverno 1.18, classic 1.13")
			namespaceFlags(f, &options.Namespaces, &options.Excluded)
			resolverFlags(f, &options.Resolver)
			gatewayFlags(f, &options.GatewayRoutes)
			f.Var(namespaceList(&options.Cached), "cache-namespace", "have Kyverno keep this namespace's Services in memory, for stamps (repeatable)")
			f.BoolVar(&options.PlaceholderGuard, "placeholder-guard", true, "keep resolved names while Kyverno restarts or is gone; =false leaves that policy out")
		})},
		run: func(_ context.Context, c console, _ []string) (int, error) {
			documents, err := policy.Render(*options)
			if err != nil {
				return exitUsage, err
			}
			if _, err := c.out.Write(documents); err != nil {
				return exitFailed, err
			}
			return exitDone, nil
		},
	}
}
