package cli

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

// installSource is where the settings of the install were found, as the user is told.
type installSource string

const (
	fromPolicies installSource = "the installed policies"
	fromWorkload installSource = "the installed workload"
	fromRoutes   installSource = "the routes that you can see"
	// hidden means that there may be an install, but the user can see nothing of it.
	hidden  installSource = "hidden"
	nowhere installSource = ""
)

// findInstall goes by the policies, else by the workload, else by the routes in the
// namespaces. A cluster that does not answer is left for the command to report.
func (f follower) findInstall(ctx context.Context, namespaces []string) (config.Settings, installSource) {
	reader, err := f.cluster.installReader()
	if err != nil {
		return config.Settings{}, nowhere
	}
	policies, err := reader.Policies(ctx)
	policiesHidden := apierrors.IsForbidden(err)
	switch {
	case err == nil && policies.Prefix != "":
		return policies.Settings, fromPolicies
	case errors.Is(err, install.ErrNotFound):
		if workload := f.cluster.soleWorkload(ctx); workload != nil {
			return workload.options.Settings, fromWorkload
		}
	case !policiesHidden:
		return config.Settings{}, nowhere
	}

	routesCanTell := f.trustsRoutes || !f.flags.Changed(prefixFlag)
	if !routesCanTell {
		return config.Settings{}, nowhere
	}
	inferred, err := reader.FromRoutes(ctx, namespaces)
	if err != nil && policiesHidden {
		return config.Settings{}, hidden
	}
	if err != nil {
		return config.Settings{}, nowhere
	}
	if !f.trustsRoutes {
		inferred.Bridges = false
		inferred.GatewayRoutes = nil
	}
	return inferred, fromRoutes
}

// soleWorkload returns the flags of the installed CronJob or Deployment. It returns
// nil unless there is exactly one, and all its flags can be read.
func (c connector) soleWorkload(ctx context.Context) *runFlags {
	reader, err := c.installReader()
	if err != nil {
		return nil
	}
	workloads, err := reader.Workloads(ctx)
	if err != nil || len(workloads) != 1 || workloads[0].Unread != nil {
		return nil
	}
	flags, err := parseWorkload(workloads[0])
	if err != nil {
		return nil
	}
	return flags
}

// parseWorkload reads a workload's arguments and environment as its run would. With
// an error, it returns the flags as far as it got.
func parseWorkload(workload install.Workload) (*runFlags, error) {
	flags := &runFlags{}
	getenv := func(name string) string { return workload.Env[name] }
	if _, err := flags.command().parse(workload.Args, getenv); err != nil {
		return flags, err
	}
	return flags, flags.validate()
}
