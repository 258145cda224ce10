package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
)

const findInstallTimeout = 30 * time.Second

// follower gives a command the settings of the install, where the user has given none.
type follower struct {
	// flags tell which settings the user has given, as a flag or in the environment.
	flags flagGroup
	// takesNamespaces is off for the commands that must show what the install leaves out.
	takesNamespaces bool
	// trustsRoutes lets annotated routes give the kinds and bridges, as well as the
	// prefix, where neither the policies nor the workload can be read.
	trustsRoutes bool
}

// follow changes the settings. It returns those of the install, and a note of what
// it changed and where that is from, which is empty if there is nothing to say.
func (f follower) follow(ctx context.Context, c console, settings *config.Settings) (installed config.Settings, note string) {
	ctx, cancel := context.WithTimeout(ctx, findInstallTimeout)
	defer cancel()
	installed, source, err := f.find(ctx, c, settings.Namespaces)
	if apierrors.IsForbidden(err) && !f.flags.Changed(prefixFlag) {
		return installed, "the default prefix " + settings.Prefix + ", since you may not read the policies and no route here has a selector"
	}
	// A cluster that does not answer is left for the command to report.
	if err != nil {
		return installed, ""
	}
	var taken []string
	takes := func(flag, own, theirs string) bool {
		differs := theirs != "" && theirs != own && !f.flags.Changed(flag)
		if differs {
			taken = append(taken, "--"+flag+"="+theirs)
		}
		return differs
	}
	if takes(prefixFlag, settings.Prefix, installed.Prefix) {
		settings.Prefix = installed.Prefix
	}
	if installed.Bridges && !f.flags.Changed(bridgesFlag) {
		settings.Bridges = true
		taken = append(taken, "--"+bridgesFlag)
	}
	if takes(gatewayRoutesFlag, "", config.SpellKinds(installed.GatewayKinds())) {
		settings.GatewayRoutes = installed.GatewayKinds()
	}
	takesNamespaces := f.takesNamespaces && len(settings.Namespaces) == 0
	if takesNamespaces && takes("exclude-namespace", "", strings.Join(installed.Excluded, ",")) {
		settings.Excluded = installed.Excluded
	}
	if takesNamespaces && takes("namespace", "", strings.Join(installed.Namespaces, ",")) {
		settings.Namespaces = installed.Namespaces
	}
	if !f.flags.Changed(flavorFlagName) {
		settings.Flavor = installed.Flavor
	}
	if len(taken) == 0 {
		return installed, ""
	}
	return installed, strings.Join(taken, " ") + " from " + source
}

// find goes by the policies, else by the workload, else by the routes in the namespaces.
// If none of them tells, the error is that of the policies.
func (f follower) find(ctx context.Context, c console, namespaces []string) (installed config.Settings, source string, err error) {
	reader, err := c.installReader()
	if err != nil {
		return config.Settings{}, "", err
	}
	policies, err := reader.Policies(ctx)
	switch {
	case err == nil && policies.Prefix != "":
		return policies.Settings, "the installed policies", nil
	case errors.Is(err, install.ErrNotFound):
		if workload := c.soleWorkload(ctx); workload != nil {
			return workload.options.Settings, "the installed workload", nil
		}
	case !apierrors.IsForbidden(err):
		return config.Settings{}, "", err
	}
	if !f.trustsRoutes && f.flags.Changed(prefixFlag) {
		return config.Settings{}, "", err
	}
	inferred, routesErr := reader.FromRoutes(ctx, namespaces)
	if routesErr != nil {
		return config.Settings{}, "", err
	}
	if !f.trustsRoutes {
		inferred.Bridges = false
		inferred.GatewayRoutes = nil
	}
	return inferred, "the routes that you can see", nil
}

// soleWorkload returns the flags of the installed CronJob or Deployment. It returns
// nil unless there is exactly one, and all its flags can be read.
func (c console) soleWorkload(ctx context.Context) *runFlags {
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
	root := newRoot(console{getenv: func(name string) string { return workload.Env[name] }}, flags)
	if err := root.ParseFlags(workload.Args); err != nil {
		return flags, err
	}
	if err := root.ValidateArgs(root.Flags().Args()); err != nil {
		return flags, err
	}
	return flags, flags.validate()
}
