package cli

import (
	"context"
	"slices"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/doctor"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector/route"
)

type doctorFlags struct {
	// scope is that of the runs which the install should support.
	scope config.Scope
	// flavor is empty for that of the installed policies.
	flavor                     route.Flavor
	optionsGroup, metricsGroup flagGroup
	push                       pushFlags
	output                     format
	watch, strict              bool
}

type doctorDocument struct {
	Checks []doctor.Check `json:"checks"`
}

func doctorCommand() command {
	d := &doctorFlags{}
	d.optionsGroup = group("Options", d.define)
	d.metricsGroup = d.push.group()
	return command{
		use:     "doctor",
		summary: "Check that repairs happen, and say how to cure what is wrong.",
		examples: `
  ingress-reconciler doctor

  # With the Pushgateway, through kubectl port-forward.
  ingress-reconciler doctor --pushgateway-url http://localhost:9091`,
		groups: []flagGroup{d.optionsGroup, d.metricsGroup},
		run:    d.run,
	}
}

func (d *doctorFlags) define(f *pflag.FlagSet) {
	f.VarP(namespaceList(&d.scope.Namespaces), "namespace", "n",
		"check for runs in this namespace (repeatable; default all that you may read)")
	f.Var(namespaceList(&d.scope.Excluded), "exclude-namespace",
		"what the runs leave out, which is part of their group on the Pushgateway (repeatable)")
	settingFlags(f, &d.scope.Settings)
	flavorFlag(f, &d.flavor, "policies to expect (default those installed)")
	f.BoolVar(&d.watch, "watch", false, "also check this user's permissions for watching")
	f.BoolVar(&d.strict, "strict", false, "exit 3 on a warning")
	outputFlag(f, &d.output)
}

func (d *doctorFlags) run(ctx context.Context, c console, _ []string) error {
	options, err := d.options(ctx, c)
	if err != nil {
		return usageError{err}
	}
	document := doctorDocument{doctor.Examine(ctx, c.restConfig, options)}
	if err := emit(c.out, d.output, document, document.render); err != nil {
		return err
	}
	if document.has(doctor.Failed) {
		return errFailed
	}
	return strictIf(d.strict && document.has(doctor.Warning))
}

// options completes the flags from the install, and from what the user may read.
func (d *doctorFlags) options(ctx context.Context, c console) (doctor.Options, error) {
	namespaces := d.scope.Namespaces
	isConfined := len(namespaces) == 0 && !mayListRoutes(ctx, c, metav1.NamespaceAll)
	isVisitor := isConfined && mayListRoutes(ctx, c, c.contextNamespace())
	if isVisitor {
		namespaces = []string{c.contextNamespace()}
		c.note("You may not list routes in all namespaces, so this checks only " + namespaces[0] + ".")
	}

	runScope := d.scope
	runScope.Namespaces = namespaces
	install := follower{flags: d.optionsGroup, takesNamespaces: true, trustsRoutes: true}
	_, note := install.follow(ctx, c, &runScope.Settings)
	c.noteUsing(note)
	// The user of a namespaced install may have rights only in its namespaces.
	if isConfined {
		namespaces = runScope.Namespaces
	}
	pusher, err := d.pusher(ctx, c, runScope)
	if err != nil {
		return doctor.Options{}, err
	}

	// The checks look at what the install leaves out too, and find the flavour themselves.
	settings := runScope.Settings
	settings.Namespaces = namespaces
	settings.Excluded = nil
	settings.Flavor = d.flavor
	return doctor.Options{
		Settings: settings,
		Named:    d.scope.Namespaces,
		Watch:    d.watch,
		Pusher:   pusher,
		ParseRun: parseRun,
		Visitor:  isVisitor,
	}, nil
}

func mayListRoutes(ctx context.Context, c console, namespace string) bool {
	reader, err := c.installReader()
	return err == nil && reader.MayList(ctx, namespace)
}

// pusher reads the group that the workload pushes to, unless flags name another.
func (d *doctorFlags) pusher(ctx context.Context, c console, scope config.Scope) (*metrics.Pusher, error) {
	push := d.push
	namesGroup := d.metricsGroup.Changed("push-job") || d.metricsGroup.Changed("push-label")
	if push.enabled() && !namesGroup {
		if workload := c.soleWorkload(ctx); workload != nil {
			scope = workload.options.Scope
			push.gateway.Job = workload.push.gateway.Job
			push.gateway.Labels = workload.push.gateway.Labels
		}
	}
	return push.pusher(scope, c.getenv)
}

func parseRun(workload install.Workload) (doctor.Run, error) {
	flags, err := parseWorkload(workload)
	return doctor.Run{
		Scope:  flags.options.Scope,
		DryRun: flags.options.DryRun,
		Watch:  flags.watch.enabled(),
		Pushes: flags.push.enabled(),
		Probes: flags.options.Probe,
	}, err
}

func (d doctorDocument) has(status doctor.Status) bool {
	return slices.ContainsFunc(d.Checks, func(check doctor.Check) bool { return check.Status == status })
}

func (d doctorDocument) render(screen *term.Screen) {
	const statusColumn = 0
	var rows [][]string
	for _, check := range d.Checks {
		rows = append(rows, []string{string(check.Status), check.Name, check.Detail})
		if check.Cure != "" {
			rows = append(rows, []string{"", "", "cure: " + check.Cure})
		}
	}
	screen.Table(rows, statusColumn)
}
