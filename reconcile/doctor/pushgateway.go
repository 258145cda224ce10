package doctor

import (
	"context"
	"slices"
	"time"
)

// maxSuccessAge is how old the alerts allow the last success to be.
const maxSuccessAge = 15 * time.Minute

// pushgateway checks that runs have lately pushed a success.
func (d *doctor) pushgateway(ctx context.Context) Check {
	if d.Pusher == nil {
		return d.noPushgateway()
	}
	const cure = "read the workload's log, and check its --pushgateway-url, its credentials and any NetworkPolicy"
	last, err := d.Pusher.LastSuccess(ctx)
	switch {
	case err != nil:
		return failure(err.Error()).cure("check --pushgateway-url, the credentials and any NetworkPolicy")
	case last.IsZero():
		return warning("it can be read, but no run has pushed a success to this group").cure(cure)
	case d.tooOld(last):
		return failure("the last success that it holds was " + ago(last)).cure(cure)
	default:
		return ok("the last success that it holds was " + ago(last))
	}
}

func (d *doctor) noPushgateway() Check {
	workloadPushes := slices.ContainsFunc(d.workloads, func(w workload) bool { return w.run.Pushes })
	if !workloadPushes {
		return skipped("--pushgateway-url is not set")
	}
	return Check{
		Status: Skipped,
		Detail: "the workload pushes metrics, but --pushgateway-url is not set here",
		Cure:   "set it to an address that you can reach, as through kubectl port-forward",
	}
}

// tooOld allows a success to be as old as the alerts do, or as a CronJob's schedule explains.
func (d *doctor) tooOld(success time.Time) bool {
	onSchedule := slices.ContainsFunc(d.workloads, func(w workload) bool {
		return w.CronJob != nil && !w.overdue(success)
	})
	return time.Since(success) > maxSuccessAge && !onSchedule
}
