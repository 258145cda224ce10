package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/myorg/ingress-reconciler/reconcile/install"
)

// podLabel marks the pods that run the binary.
const podLabel = "app.kubernetes.io/name=ingress-reconciler"

// workload is a CronJob or a Deployment, with its arguments parsed.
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
		d.workloads = append(d.workloads, workload{Workload: found, run: run, runErr: cmp.Or(found.Unread, err)})
	}
}

// workloadChecks gives four checks. Each is that of the workload which does worst.
func (d *doctor) workloadChecks(ctx context.Context) []Check {
	switch {
	case d.ParseRun == nil:
		return nil
	case d.workloadsErr != nil:
		return []Check{unable(d.workloadsErr).named("workload")}
	case len(d.workloads) == 0:
		check := warning("no CronJob or Deployment runs the binary, so a replaced Service is repaired only by a run by hand")
		const cure = "install the chart or the Kustomize manifests, or give your own workload and its pods the label " + podLabel
		return []Check{check.cure(cure).named("workload")}
	}
	var running, options, permissions, probes []Check
	for _, w := range d.workloads {
		running = append(running, w.running())
		options = append(options, d.workloadOptions(w))
		if w.runErr != nil {
			unknown := skipped("the options of " + w.String() + " are unknown")
			permissions = append(permissions, unknown)
			probes = append(probes, unknown)
			continue
		}
		subject := "ServiceAccount " + w.Namespace + "/" + w.ServiceAccount
		permissions = append(permissions, rights(ctx, subject, d.serviceAccountMay(w.Namespace, w.ServiceAccount), w.run, applyAgain))
		probes = append(probes, d.probes(ctx, w))
	}
	return []Check{
		worst(running).named("workload"),
		worst(options).named("workload options"),
		worst(permissions).named("workload permissions"),
		worst(probes).named("probes"),
	}
}

// worst returns the first of the checks that have the worst status.
func worst(checks []Check) Check {
	worstFirst := []Status{Failed, Warning, Skipped, OK}
	return slices.MinFunc(checks, func(a, b Check) int {
		return cmp.Compare(slices.Index(worstFirst, a.Status), slices.Index(worstFirst, b.Status))
	})
}
