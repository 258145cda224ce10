package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/myorg/ingress-reconciler/policy"
	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/selector/route"
)

// workloadOptions compares a workload's options with those of the policies. Where they
// differ, the cure adds to the side that lacks something: routes may depend on either.
func (d *doctor) workloadOptions(w workload) Check {
	switch {
	case w.Unread != nil:
		return unable(w.Unread)
	case w.runErr != nil:
		return Check{
			Status: Failed,
			Detail: w.String() + " has wrong arguments: " + w.runErr.Error(),
			Cure:   "correct them where the workload is defined (extraArgs in the chart)",
		}
	case d.installedErr != nil:
		return Check{Status: Skipped, Detail: "there are no policies to compare them with, or none that this user may read"}
	}
	wanted := d.policiesFor(w.run)
	addsKinds := len(wanted.GatewayRoutes) > len(d.installed.GatewayRoutes)
	if addsKinds || wanted.Config != d.installed.Config {
		return d.policiesLackOptions(w, wanted)
	}
	if flags := d.missingFlags(w.run); len(flags) > 0 {
		return d.workloadLacksFlags(w, flags)
	}
	return d.workloadScope()
}

// policiesFor returns the installed options, with the bridges and the kinds of the run
// added. They take the run's prefix only if routes use it, and none uses doctor's.
func (d *doctor) policiesFor(run Run) policy.Options {
	wanted := d.installed.Options
	wanted.Bridges = wanted.Bridges || run.Bridges
	wanted.GatewayRoutes = slices.Concat(wanted.GatewayRoutes, run.GatewayRoutes)
	wanted.GatewayRoutes = wanted.GatewayKinds()
	routesUseRunPrefix := len(d.otherPrefixes[run.Prefix]) > 0
	if routesUseRunPrefix && !d.prefixInUse {
		wanted.Prefix = run.Prefix
	}
	return wanted
}

func (d *doctor) policiesLackOptions(w workload, wanted policy.Options) Check {
	check := failure(fmt.Sprintf("%s disagrees with the policies: it has %s, and they have %s",
		w, asFlags(w.run.Settings), asFlags(d.installed.Settings)))
	needsCEL := wanted.Bridges || len(wanted.GatewayRoutes) > 0
	switch {
	case needsCEL && d.installed.Flavor == route.Classic:
		check.Cure = "move to the cel flavour, or take bridges and Gateway routes off the workload"
		return check
	case w.Release.Name != "":
		return check.cure("set these as the chart's own values and not in extraArgs, and restore the policies with Helm", d.helm(w.Release))
	default:
		return check.cure("install the policies with the workload's options", d.install(wanted, d.installed.Release))
	}
}

func asFlags(settings config.Settings) string {
	kinds := cmp.Or(kindList(settings.GatewayKinds()), "none")
	return fmt.Sprintf("--annotation-prefix=%s --bridges=%t --gateway-routes=%s", settings.Prefix, settings.Bridges, kinds)
}

// missingFlags lists what a run needs to agree with the policies, and to make real writes.
func (d *doctor) missingFlags(run Run) []string {
	var flags []string
	if run.Prefix != d.installed.Prefix {
		flags = append(flags, "--annotation-prefix="+d.installed.Prefix)
	}
	if run.Bridges != d.installed.Bridges {
		flags = append(flags, "--bridges")
	}
	if len(run.GatewayKinds()) < len(d.installed.GatewayRoutes) {
		flags = append(flags, "--gateway-routes="+kindList(d.installed.GatewayRoutes))
	}
	if run.DryRun != config.DryRunNone {
		flags = append(flags, "--dry-run=none")
	}
	return flags
}

func (d *doctor) workloadLacksFlags(w workload, flags []string) Check {
	check := failure(w.String() + " disagrees with the policies: it needs " + strings.Join(flags, " "))
	if w.Release.Name != "" {
		return check.cure("take what differs out of extraArgs and extraEnv, and upgrade with Helm", d.helm(w.Release))
	}
	return check.cure("give it those flags, here and in its manifests", d.addArgs(w, flags))
}

// addArgs returns a command that puts flags last, where they win over earlier ones and
// over the environment.
func (d *doctor) addArgs(w workload, flags []string) string {
	args, _ := json.Marshal(slices.Concat(w.Args, flags)) // Strings always marshal.
	path := fmt.Sprintf("/spec/template/spec/containers/%d/args", w.Container)
	if w.CronJob != nil {
		path = "/spec/jobTemplate" + path
	}
	patch := fmt.Sprintf(`[{"op":"add","path":%q,"value":%s}]`, path, args)
	return d.kubectl("patch", "--namespace="+w.Namespace, w.Ref(), "--type=json", "--patch="+patch)
}
