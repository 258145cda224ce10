package doctor

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/client-go/transport"

	"github.com/myorg/ingress-reconciler/reconcile/install"
	"github.com/myorg/ingress-reconciler/reconcile/metrics"
)

// fixedReply answers every request with its text.
type fixedReply string

func (f fixedReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(f)))}, nil
}

// succeeded is the reply of a Pushgateway whose last success has that age.
func succeeded(age time.Duration) fixedReply {
	const group = `{"labels": {"job": "j"}, "reconciliation_last_success_timestamp_seconds": {"metrics": [{"value": "%d"}]}}`
	return fixedReply(fmt.Sprintf(`{"status": "success", "data": [`+group+`]}`, time.Now().Add(-age).Unix()))
}

func TestThePushgatewayMustHoldARecentSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hourly := []workload{{Workload: install.Workload{CronJob: &batchv1.CronJob{Spec: batchv1.CronJobSpec{Schedule: "0 * * * *"}}}}}
		for _, c := range []struct {
			reply     fixedReply
			workloads []workload
			want      string
		}{
			{succeeded(15 * time.Minute), nil, "ok: the last success that it holds was 15m ago"},
			{succeeded(16 * time.Minute), nil, "failed: the last success that it holds was 16m ago"},
			{succeeded(2 * time.Hour), hourly, "ok: the last success that it holds was 120m ago"},
			{succeeded(3 * time.Hour), hourly, "failed: the last success that it holds was 3h ago"},
			{`{"status": "success", "data": []}`, nil, "warning: it can be read, but no run has pushed a success to this group"},
			{`{}`, nil, "failed: http://in-process/api/v1/metrics did not answer as a Pushgateway does: no success status"},
		} {
			gateway := metrics.Gateway{URL: "http://in-process", Job: "j", Timeout: time.Minute, Transport: transport.Config{Transport: c.reply}}
			pusher, err := metrics.NewPusher(gateway)
			require.NoError(t, err)
			d := &doctor{Options: Options{Pusher: pusher}, workloads: c.workloads}

			check := d.pushgateway(t.Context())

			assert.Equal(t, c.want, string(check.Status)+": "+check.Detail)
		}
	})
}

func TestAWorkloadThatPushesPromptsForThePushgateway(t *testing.T) {
	onHealthyCluster(t, func(c *cluster) {
		c.run.Pushes = true
		c.expect("Pushgateway", Check{
			Status: Skipped,
			Detail: "the workload pushes metrics, but --pushgateway-url is not set here",
			Cure:   "set it to an address that you can reach, as through kubectl port-forward",
		})
	})
}
