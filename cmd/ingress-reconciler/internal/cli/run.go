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

	"github.com/myorg/ingress-reconciler/cmd/ingress-reconciler/internal/term"
	"github.com/myorg/ingress-reconciler/reconcile"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// runFlags are the flags of the binary without a subcommand.
type runFlags struct {
	options         reconcile.Options
	scopeGroup      flagGroup
	cluster         clusterFlags
	push            pushFlags
	watch           watchFlags
	log             logFlags
	output          format
	strict, version bool
}

func (r *runFlags) command() command {
	r.scopeGroup = group("Scope", r.defineScope)
	return command{
		use:     binaryName,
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
			r.scopeGroup,
			group("Run", r.defineRun),
			r.watch.group(),
			r.push.group(),
			group("Output", r.defineOutput),
		},
		run: r.run,
	}
}

func (r *runFlags) defineScope(f *pflag.FlagSet) {
	namespaceFlags(f, &r.options.Settings)
	filterFlags(f, &r.options.Scope)
	settingFlags(f, &r.options.Settings)
}

func (r *runFlags) defineRun(f *pflag.FlagSet) {
	dryRunFlag(f, &r.options.DryRun, "server|client", "write and push nothing; server asks Kyverno, client does not")
	f.BoolVar(&r.strict, "strict", false, "exit 3 if anything is left stale, deferred, dangling or with a problem")
	f.Var(positiveInt(&r.options.Concurrency), "concurrency", "repairs in flight at once (default 5, then 20)")
	f.BoolVar(&r.options.Probe, "probe", false,
		"connect to the cluster IPs of competing Services, and move only to one that accepts; for runs in the cluster")
	directWritesFlag(f, &r.options.Scope)
	f.IntVar(&r.options.MaxPatches, "max-patches", 0, "most repairs in a pass, or in a minute of watching (default no limit)")
	f.DurationVar(&r.options.Timeout, "timeout", 5*time.Minute, "bound on a pass; 0 for none")
}

func (r *runFlags) defineOutput(f *pflag.FlagSet) {
	outputFlag(f, &r.output)
	r.log.define(f)
	f.BoolVar(&r.version, "version", false, "print the version")
}

func positiveInt(target *int) pflag.Value {
	return checked{typeName: "int", set: func(text string) error {
		number, err := strconv.Atoi(text)
		if err != nil || number < 1 {
			return errors.New("write a number that is at least 1")
		}
		*target = number
		return nil
	}}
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

func (r *runFlags) run(ctx context.Context, c console, _ []string) error {
	if r.version {
		return printVersion(ctx, c, nil)
	}
	if err := r.validate(); err != nil {
		return usageError{err}
	}
	// This only checks the flags, before any request. The install may still change the scope.
	if _, err := r.push.pusher(r.options.Scope, c.getenv); err != nil {
		return usageError{err}
	}
	ctx, stop := untilFirstSignal(ctx)
	defer stop()

	progress := r.startLogging(c)
	r.followInstall(ctx, c)
	pusher, err := r.push.pusher(r.options.Scope, c.getenv)
	if err != nil {
		return usageError{err}
	}
	if r.options.DryRun != config.DryRunNone {
		pusher = nil
	}

	final, missingNamespaces := r.reconcile(ctx, c, pusher)

	progress.Erase()
	printErr := printReport(c.out, r.output, final)
	pushErr := pusher.Push(context.WithoutCancel(ctx), final)
	for _, err := range []error{final.Err, printErr, pushErr} {
		if err != nil {
			r.options.Log.Error("Run failed", "error", err)
		}
	}
	if final.Errors() > 0 || printErr != nil || pushErr != nil {
		return errFailed
	}
	needsAttention := len(missingNamespaces) > 0 || final.NeedsAttention()
	return strictIf(r.strict && needsAttention)
}

// untilFirstSignal lets a run finish its work and report. A second signal ends the
// process at once, as the first does for any other command.
func untilFirstSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// startLogging gives the options their log and, on a terminal, a progress line below it.
func (r *runFlags) startLogging(c console) *term.ProgressLine {
	progress := term.NewProgressLine(c.err)
	onTerminal := term.IsTerminal(c.err)
	if onTerminal {
		r.options.Progress = progress.Update
	}
	tableFollows := term.IsTerminal(c.out) && r.output == tableFormat && !r.watch.enabled()
	r.options.Log = r.log.logger(progress, onTerminal, tableFollows)
	return progress
}

func (r *runFlags) followInstall(ctx context.Context, c console) {
	// A Job is part of the install, and must not change its ways with the policies, or with what tenants write.
	if c.inPod() && r.options.DryRun == config.DryRunNone {
		return
	}
	install := follower{
		flags:           r.scopeGroup,
		takesNamespaces: true,
		// Routes show only that a feature is in use, which is too little to start writing bridges or other kinds.
		trustsRoutes: r.options.DryRun != config.DryRunNone,
	}
	if _, note := install.follow(ctx, c, &r.options.Settings); note != "" {
		r.options.Log.Info("Following the install", "flags", note)
	}
}

// reconcile makes the pass or the watch. It also returns the namespaces of the scope that do not exist.
func (r *runFlags) reconcile(ctx context.Context, c console, pusher *metrics.Pusher) (report.Report, []string) {
	cluster, err := c.restConfig()
	if err != nil {
		return neverBegan(err), nil
	}
	reconciler, err := reconcile.New(cluster, r.options)
	if err != nil {
		return neverBegan(err), nil
	}
	var missing []string
	// A pod's roles do not let it read namespaces, so there the request would be wasted.
	if !c.inPod() || r.strict {
		missing = reconciler.MissingNamespaces(ctx)
	}
	for _, name := range missing {
		r.options.Log.Warn("No such namespace", "namespace", name)
	}
	if r.watch.enabled() {
		return r.watch.run(ctx, reconciler, pusher, r.options.Log), missing
	}
	return reconciler.Pass(ctx), missing
}

// neverBegan is the report of a run that could not start, which is pushed like that of any failed run.
func neverBegan(err error) report.Report {
	return report.Report{Ended: time.Now(), Err: err, Partial: true}
}
