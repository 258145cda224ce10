package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/ptr"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/selector"
)

type workload struct {
	install.Workload
	// run is what its arguments say, unless runErr says why they are wrong.
	run    Run
	runErr error
}

func (d *doctor) readWorkloads(ctx context.Context) {
	if d.ParseRun == nil {
		return
	}
	var all []install.Workload
	all, d.workloadsErr = d.reader.Workloads(ctx)
	for _, found := range all {
		run, err := d.ParseRun(found)
		d.workloads = append(d.workloads, workload{found, run, cmp.Or(found.Unread, err)})
	}
}

// workloadChecks gives three checks. Each is that of the workload which does worst.
func (d *doctor) workloadChecks(ctx context.Context) []Check {
	switch {
	case d.ParseRun == nil:
		return nil
	case d.workloadsErr != nil:
		return []Check{unable(d.workloadsErr).named("workload")}
	case len(d.workloads) == 0:
		check := Check{Status: Warning, Detail: "no CronJob or Deployment runs the binary, so a replaced Service is repaired only by a run by hand"}
		if release := d.installed.Release; release.Name != "" {
			return []Check{check.cure("restore it with Helm", d.helm(release)).named("workload")}
		}
		check.Cure = "install the chart or the Kustomize manifests, or give your own workload and its pods the label app.kubernetes.io/name=ingress-reconciler"
		return []Check{check.named("workload")}
	}
	worst := func(name string, check func(workload) Check) Check {
		checks := make([]Check, len(d.workloads))
		for i, w := range d.workloads {
			checks[i] = check(w)
		}
		order := []Status{Failed, Warning, Skipped, OK}
		return slices.MinFunc(checks, func(a, b Check) int { return slices.Index(order, a.Status) - slices.Index(order, b.Status) }).named(name)
	}
	return []Check{
		worst("workload", d.running), worst("workload options", d.workloadOptions),
		worst("workload permissions", func(w workload) Check { return d.workloadRights(ctx, w) }),
	}
}

func (d *doctor) running(w workload) Check {
	failed := func(detail string) Check { return Check{Status: Failed, Detail: w.String() + " " + detail} }
	resume := func(detail, patch string) Check {
		if w.Release.Name != "" {
			return failed(detail).cure("resume it with Helm", d.helm(w.Release, "--set=suspend=false"))
		}
		return failed(detail).cure("resume it, here and in its manifests", d.kubectl("patch", "--namespace="+w.Namespace, w.Ref(), "--patch="+patch))
	}
	readLogs := func(check Check) Check {
		return check.cure("read why, in the Events of the namespace and in the log", d.kubectl("logs", "--namespace="+w.Namespace, "--selector=app.kubernetes.io/name=ingress-reconciler", "--tail=20"))
	}
	switch {
	case w.CronJob == nil && w.Replicas == 0:
		return resume("is scaled to zero", `{"spec":{"replicas":1}}`)
	case w.CronJob == nil && w.Available == 0:
		return readLogs(failed("has no ready pod"))
	case w.CronJob == nil:
		return Check{Status: OK, Detail: w.String() + " is watching"}
	case ptr.Deref(w.CronJob.Spec.Suspend, false):
		return resume("is suspended", `{"spec":{"suspend":false}}`)
	}
	status := w.CronJob.Status
	switch last := status.LastSuccessfulTime; {
	case last == nil && w.overdue(w.CronJob.CreationTimestamp.Time):
		return readLogs(failed("has never succeeded"))
	case last != nil && w.overdue(last.Time):
		return readLogs(failed("last succeeded " + ago(last.Time)))
	case len(status.Active) == 0 && status.LastScheduleTime != nil && (last == nil || last.Before(status.LastScheduleTime)):
		return readLogs(failed("did not succeed in its last Job"))
	case w.run.Watch && len(status.Active) > 2:
		detail := fmt.Sprintf("%s has %d Jobs at once: some are stuck, or --watch-for is too long for the schedule", w, len(status.Active))
		return Check{Status: Warning, Detail: detail}.cure("look for pods that cannot start or are on a dead node",
			d.kubectl("get", "pods", "--namespace="+w.Namespace, "--selector=app.kubernetes.io/name=ingress-reconciler", "--output=wide"))
	case w.run.Watch && len(status.Active) == 0 && last != nil:
		detail := w.String() + " has no Job watching now: the last one failed, or --watch-for is too short for the schedule"
		return readLogs(Check{Status: Warning, Detail: detail})
	case last == nil:
		return Check{Status: Warning, Detail: w.String() + " is new, and has not finished a Job yet"}.
			cure("wait for the first, or start one", d.kubectl("create", "job", "--namespace="+w.Namespace, fmt.Sprint("manual-", time.Now().Unix()), "--from="+w.Ref()))
	default:
		return Check{Status: OK, Detail: w.String() + " last succeeded " + ago(last.Time)}
	}
}

// overdue reports whether a CronJob has had two turns since then, and the time to finish one.
func (w workload) overdue(since time.Time) bool {
	spec := w.CronJob.Spec
	schedule, err := cron.ParseStandard("CRON_TZ=" + ptr.Deref(spec.TimeZone, "UTC") + " " + spec.Schedule)
	if err != nil {
		return time.Since(since) > 24*time.Hour
	}
	return time.Since(schedule.Next(schedule.Next(since))) > time.Duration(ptr.Deref(spec.JobTemplate.Spec.ActiveDeadlineSeconds, 600))*time.Second
}

