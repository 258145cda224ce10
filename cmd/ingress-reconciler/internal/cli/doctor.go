package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector"
)

type doctorFlags struct {
	// run holds the flags that a run has too, and options the rest.
	run            config.Scope
	options        doctor.Options
	flags, metrics flagGroup
	cluster        clusterFlags
	push           pushFlags
	output         format
	strict         bool
}

func doctorCommand() command {
	d := &doctorFlags{}
	d.flags = group("Options", func(f *pflag.FlagSet) {
		f.VarP(namespaceList(&d.run.Namespaces), "namespace", "n", "check for runs in this namespace (repeatable; default all that you may read)")
		f.Var(namespaceList(&d.run.Excluded), "exclude-namespace", "what the runs leave out, which is part of their group on the Pushgateway (repeatable)")
		resolverFlags(f, &d.run.Resolver)
		gatewayFlags(f, &d.run.GatewayRoutes)
		f.Var(oneOf(&d.options.Flavor, string(selector.CEL), string(selector.Classic)), "flavor", "policies to expect (default those installed)")
		f.BoolVar(&d.options.Watch, "watch", false, "also check this user's permissions for watching")
		f.BoolVar(&d.strict, "strict", false, "exit 3 on a warning")
		d.output.flag(f)
	})
	d.metrics = d.push.group()
	return command{
		name:    "doctor",
		usage:   "[flags]",
		summary: "Check that repairs happen, and say how to cure what is wrong.",
		examples: `
  ingress-reconciler doctor

  # With the Pushgateway, through kubectl port-forward.
  ingress-reconciler doctor --pushgateway-url http://localhost:9091`,
		groups: []flagGroup{d.flags, d.cluster.group(), d.metrics},
		run:    d.examine,
	}
}

func (d *doctorFlags) examine(ctx context.Context, c console, _ []string) (code int, err error) {
	o, run := &d.options, d.run
	o.Namespaces, o.ParseRun, o.Program, o.Kubeconfig, o.Context = run.Namespaces, parseRun, program(), d.cluster.kubeconfig, d.cluster.context
	if len(o.Namespaces) == 0 && !c.inPod() && d.confinedToContext(ctx) {
		o.Namespaces, o.Visitor = []string{d.cluster.namespace()}, true
		c.note("You may not list routes in all namespaces, so this checks only " + o.Namespaces[0] + ".")
	}
	run.Namespaces = o.Namespaces
	_, note := followInstall(ctx, c, &d.cluster, d.flags, &run.Settings, follow{namespaces: true, inferred: true})
	c.noteInstall(note)
	o.Prefix = run.Prefix
	o.Bridges = run.Bridges
	o.GatewayRoutes = run.GatewayRoutes
	// The user of a namespaced install may have rights only in its namespaces.
	if len(o.Namespaces) == 0 && !d.mayList(ctx, "") {
		o.Namespaces = run.Namespaces
	}
	if o.Pusher, err = d.pusher(ctx, c, run); err != nil {
		return exitUsage, err
	}
	checks := doctor.Examine(ctx, d.cluster.config, *o)
	if inspector, err := d.cluster.inspector(d.run, config.DryRunNone); err == nil && checks[0].Status == doctor.OK {
		for _, name := range inspector.MissingNamespaces(ctx) {
			checks = append(checks, doctor.Check{Name: "namespace", Status: doctor.Warning, Detail: name + " does not exist", Cure: "correct -n"})
		}
	}
	has := func(status doctor.Status) bool {
		return slices.ContainsFunc(checks, func(check doctor.Check) bool { return check.Status == status })
	}
	if code = strictIf(d.strict && has(doctor.Warning)); has(doctor.Failed) {
		code = exitFailed
	}
	return emit(c.out, d.output, code, map[string][]doctor.Check{"checks": checks}, func(s *screen) { renderChecks(s, checks) })
}

func (d *doctorFlags) mayList(ctx context.Context, namespace string) bool {
	reader, err := d.cluster.installReader()
	return err == nil && reader.MayList(ctx, namespace)
}

func (d *doctorFlags) confinedToContext(ctx context.Context) bool {
	return !d.mayList(ctx, "") && d.mayList(ctx, d.cluster.namespace())
}

// pusher reads the group that the workload pushes to, unless flags name another.
func (d *doctorFlags) pusher(ctx context.Context, c console, run config.Scope) (*metrics.Pusher, error) {
	if d.push.gateway.URL != "" && !d.metrics.Changed("push-job") && !d.metrics.Changed("push-label") {
		if workload := d.cluster.workloadFlags(ctx); workload != nil {
			run, d.push.gateway.Job, d.push.gateway.Labels = workload.options.Scope, workload.push.gateway.Job, workload.push.gateway.Labels
		}
	}
	return d.push.pusher(run, c.getenv)
}

func parseRun(w install.Workload) (doctor.Run, error) {
	r, err := parseWorkload(w)
	return doctor.Run{Scope: r.options.Scope, DryRun: r.options.DryRun, Watch: r.watch.enabled(), Pushes: r.push.gateway.URL != ""}, err
}

// renderChecks gives a terminal the commands after the table, where they can be copied.
func renderChecks(s *screen, checks []doctor.Check) {
	var rows [][]string
	var commands []doctor.Check
	for _, check := range checks {
		rows = append(rows, []string{string(check.Status), check.Name, check.Detail})
		if s.terminal() && check.Command != "" {
			check.Cure, commands = strings.TrimSuffix(check.Cure, ": "+check.Command)+" (see below)", append(commands, check)
		}
		if check.Cure != "" {
			rows = append(rows, []string{"", "", "cure: " + check.Cure})
		}
	}
	s.table(rows, 0)
	for _, check := range commands {
		fmt.Fprintf(s, "\n# %s\n", check.Name)
		s.command(check.Command)
	}
}
