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

// running checks that a workload makes runs, and that they succeed.
func (d *doctor) running(w workload) Check {
	if w.CronJob == nil {
		return d.deploymentRunning(w)
	}
	return d.cronJobRunning(w)
}

func (d *doctor) deploymentRunning(w workload) Check {
	switch {
	case w.Replicas == 0:
		return d.resume(w, failure(w.String()+" is scaled to zero"), `{"spec":{"replicas":1}}`)
	case w.Available == 0:
		return d.readLogs(w, failure(w.String()+" has no ready pod"))
	default:
		return Check{Status: OK, Detail: w.String() + " is watching"}
	}
}

func (d *doctor) cronJobRunning(w workload) Check {
	if ptr.Deref(w.CronJob.Spec.Suspend, false) {
		return d.resume(w, failure(w.String()+" is suspended"), `{"spec":{"suspend":false}}`)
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
		return d.readLogs(w, failure(w.String()+" has never succeeded"))
	case hasSucceeded && w.overdue(lastSuccess.Time):
		return d.readLogs(w, failure(w.String()+" last succeeded "+ago(lastSuccess.Time)))
	case lastJobEnded && noSuccessSinceLastJob:
		return d.readLogs(w, failure(w.String()+" did not succeed in its last Job"))
	case w.run.Watch && len(status.Active) > maxWatchingJobs:
		detail := fmt.Sprintf("%s has %d Jobs at once: some are stuck, or --watch-for is too long for the schedule", w, len(status.Active))
		listPods := d.kubectl("get", "pods", "--namespace="+w.Namespace, "--selector="+podLabel, "--output=wide")
		return warning(detail).cure("look for pods that cannot start or are on a dead node", listPods)
	case gapInWatch:
		detail := w.String() + " has no Job watching now: the last one failed, or --watch-for is too short for the schedule"
		return d.readLogs(w, warning(detail))
	case !hasSucceeded:
		jobName := fmt.Sprint("manual-", time.Now().Unix())
		startJob := d.kubectl("create", "job", "--namespace="+w.Namespace, jobName, "--from="+w.Ref())
		return warning(w.String()+" is new, and has not finished a Job yet").cure("wait for the first, or start one", startJob)
	default:
		return Check{Status: OK, Detail: w.String() + " last succeeded " + ago(lastSuccess.Time)}
	}
}

// resume adds the cure for a workload that was stopped. The patch is for one that Helm does not own.
func (d *doctor) resume(w workload, check Check, patch string) Check {
	if w.Release.Name != "" {
		return check.cure("resume it with Helm", d.helm(w.Release, "--set=suspend=false"))
	}
	command := d.kubectl("patch", "--namespace="+w.Namespace, w.Ref(), "--patch="+patch)
	return check.cure("resume it, here and in its manifests", command)
}

// readLogs adds the cure for a workload whose runs fail.
func (d *doctor) readLogs(w workload, check Check) Check {
	command := d.kubectl("logs", "--namespace="+w.Namespace, "--selector="+podLabel, "--tail=20")
	return check.cure("read why, in the Events of the namespace and in the log", command)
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
