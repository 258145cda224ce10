package reconcile

import (
	"context"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/myorg/ingress-reconciler/reconcile/config"
	"github.com/myorg/ingress-reconciler/reconcile/internal/events"
	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
	"github.com/myorg/ingress-reconciler/reconcile/internal/repair"
	"github.com/myorg/ingress-reconciler/reconcile/internal/snapshot"
	"github.com/myorg/ingress-reconciler/reconcile/report"
	"github.com/myorg/ingress-reconciler/selector/record"
)

// warningReasons gives each outcome that can warn the reason of its Event.
var warningReasons = map[report.Outcome]string{
	report.Invalid:    "BackendAnnotationsInvalid",
	report.Failed:     "BackendUpdateFailed",
	report.Refused:    "BackendUpdateRefused",
	report.NotMutated: "BackendNotMutated",
	report.Unresolved: "BackendUnresolved",
	report.Unready:    "BackendUnready",
	report.Waiting:    "BackendLost",
}

// announcer turns each result that is news into a log line and Events.
type announcer struct {
	log    *slog.Logger
	events *events.Writer
	dryRun config.DryRun
}

func (a announcer) announce(route *snapshot.Route, result report.Result, attempt repair.Attempt) {
	a.log.LogAttrs(context.Background(), logLevel(result), "Evaluated route",
		slog.String("kind", string(result.Kind)),
		slog.String("namespace", result.Namespace),
		slog.String("name", result.Name),
		slog.String("outcome", string(result.Outcome)),
		slog.String("reason", result.Reason),
	)
	// A route that is gone has no UID, and nothing to attach an Event to.
	if a.dryRun != config.DryRunNone || route.UID == "" {
		return
	}
	for _, event := range eventsFor(route, result, attempt) {
		a.events.Add(event)
	}
}

// announceNoticed is for moves that admission made, once this run has put them into the record.
func (a announcer) announceNoticed(route *snapshot.Route, moves []record.Move) {
	for _, event := range events.ForNoticed(route, moves) {
		a.log.Info("Recorded a move", "kind", string(route.Kind), "namespace", route.Namespace, "name", route.Name,
			"reason", event.Reason, "change", event.Message)
		a.events.Add(event)
	}
}

// announceRecordError is for a route that needs no repair, and whose record could not be written.
func (a announcer) announceRecordError(route *snapshot.Route, err error) {
	if err != nil {
		a.log.Warn("Could not write the record", "kind", string(route.Kind), "namespace", route.Namespace, "name", route.Name,
			"error", kube.Brief(err))
	}
}

func logLevel(result report.Result) slog.Level {
	switch {
	case result.Outcome.Fault():
		return slog.LevelError
	case result.Warns(), result.OtherPrefix:
		return slog.LevelWarn
	case result.Outcome == report.Current, result.Outcome == report.Pinned:
		return slog.LevelDebug
	default:
		return slog.LevelInfo
	}
}

func eventsFor(route *snapshot.Route, result report.Result, attempt repair.Attempt) []*corev1.Event {
	var all []*corev1.Event
	if made := result.Repair; made != nil {
		all = append(all, events.Normal(route, "BackendUpdated", strings.Join(made.Changes, ", "), made.At.String()))
	}
	if result.AwayFromHome != "" && result.Outcome != report.Stale && !result.Outcome.Fault() {
		all = append(all, events.Warning(route, "BackendAwayFromHome", result.AwayFromHome))
	}
	if result.Ambiguous > 0 && !result.Outcome.Problem() {
		const advice = "a Service that is no successor matches too, and can get the traffic in a rescue: " +
			"narrow the selector, or set backend-strategy"
		all = append(all, events.Warning(route, "BackendAmbiguous", advice))
	}
	// With the policy missing, an Event for each dry run would be the flood of
	// writes that the dry runs are there to prevent. So would one for each route in an outage.
	onlyDryRun := result.Outcome == report.NotMutated && !attempt.Stamped
	if result.Warns() && !onlyDryRun && !attempt.Untried {
		all = append(all, events.Warning(route, warningReasons[result.Outcome], result.Reason))
	}
	return all
}
