// Package doctor checks an installation, and says how to cure what is wrong.
// It stores nothing in the cluster.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector"
)

// Status is how a check ended.
type Status string

// A check is skipped if it does not apply, or the right to make it is missing.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is the result of one check.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Cure   string `json:"cure"`
	// Command is the shell command that Cure ends with, if it has one.
	Command string `json:"command,omitempty"`
}

// Options describe the runs that the installation should support.
type Options struct {
	// Settings have no flavour, to go by the installed policies.
	config.Settings
	Watch bool
	// Pusher is nil if no Pushgateway is set.
	Pusher *metrics.Pusher
	// ParseRun reads a workload's arguments and environment. Without it, the
	// workload is not checked.
	ParseRun func(install.Workload) (Run, error)
	// Visitor says that the user is not the one who makes runs, so that a right
	// which it lacks is only a warning.
	Visitor bool
	// Program, Kubeconfig and Context go into the commands of cures.
	Program, Kubeconfig, Context string
}

// Run is what a workload has the binary do.
type Run struct {
	config.Scope
	DryRun        config.DryRun
	Watch, Pushes bool
}

type doctor struct {
	Options
	client *kube.Client
	reader *install.Reader
	// installed has the options of the policies, unless installedErr says why not.
	installed    install.Policy
	installedErr error
	// unguarded is whether the policies are known to be installed without the guard.
	unguarded    bool
	workloads    []workload
	workloadsErr error
	// otherPrefixes names, for each prefix but ours, the routes that have selectors only under it.
	otherPrefixes map[string][]string
	// prefixInUse is whether any route has selectors under ours.
	prefixInUse bool
}

// Examine makes every check. If the API server cannot be reached, that is the
// only check of the cluster.
func Examine(ctx context.Context, connect func() (*rest.Config, error), options Options) []Check {
	d := &doctor{Options: options, otherPrefixes: map[string][]string{}}
	checks := []Check{d.apiServer(ctx, connect).named("API server")}
	if checks[0].Status == OK {
		d.installed, d.installedErr = d.reader.Policies(ctx)
		d.readGuard(ctx)
		d.readWorkloads(ctx)
		checks = append(checks, d.permissions(ctx).named("permissions"), d.kyverno(ctx).named("Kyverno"), d.policies(ctx).named("policies"))
		if d.installedErr == nil {
			checks = append(checks, d.guard(ctx).named("guard"))
		}
		if d.flavor() == selector.Classic {
			checks = append(checks, classicEnds.named("flavor"))
		}
		checks = append(checks, d.admissions(ctx)...)
		if len(d.installed.Cached) > 0 {
			checks = append(checks, d.caches(ctx).named("cached lookups"))
		}
		checks = append(checks, d.workloadChecks(ctx)...)
	}
	return append(checks, d.pushgateway(ctx).named("Pushgateway"))
}

func (d *doctor) flavor() selector.Flavor { return cmp.Or(d.Flavor, d.installed.Flavor, selector.CEL) }

func (c Check) named(name string) Check {
	c.Name, c.Detail = name, strings.Join(strings.Fields(c.Detail), " ")
	return c
}

// unable describes a check that a request kept from being made.
func unable(err error) Check {
	if apierrors.IsForbidden(err) {
		return Check{Status: Skipped, Detail: "not allowed to check: " + err.Error(), Cure: "run doctor as a user who has that right"}
	}
	if errors.Is(err, kube.ErrNoGatewayAPI) {
		return Check{Status: Failed, Detail: err.Error(), Cure: "install them before the policies"}
	}
	return Check{Status: Failed, Detail: err.Error(), Cure: "check the API server, and try again"}
}

// orAll lists the namespaces to ask about, where "" stands for all.
func orAll(namespaces []string) []string {
	if len(namespaces) == 0 {
		return []string{""}
	}
	return namespaces
}

func (d *doctor) apiServer(ctx context.Context, connect func() (*rest.Config, error)) Check {
	cluster, err := connect()
	if err == nil {
		d.client, err = kube.New(cluster, true, slog.New(slog.DiscardHandler))
	}
	if err == nil {
		d.reader, err = install.NewReader(cluster)
	}
	var version struct{ GitVersion string }
	if err == nil {
		version, err = kube.GetJSON[struct{ GitVersion string }](ctx, d.client, kube.Ref{Resource: kube.Version}, "")
	}
	if err != nil {
		return Check{Status: Failed, Detail: err.Error(), Cure: "check --kubeconfig and --context, and that kubectl version works"}
	}
	return Check{Status: OK, Detail: "Kubernetes " + version.GitVersion + " at " + cluster.Host}
}

// pushgateway allows a success to be as old as the alerts do, or as the schedule needs.
func (d *doctor) pushgateway(ctx context.Context) Check {
	if d.Pusher == nil {
		if slices.ContainsFunc(d.workloads, func(w workload) bool { return w.run.Pushes }) {
			return Check{Status: Skipped, Detail: "the workload pushes metrics, but --pushgateway-url is not set here", Cure: "set it to an address that you can reach, as through kubectl port-forward"}
		}
		return Check{Status: Skipped, Detail: "--pushgateway-url is not set"}
	}
	const cure = "read the workload's log, and check its --pushgateway-url, its credentials and any NetworkPolicy"
	switch last, err := d.Pusher.LastSuccess(ctx); {
	case err != nil:
		return Check{Status: Failed, Detail: err.Error(), Cure: "check --pushgateway-url, the credentials and any NetworkPolicy"}
	case last.IsZero():
		return Check{Status: Warning, Detail: "it can be read, but no run has pushed a success to this group", Cure: cure}
	case time.Since(last) > 15*time.Minute && !slices.ContainsFunc(d.workloads, func(w workload) bool { return w.CronJob != nil && !w.overdue(last) }):
		return Check{Status: Failed, Detail: "the last success that it holds was " + ago(last), Cure: cure}
	default:
		return Check{Status: OK, Detail: "the last success that it holds was " + ago(last)}
	}
}

func ago(then time.Time) string { return duration.HumanDuration(time.Since(then)) + " ago" }
