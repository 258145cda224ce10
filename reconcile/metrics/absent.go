package metrics

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// absentGauges returns the names of the gauges that a report can lack, and this one does.
func absentGauges(gauges prometheus.Gatherer) ([]string, error) {
	names := []string{danglingName, ambiguousName, outcomesName, problemName}
	for _, metric := range routeMetrics {
		names = append(names, routePrefix+metric.name)
	}
	families, err := gauges.Gather()
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(families, func(f *dto.MetricFamily) bool { return f.GetName() == name })
	}), err
}

// emptier adds a gauge with no series to each request, for each name. A POST replaces only
// the metrics that it names, so their old series would otherwise stay. It has to work on the
// request, because the push library drops a metric that has no series.
type emptier struct {
	next  push.HTTPDoer
	names []string
}

func (e emptier) Do(request *http.Request) (*http.Response, error) {
	var body bytes.Buffer
	if _, err := body.ReadFrom(request.Body); err != nil {
		return nil, err
	}
	encoder := expfmt.NewEncoder(&body, expfmt.NewFormat(expfmt.TypeProtoDelim))
	for _, name := range e.names {
		if err := encoder.Encode(&dto.MetricFamily{Name: &name, Type: dto.MetricType_GAUGE.Enum()}); err != nil {
			return nil, err
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body.Bytes())), nil }
	request.Body = io.NopCloser(bytes.NewReader(body.Bytes()))
	request.ContentLength = int64(body.Len())
	return e.next.Do(request)
}
