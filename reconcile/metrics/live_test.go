package metrics

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

func TestLiveServesTheLatestReportAndTheTotalsOfAll(t *testing.T) {
	live := NewLive()
	scrape := func() string {
		reply := httptest.NewRecorder()
		live.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
		return reply.Body.String()
	}
	assert.Empty(t, scrape())

	live.Observe(pass(100, resultOf("old", report.Invalid)))
	live.Observe(pass(160, resultOf("web", report.Failed)))

	assert.Subset(t, strings.Split(scrape(), "\n"), []string{
		"# TYPE reconciliation_total counter",
		"reconciliation_total 2",
		"reconciliation_errors_total 1",
		"reconciliation_last_run_timestamp_seconds 160",
		"reconciliation_last_success_timestamp_seconds 100",
		`reconciliation_ingress_problem{ingress="web",ingress_namespace="a",kind="Ingress",outcome="failed"} 1`,
	})
	assert.NotContains(t, scrape(), `ingress="old"`)
}
