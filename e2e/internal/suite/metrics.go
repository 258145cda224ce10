//go:build e2e

package suite

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/myorg/ingress-reconciler/e2e/internal/stack"
)

// PushFlags push to the shared Pushgateway, under a job of the test's own.
func PushFlags(t *testing.T, args ...string) []string {
	return append(args, "--pushgateway-url", Cluster().PushgatewayURL, "--push-job", t.Name())
}

// Pushed returns the series of the test's job on the shared Pushgateway.
func Pushed(t *testing.T) map[string]float64 {
	t.Helper()
	return Scrape(t, http.DefaultClient, Cluster().PushgatewayURL, `job="`+t.Name()+`"`)
}

// Scrape returns our series that have the label, without it and the common prefix.
func Scrape(t *testing.T, client *http.Client, url, label string) map[string]float64 {
	t.Helper()
	page, err := stack.Fetch(t.Context(), client, url+"/metrics")
	require.NoError(t, err)
	series := map[string]float64{}
	for line := range strings.Lines(page) {
		line, ours := strings.CutPrefix(strings.TrimSpace(line), "reconciliation_")
		if !ours || !strings.Contains(line, label) {
			continue
		}
		if label != "" {
			line = strings.ReplaceAll(line, `instance="",`+label+",", "")
			line = strings.ReplaceAll(line, `{instance="",`+label+"}", "")
		}
		space := strings.LastIndex(line, " ")
		value, err := strconv.ParseFloat(line[space+1:], 64)
		require.NoError(t, err)
		series[line[:space]] = value
	}
	return series
}
