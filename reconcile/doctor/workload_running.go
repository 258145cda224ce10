package doctor

import (
	"fmt"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/utils/ptr"
)

const (
	// maxWatchingJobs allows for the overlap between one Job and the next.
	maxWatchingJobs = 2
	// defaultJobSeconds is the time allowed for a Job that has no deadline.
	defaultJobSeconds = 600
)

const resume = "resume it, here and in its manifests (suspend in the chart)"

// running checks that a workload makes runs, and that they succeed.
func (w workload) running() Check {
	switch {
	case w.CronJob != nil:
		return w.cronJobRunning()
	case w.Replicas == 0:
		return failure(w.String() + " is scaled to zero").cure(resume)
	case w.Available == 0:
		return w.readLogs(failure(w.String() + " has no ready pod"))
	default:
		return ok(w.String() + " is watching")
	}
}

func (w workload) cronJobRunning() Check {
	if ptr.Deref(w.CronJob.Spec.Suspend, false) {
		return failure(w.String() + " is suspended").cure(resume)
	}
	status := w.CronJob.Status
	lastSuccess := status.LastSuccessfulTime
	hasSucceeded := lastSuccess != nil
	idle := len(status.Active) == 0
	lastJobEnded := idle && status.LastScheduleTime != nil
	noSuccessSinceLastJob := !hasSucceeded || lastSuccess.Before(status.LastScheduleTime)
	gapInWatch := w.run.Watch && idle && hasSucceeded
	switch {
	case !hasSucceeded && w.overdue(w.CronJob.CreationTimestamp.Time):
		return w.readLogs(failure(w.String() + " has never succeeded"))
	case hasSucceeded && w.overdue(lastSuccess.Time):
		return w.readLogs(failure(w.String() + " last succeeded " + ago(lastSuccess.Time)))
	case lastJobEnded && noSuccessSinceLastJob:
		return w.readLogs(failure(w.String() + " did not succeed in its last Job"))
	case w.run.Watch && len(status.Active) > maxWatchingJobs:
		detail := fmt.Sprintf("%s has %d Jobs at once: some are stuck, or --watch-for is too long for the schedule", w, len(status.Active))
		listPods := "kubectl get pods --output=wide --namespace=" + w.Namespace + " --selector=" + podLabel
		return warning(detail).lookWith("look for pods that cannot start or are on a dead node", listPods)
	case gapInWatch:
		detail := w.String() + " has no Job watching now: the last one failed, or --watch-for is too short for the schedule"
		return w.readLogs(warning(detail))
	case !hasSucceeded:
		return warning(w.String() + " is new, and has not finished a Job yet").cure("wait for the first")
	default:
		return ok(w.String() + " last succeeded " + ago(lastSuccess.Time))
	}
}

// readLogs adds the cure for a workload whose runs fail.
func (w workload) readLogs(check Check) Check {
	command := "kubectl logs --namespace=" + w.Namespace + " --selector=" + podLabel + " --tail=20"
	return check.lookWith("read why, in the Events of the namespace and in the log", command)
}

// overdue reports whether a CronJob has been due twice since then, and has had the time
// to finish the second Job. A schedule that cannot be parsed is allowed a day.
func (w workload) overdue(since time.Time) bool {
	spec := w.CronJob.Spec
	schedule, err := cron.ParseStandard("CRON_TZ=" + ptr.Deref(spec.TimeZone, "UTC") + " " + spec.Schedule)
	if err != nil {
		return time.Since(since) > 24*time.Hour
	}
	secondJob := schedule.Next(schedule.Next(since))
	jobSeconds := ptr.Deref(spec.JobTemplate.Spec.ActiveDeadlineSeconds, defaultJobSeconds)
	return time.Since(secondJob) > time.Duration(jobSeconds)*time.Second
}
