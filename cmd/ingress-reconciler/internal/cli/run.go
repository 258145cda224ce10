package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// runFlags are the flags of the binary without a subcommand.
type runFlags struct {
	options         reconcile.Options
	scope           flagGroup
	cluster         clusterFlags
	push            pushFlags
	watch           watchFlags
	log             logFlags
	output          format
	strict, version bool
	// missing lists the namespaces of -n that do not exist.
	missing []string
}

func runCommand() command { return new(runFlags).command() }

func (r *runFlags) command() command {
	r.scope = group("Scope", func(f *pflag.FlagSet) { scopeFlags(f, &r.options.Scope) })
	return command{
		usage:   "[flags]",
		summary: "Find the routes whose backend no longer fits their label selector, and have Kyverno repair them.",
		examples: `
  # Repair the whole cluster once.
  ingress-reconciler

  # Show what would change in one namespace.
  ingress-reconciler -n team-a --dry-run

  # Repair, then go on repairing within a second for a minute.
  ingress-reconciler --watch-for 1m

  # Fail a pipeline on anything stale or broken.
  ingress-reconciler --dry-run --strict -o json`,
		groups: []flagGroup{
			r.scope,
			group("Run", r.passFlags),
			r.watch.group(),
			r.cluster.group(),
			r.push.group(),
			group("Output", func(f *pflag.FlagSet) {
				r.output.flag(f)
				r.log.flags(f)
				f.BoolVar(&r.version, "version", false, "print the version")
			}),
		},
		run: r.run,
	}
}

func scopeFlags(f *pflag.FlagSet, options *config.Scope) {
	namespaceFlags(f, &options.Namespaces, &options.Excluded)
	filterFlags(f, options)
	resolverFlags(f, &options.Resolver)
	gatewayFlags(f, &options.GatewayRoutes)
}

func (r *runFlags) passFlags(f *pflag.FlagSet) {
	dryRunFlag(f, &r.options.DryRun, "server|client", "write and push nothing; server asks Kyverno, client does not")
	f.BoolVar(&r.strict, "strict", false, "exit 3 if anything is left stale, deferred, dangling or with a problem")
	f.Var(checked{"int", "", func(text string) (err error) {
		if r.options.Concurrency, err = strconv.Atoi(text); err != nil || r.options.Concurrency < 1 {
			return errors.New("write a number that is at least 1")
		}
		return nil
	}}, "concurrency", "repairs in flight at once, with no pacing (default 5, then 20 at about 50 a second)")
	f.IntVar(&r.options.MaxPatches, "max-patches", 0, "most repairs in a pass, or in a minute of watching (default no limit)")
	f.DurationVar(&r.options.Timeout, "timeout", 5*time.Minute, "bound on a pass; 0 for none")
}

func (r *runFlags) validate() error {
	switch {
	case r.watch.forever && r.watch.duration != 0:
		return errors.New("choose one of --watch and --watch-for")
	case r.options.MaxPatches < 0, r.options.Timeout < 0, r.watch.duration < 0, r.cluster.qps < 0, r.cluster.burst < 0:
		return errors.New("--max-patches, --timeout, --watch-for, --qps and --burst cannot be negative")
	}
	for _, namespace := range r.options.Namespaces {
		if slices.Contains(r.options.Excluded, namespace) {
			return fmt.Errorf("namespace %s is both named and excluded", namespace)
		}
	}
	return nil
}

func (r *runFlags) run(ctx context.Context, c console, _ []string) (int, error) {
	if r.version {
		return printVersion(ctx, c, nil)
	}
	if err := r.validate(); err != nil {
		return exitUsage, err
	}
	if _, err := r.push.pusher(r.options.Scope, c.getenv); err != nil {
		return exitUsage, err
	}
	// Only a run has work to finish. A second signal ends it at once, as the first does any other command.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	var status *statusLine
	stderr := c.err
	if isTerminal(c.err) {
		status = newStatusLine(c.err)
		stderr, r.options.Progress = status, status.progress
	}
	log := r.log.logger(stderr, status != nil, isTerminal(c.out) && r.output == tableFormat && !r.watch.enabled())
	r.options.Log = log
	// Routes show only that a feature is in use, which is too little to start writing bridges or other kinds.
	if _, note := followInstall(ctx, c, &r.cluster, r.scope, &r.options.Settings, follow{namespaces: true, inferred: r.options.DryRun != config.DryRunNone}); note != "" {
		log.Info("Following the install", "flags", note)
	}
	// The scope is part of the group that metrics are pushed to.
	pusher, err := r.push.pusher(r.options.Scope, c.getenv)
	if err != nil {
		return exitUsage, err
	}
	update := func(context.Context, report.Report) error { return nil }
	push := update
	if pusher != nil && r.options.DryRun == config.DryRunNone {
		update, push = pusher.Update, pusher.Push
	}

	results, err := r.reconcile(ctx, c, update)
	if err != nil {
		// Like any other failed run, this one is pushed.
		results = report.Report{Ended: time.Now(), Err: err, Partial: true}
	}
	status.clear()
	errs := []error{results.Err, printReport(c.out, r.output, results), push(context.WithoutCancel(ctx), results)}
	for _, err := range errs {
		if err != nil {
			log.Error("Run failed", "error", err)
		}
	}
	return r.exitCode(results, errors.Join(errs...)), nil
}

type publisher func(context.Context, report.Report) error

// reconcile returns an error if it could not begin.
func (r *runFlags) reconcile(ctx context.Context, c console, publish publisher) (report.Report, error) {
	reconciler, err := r.cluster.reconciler(r.options)
	if err != nil {
		return report.Report{}, err
	}
	// A pod's roles do not let it read namespaces, so there the request would be wasted.
	if !c.inPod() || r.strict {
		r.missing = reconciler.MissingNamespaces(ctx)
	}
	for _, name := range r.missing {
		r.options.Log.Warn("No such namespace", "namespace", name)
	}
	if r.watch.enabled() {
		return r.watch.run(ctx, reconciler, publish, r.options.Log)
	}
	return reconciler.Pass(ctx), nil
}

func (r *runFlags) exitCode(results report.Report, err error) int {
	switch {
	case err != nil || results.Errors() > 0:
		return exitFailed
	case r.strict && (len(r.missing)+len(results.OtherPrefix) > 0 || slices.ContainsFunc(results.Results, report.Result.NeedsAttention)):
		return exitStrict
	default:
		return exitDone
	}
}
