package metrics

import (
	"time"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// history is what carries over from one run to the next.
type history struct {
	passes, errors float64
	// lastSuccess is in Unix seconds, and zero if unknown.
	lastSuccess float64
}

func (h history) plus(later history) history {
	return history{
		passes:      h.passes + later.passes,
		errors:      h.errors + later.errors,
		lastSuccess: max(h.lastSuccess, later.lastSuccess),
	}
}

// historyOf counts a report as one pass.
func historyOf(results report.Report) history {
	h := history{passes: 1, errors: float64(results.Errors())}
	if h.errors == 0 {
		h.lastSuccess = unixSeconds(results.Ended)
	}
	return h
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func fromUnixSeconds(seconds float64) time.Time { return time.UnixMilli(int64(seconds * 1000)) }

// began returns when the pass of a report began.
func began(results report.Report) time.Time { return results.Ended.Add(-results.Duration) }
