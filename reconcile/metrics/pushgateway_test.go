package metrics

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/transport"
)

// pushgateway is a fake that holds the one group {job="j"}. It is reached in
// process, so tests can run on synctest's clock.
type pushgateway struct {
	families map[string]*dto.MetricFamily
	requests []*http.Request
	// statuses are the answers to the next requests, where 200 lets one through.
	statuses []int
	// hangs is whether no request is answered.
	hangs bool
}

func newPushgateway() *pushgateway { return &pushgateway{families: map[string]*dto.MetricFamily{}} }

func (g *pushgateway) settings() Gateway {
	return Gateway{URL: "http://in-process", Job: "j", Timeout: 10 * time.Second, Transport: transport.Config{Transport: g}}
}

// pusher returns that of a new process.
func (g *pushgateway) pusher(t *testing.T) *Pusher {
	t.Helper()
	pusher, err := NewPusher(g.settings())
	require.NoError(t, err)
	return pusher
}

func (g *pushgateway) RoundTrip(r *http.Request) (*http.Response, error) {
	g.requests = append(g.requests, r)
	if g.hangs {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	reply := httptest.NewRecorder()
	status := http.StatusOK
	if len(g.statuses) > 0 {
		status = g.statuses[0]
		g.statuses = g.statuses[1:]
	}
	var err error
	switch {
	case status != http.StatusOK:
		reply.Header().Set("Location", "/login")
		reply.WriteHeader(status)
	case r.Method == http.MethodGet:
		err = g.list(reply)
	default:
		err = g.store(r)
	}
	return reply.Result(), err
}

func (g *pushgateway) list(w io.Writer) error {
	members := []string{`"labels": {"job": "j"}`, `"last_push_successful": true`}
	for name, family := range g.families {
		var series []map[string]string
		for _, metric := range family.GetMetric() {
			series = append(series, map[string]string{"value": fmt.Sprint(valueOf(metric))})
		}
		text, err := json.Marshal(series)
		if err != nil {
			return err
		}
		members = append(members, fmt.Sprintf(`%q: {"metrics": %s}`, name, text))
	}
	_, err := fmt.Fprintf(w, `{"status": "success", "data": [{%s}]}`, strings.Join(members, ","))
	return err
}

// store replaces the whole group for a PUT, and only the named metrics for a POST.
func (g *pushgateway) store(r *http.Request) error {
	if r.Method == http.MethodPut {
		clear(g.families)
	}
	decoder := expfmt.NewDecoder(r.Body, expfmt.ResponseFormat(r.Header))
	for {
		family := &dto.MetricFamily{}
		err := decoder.Decode(family)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		g.families[family.GetName()] = family
	}
}

// methods returns those of the requests since the last call.
func (g *pushgateway) methods() string {
	var methods []string
	for _, r := range g.requests {
		methods = append(methods, r.Method)
	}
	g.requests = nil
	return strings.Join(methods, " ")
}

// values names each series without "reconciliation_", and with its label values after it.
func (g *pushgateway) values() map[string]float64 {
	values := map[string]float64{}
	for family := range maps.Values(g.families) {
		for _, metric := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "reconciliation_")
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			values[name] = valueOf(metric)
		}
	}
	return values
}

func valueOf(metric *dto.Metric) float64 {
	return metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
}
