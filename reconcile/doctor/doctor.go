// Package doctor checks an installation, and says how to cure what is wrong.
// It stores nothing in the cluster.
package doctor

import (
	"cmp"
	"context"

	"k8s.io/client-go/rest"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/source"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// Options describe the runs that the installation should support.
type Options struct {
	// Settings may leave the flavour empty. It is then that of the installed policies.
	config.Settings
	// Named are the namespaces that the user has named, which are checked to exist.
	Named []string
	Watch bool
	// Pusher is nil if no Pushgateway is set.
	Pusher *metrics.Pusher
	// ParseRun reads a workload's arguments and environment. Without it, the
	// workload is not checked.
	ParseRun func(install.Workload) (Run, error)
	// Visitor says that the user is not the one who makes runs, so that a right
	// which it lacks is only a warning.
	Visitor bool
}

// Run is what a workload has the binary do.
type Run struct {
	config.Scope
	DryRun                config.DryRun
	Watch, Pushes, Probes bool
}

// doctor holds what has been read of one cluster, for the checks to share.
type doctor struct {
	Options
	client *kube.Client
	reader *install.Reader
	// installed has the options of the policies, unless installedErr says why not.
	installed    install.Policy
	installedErr error
	workloads    []workload
	workloadsErr error
	// otherPrefixes names, for each prefix but ours, the routes that have selectors only under it.
	otherPrefixes map[string][]string
}

// Examine makes every check. If the API server cannot be reached, that is the
// only check of the cluster.
func Examine(ctx context.Context, connect func() (*rest.Config, error), options Options) []Check {
	d := &doctor{Options: options, otherPrefixes: map[string][]string{}}
	server := d.apiServer(ctx, connect)
	checks := []Check{server.named("API server")}
	if server.Status == OK {
		d.installed, d.installedErr = d.reader.Policies(ctx)
		d.readWorkloads(ctx)
		checks = append(checks, d.clusterChecks(ctx)...)
	}
	return append(checks, d.pushgateway(ctx).named("Pushgateway"))
}

func (d *doctor) apiServer(ctx context.Context, connect func() (*rest.Config, error)) Check {
	unreachable := func(err error) Check {
		return failure(err.Error()).cure("check --kubeconfig and --context, and that kubectl version works")
	}
	cluster, err := connect()
	if err != nil {
		return unreachable(err)
	}
	d.reader, err = install.NewReader(cluster)
	if err != nil {
		return unreachable(err)
	}
	d.client = d.reader.Client
	version, err := kube.GetJSON[struct{ GitVersion string }](ctx, d.client, kube.Ref{Resource: kube.Version}, "")
	if err != nil {
		return unreachable(err)
	}
	return ok("Kubernetes " + version.GitVersion + " at " + cluster.Host)
}

// clusterChecks makes the checks that need the API server, in the order in which they are shown.
func (d *doctor) clusterChecks(ctx context.Context) []Check {
	checks := []Check{
		d.permissions(ctx).named("permissions"),
		d.kyverno(ctx).named("Kyverno"),
		d.policies(ctx).named("policies"),
	}
	if d.installedErr == nil {
		checks = append(checks, d.guard(ctx).named("guard"))
	}
	if d.flavor() == route.Classic {
		checks = append(checks, classicDeprecated.named("flavor"))
	}
	checks = append(checks, d.admissionChecks(ctx)...)
	for _, name := range source.MissingNamespaces(ctx, d.client, d.Named) {
		checks = append(checks, warning(name+" does not exist").cure("correct -n").named("namespace"))
	}
	return append(checks, d.workloadChecks(ctx)...)
}

func (d *doctor) flavor() route.Flavor { return cmp.Or(d.Flavor, d.installed.Flavor, route.CEL) }
