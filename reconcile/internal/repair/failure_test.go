package repair

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestFailureReplacesAnOutcomeUnlessThatHasPrecedence(t *testing.T) {
	for name, tc := range map[string]struct {
		outcome report.Outcome
		retired bool
		want    report.Result
	}{
		"stale":   {report.Stale, false, report.Result{Outcome: report.Failed, Reason: "error"}},
		"skipped": {report.Skipped, false, report.Result{Outcome: report.Skipped, Reason: "why"}},
		"retired": {report.Skipped, true, report.Result{Outcome: report.Failed, Reason: "error"}},
		"invalid": {report.Invalid, false, report.Result{Outcome: report.Failed, Reason: "error; why"}},
	} {
		got := withFailure(t.Context(), report.Result{Outcome: tc.outcome, Reason: "why"}, errors.New("error"), tc.retired)
		assert.Equal(t, tc.want, got, name)
	}
}