func (d *doctor) workloadOptions(w workload) Check {
	switch {
	case w.Unread != nil:
		return unable(w.Unread)
	case w.runErr != nil:
		return Check{Status: Failed, Detail: w.String() + " has wrong arguments: " + w.runErr.Error(), Cure: "correct them where the workload is defined (extraArgs in the chart)"}
	case d.installedErr != nil:
		return Check{Status: Skipped, Detail: "there are no policies to compare them with, or none that this user may read"}
	}
	in, run := d.installed, w.run
	// What the workload has and routes may depend on is given to the policies, and never taken away.
	wanted := in.Options
	wanted.Bridges, wanted.GatewayRoutes = in.Bridges || run.Bridges, selector.KindsWith(slices.Concat(in.GatewayRoutes, run.GatewayRoutes))[1:]
	if len(d.otherPrefixes[run.Prefix]) > 0 && !d.prefixInUse {
		wanted.Prefix = run.Prefix
	}
	if wanted.Resolver != in.Resolver || len(wanted.GatewayRoutes) > len(in.GatewayRoutes) {
		check := Check{Status: Failed, Detail: fmt.Sprintf("%s disagrees with the policies: it has %s, and they have %s", w, summary(run.Settings), summary(in.Settings))}
		if in.Flavor == selector.Classic && (wanted.Bridges || len(wanted.GatewayRoutes) > 0) {
			return check.cure("move to the cel flavour, or take bridges and Gateway routes off the workload", "")
		}
		if w.Release.Name != "" {
			return check.cure("set these as the chart's own values and not in extraArgs, and restore the policies with Helm", d.helm(w.Release))
		}
		return check.cure("install the policies with the workload's options", d.install(wanted, in.Release))
	}
	// A flag that is added last wins over an earlier one, and over the environment.
	var flags []string
	if run.Prefix != in.Prefix {
		flags = append(flags, "--annotation-prefix="+in.Prefix)
	}
	if run.Bridges != in.Bridges {
		flags = append(flags, "--bridges")
	}
	if len(run.GatewayKinds()) < len(in.GatewayRoutes) {
		flags = append(flags, "--gateway-routes="+kindList(in.GatewayRoutes))
	}
	if run.DryRun != config.DryRunNone {
		flags = append(flags, "--dry-run=none")
	}
	if len(flags) == 0 {
		return d.workloadScope()
	}
	check := Check{Status: Failed, Detail: w.String() + " disagrees with the policies: it needs " + strings.Join(flags, " ")}
	if w.Release.Name != "" {
		return check.cure("take what differs out of extraArgs and extraEnv, and upgrade with Helm", d.helm(w.Release))
	}
	return check.cure("give it those flags, here and in its manifests", d.addArgs(w, flags))
}

func summary(o config.Settings) string {
	return fmt.Sprintf("--annotation-prefix=%s --bridges=%t --gateway-routes=%s", o.Prefix, o.Bridges, cmp.Or(kindList(o.GatewayKinds()), "none"))
}

// workloadScope passes if one workload, or all together, cover what the policies do.
func (d *doctor) workloadScope() Check {
	wanted, agree := describe(d.installed.Namespaces, d.installed.Excluded), Check{Status: OK, Detail: "they agree with the policies"}
	var covered, named []string
	for _, w := range d.workloads {
		scope := describe(w.run.Namespaces, w.run.Excluded)
		if w.run.Labels+w.run.IngressClass != "" {
			scope = "some routes of " + scope
		} else {
			named = append(named, w.run.Namespaces...)
		}
		covered = append(covered, scope)
	}
	if slices.Contains(covered, wanted) || len(named) > 0 && describe(named, nil) == wanted {
		return agree
	}
	return Check{
		Status: Warning, Detail: fmt.Sprintf("runs cover %s, and the policies cover %s", strings.Join(covered, " and "), wanted),
		Cure: "give both the same scope: where they differ, routes are not repaired",
	}
}

func describe(namespaces, excluded []string) string {
	list := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	}
	return strings.TrimSuffix(cmp.Or(list(namespaces), "all namespaces")+" but "+list(excluded), " but ")
}

func (d *doctor) addArgs(w workload, flags []string) string {
	args, _ := json.Marshal(slices.Concat(w.Args, flags)) // Strings always marshal.
	path := fmt.Sprintf("/spec/template/spec/containers/%d/args", w.Container)
	if w.CronJob != nil {
		path = "/spec/jobTemplate" + path
	}
	return d.kubectl("patch", "--namespace="+w.Namespace, w.Ref(), "--type=json", fmt.Sprintf(`--patch=[{"op":"add","path":%q,"value":%s}]`, path, args))
}

func (d *doctor) workloadRights(ctx context.Context, w workload) Check {
	if w.runErr != nil {
		return Check{Status: Skipped, Detail: "the options of " + w.String() + " are unknown"}
	}
	check := d.rights(ctx, w.Namespace+":"+w.ServiceAccount, "ServiceAccount "+w.Namespace+"/"+w.ServiceAccount, w.run)
	switch {
	case check.Status == OK || check.Cure != "":
		return check
	case w.Release.Name != "":
		return check.cure("restore its RBAC with Helm", d.helm(w.Release))
	default:
		return check.cure("restore its RBAC: apply your Kustomize overlay again, with the component of each option that the workload has", "")
	}
}
