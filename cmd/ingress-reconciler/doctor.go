package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
)

type doctorFlags struct {
	options doctor.Options
	cluster clusterFlags
	push    pushFlags
	output  format
	strict  bool
}

func doctorCommand() command {
	d := &doctorFlags{}
	return command{
		name:    "doctor",
		usage:   "[flags]",
		summary: "Check the installation, and say how to cure what is wrong.",
		examples: `
  ingress-reconciler doctor

  # With the CronJob's own permissions.
  ingress-reconciler doctor --as system:serviceaccount:ingress-reconciler:ingress-reconciler`,
		groups: []flagGroup{group("Options", func(f *pflag.FlagSet) {
			f.VarP(namespaceList(&d.options.Namespaces), "namespace", "n", "check for runs in this namespace (repeatable; default all)")
			resolverFlags(f, &d.options.Resolver)
			gatewayFlags(f, &d.options.GatewayRoutes)
			f.Var(oneOf(&d.options.Flavor, string(policy.CEL), string(policy.Classic)), "flavor", "policies to expect (default those installed)")
			f.BoolVar(&d.options.Watch, "watch", false, "also check the permissions for watching")
			f.BoolVar(&d.strict, "strict", false, "exit 3 on a warning")
			d.output.flag(f)
		}), d.cluster.group(), d.push.group()},
		run: d.run,
	}
}

func (d *doctorFlags) run(ctx context.Context, c console, _ []string) (code int, err error) {
	if d.options.Pusher, err = d.push.pusher(reconcile.Options{Resolver: d.options.Resolver}, c.getenv); err != nil {
		return exitUsage, err
	}
	checks := doctor.Examine(ctx, d.cluster.config, d.options)
	has := func(status doctor.Status) bool {
		return slices.ContainsFunc(checks, func(check doctor.Check) bool { return check.Status == status })
	}
	if code = strictIf(d.strict && has(doctor.Warning)); has(doctor.Failed) {
		code = exitFailed
	}
	return emit(c.out, d.output, code, map[string][]doctor.Check{"checks": checks}, func(w io.Writer) {
		rows := newTable(w)
		for _, check := range checks {
			if rows.row(string(check.Status), check.Name, check.Detail); check.Cure != "" {
				rows.row("", "", "cure: "+check.Cure)
			}
		}
		_ = rows.Flush() // emit's writer keeps the error.
	})
}
