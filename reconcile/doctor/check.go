package doctor

import (
	"errors"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/myorg/ingress-reconciler/reconcile/internal/kube"
)

// Status is how a check ended.
type Status string

// A check is skipped if it does not apply, or the right to make it is missing.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Check is the result of one check.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Cure   string `json:"cure"`
	// Command is the shell command that Cure ends with, if it has one.
	Command string `json:"command,omitempty"`
}

// named completes a check: it sets the name, and puts the detail on one line.
func (c Check) named(name string) Check {
	c.Name = name
	c.Detail = strings.Join(strings.Fields(c.Detail), " ")
	return c
}

// cure sets the advice.
func (c Check) cure(advice string) Check {
	c.Cure = advice
	return c
}

// lookWith sets advice that ends in a command. Commands only read, so none can harm the wrong cluster.
func (c Check) lookWith(advice, command string) Check {
	c.Command = command
	return c.cure(advice + ": " + command)
}

// applyAgain is the cure for a part of the install that is missing or has been changed.
const applyAgain = "apply the install again with the options that it had: your overlay, the output of the policy command, " +
	"or helm upgrade --reset-then-reuse-values, which on Helm 4 needs --force-conflicts too"

func ok(detail string) Check      { return Check{Status: OK, Detail: detail} }
func warning(detail string) Check { return Check{Status: Warning, Detail: detail} }
func failure(detail string) Check { return Check{Status: Failed, Detail: detail} }
func skipped(detail string) Check { return Check{Status: Skipped, Detail: detail} }

// unable describes a check that could not be made, because a request failed.
func unable(err error) Check {
	if apierrors.IsForbidden(err) {
		return skipped("not allowed to check: " + err.Error()).cure("run doctor as a user who has that right")
	}
	if errors.Is(err, kube.ErrNoGatewayAPI) {
		return failure(err.Error()).cure("install them before the policies")
	}
	return failure(err.Error()).cure("check the API server, and try again")
}

func ago(then time.Time) string { return duration.HumanDuration(time.Since(then)) + " ago" }
