package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
)

type policyFlags struct {
	options policy.Options
}

func policyCommand() command {
	p := &policyFlags{options: policy.Options{Settings: config.Default()}}
	return command{
		use:     "policy",
		summary: "Print the Kyverno policies and the RBAC that they need.",
		examples: `
  # Install them.
  ingress-reconciler policy | kubectl apply -f -

  # For Kyverno before 1.18, with your own prefix.
  ingress-reconciler policy --flavor classic --annotation-prefix example.com

  # With round-robin, other namespaces and Gateway routes. Give runs the same flags.
  ingress-reconciler policy --bridges --gateway-routes=httproute,tlsroute`,
		groups:  []flagGroup{group("Policy", p.define)},
		offline: true,
		run:     p.run,
	}
}

func (p *policyFlags) define(f *pflag.FlagSet) {
	flavorFlag(f, &p.options.Flavor, "cel needs Kyverno 1.18, classic 1.13")
	namespaceFlags(f, &p.options.Settings)
	settingFlags(f, &p.options.Settings)
	f.BoolVar(&p.options.PlaceholderGuard, "placeholder-guard", true,
		"keep resolved names while Kyverno restarts or is gone; =false leaves that policy out")
	f.BoolVar(&p.options.GeneratedRoutes, "generated-routes", false, "resolve the routes of Kyverno's generate rules too; needs Kyverno 1.19")
}

func (p *policyFlags) run(_ context.Context, c console, _ []string) error {
	documents, err := policy.Render(p.options)
	if err != nil {
		return usageError{err}
	}
	_, err = c.out.Write(documents)
	return err
}
