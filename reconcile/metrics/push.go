package metrics

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/push"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// Pusher pushes reports to a Pushgateway. It is not safe for concurrent use. A nil Pusher pushes nothing.
type Pusher struct {
	gateway Gateway
	group   map[string]string
	client  *http.Client
	// uncounted holds the reports that the Pushgateway's counters lack.
	uncounted history
	// countedAt is when Push was last called or, before that, Update first.
	countedAt time.Time
	// since is when the run before this process began. It is zero until the group has been read.
	since time.Time
}

// NewPusher checks the settings. Its errors never repeat the URL, which may
// hold a password.
func NewPusher(gateway Gateway) (*Pusher, error) {
	gateway, err := gateway.normalized()
	if err != nil {
		return nil, err
	}
	group, err := gateway.groupingKey()
	if err != nil {
		return nil, err
	}
	client, err := gateway.httpClient()
	if err != nil {
		return nil, err
	}
	return &Pusher{gateway: gateway, group: group, client: client}, nil
}

// countInterval is how often a watch adds to the counters while it goes on. It is longer
// than the overlap of two Jobs, so the two never add at the same time.
const countInterval = time.Minute

// Push replaces the group's metrics by those of a run's last report. A Pushgateway does
// not add up, so it reads the counters, which another run may have raised, and adds to them.
func (p *Pusher) Push(ctx context.Context, results report.Report) error {
	if p == nil {
		return nil
	}
	p.uncounted = p.uncounted.plus(historyOf(results))
	p.countedAt = time.Now()
	stored, err := p.read(ctx, results)
	if err != nil {
		return p.postFailure(ctx, results, err)
	}
	totals := stored.plus(p.uncounted)
	request := p.request(gather(results, &totals, p.since))
	if err := p.retry(ctx, request.PushContext); err != nil {
		return fmt.Errorf("push to the Pushgateway: %w", err)
	}
	p.uncounted = history{}
	return nil
}

// Update is Push for a report of a watch that goes on. Most calls leave the counters
// for later: the only way to read a group is to download them all.
func (p *Pusher) Update(ctx context.Context, results report.Report) error {
	if p == nil {
		return nil
	}
	p.countedAt = cmp.Or(p.countedAt, time.Now())
	if time.Since(p.countedAt) >= countInterval {
		return p.Push(ctx, results)
	}
	p.uncounted = p.uncounted.plus(historyOf(results))
	if p.since.IsZero() {
		if _, err := p.read(ctx, results); err != nil {
			return p.postFailure(ctx, results, err)
		}
	}
	return p.postGauges(ctx, results)
}

// postFailure is for a group that could not be read. The gauges can still show that the run failed.
func (p *Pusher) postFailure(ctx context.Context, results report.Report, readErr error) error {
	results.Err = fmt.Errorf("read the last values from the Pushgateway: %w", readErr)
	_ = p.postGauges(ctx, results) // The read's error is the one to report.
	return results.Err
}

// postGauges replaces the gauges, and leaves the counters as they are.
func (p *Pusher) postGauges(ctx context.Context, results report.Report) error {
	since := cmp.Or(p.since, began(results))
	gauges := gather(results, nil, since)
	absent, err := absentGauges(gauges)
	if err != nil {
		return fmt.Errorf("gather the metrics: %w", err)
	}
	request := p.request(gauges).Client(emptier{next: pathFixer{Client: p.client}, names: absent})
	if err := p.retry(ctx, request.AddContext); err != nil {
		return fmt.Errorf("push to the Pushgateway: %w", err)
	}
	return nil
}

// request prepares a write of the metrics to the group.
func (p *Pusher) request(metrics prometheus.Gatherer) *push.Pusher {
	pusher := push.New(p.gateway.URL, p.gateway.Job).Client(pathFixer{Client: p.client}).Gatherer(metrics)
	for name, value := range p.group {
		if name != "job" {
			pusher.Grouping(name, value)
		}
	}
	return pusher
}

// read returns what the group holds. The first time, it notes when the run before began.
func (p *Pusher) read(ctx context.Context, results report.Report) (history, error) {
	last, err := p.lastValues(ctx)
	if err != nil {
		return history{}, err
	}
	if p.since.IsZero() {
		p.since = began(results)
		if last[lastRunName] > 0 {
			p.since = fromUnixSeconds(last[lastRunName] - last[durationName])
		}
	}
	return history{passes: last[passesName], errors: last[errorsName], lastSuccess: last[lastSuccessName]}, nil
}

// LastSuccess returns when a run of the group last succeeded, or the zero time.
func (p *Pusher) LastSuccess(ctx context.Context) (time.Time, error) {
	last, err := p.lastValues(ctx)
	if last[lastSuccessName] == 0 {
		return time.Time{}, err
	}
	return fromUnixSeconds(last[lastSuccessName]), nil
}

func (p *Pusher) lastValues(ctx context.Context) (last map[string]float64, err error) {
	err = p.retry(ctx, func(ctx context.Context) (err error) {
		last, err = readGroup(ctx, p.client, p.gateway.URL, p.group)
		return err
	})
	return last, err
}
