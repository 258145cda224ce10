package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/prometheus/client_golang/prometheus/push"
	"k8s.io/client-go/transport"

	"github.com/myorg/ingress-reconciler/reconcile/report"
)

// Gateway says where metrics go.
type Gateway struct {
	URL string
	Job string
	// Labels and Scope complete the grouping key. Scope is empty for a run over
	// the whole cluster.
	Labels map[string]string
	Scope  string
	// Transport holds the TLS settings and credentials.
	Transport transport.Config
	// Timeout bounds one Push.
	Timeout time.Duration
}

// Pusher pushes reports to a Pushgateway. It is not safe for concurrent use.
type Pusher struct {
	gateway Gateway
	group   map[string]string
	client  *http.Client
	// uncounted holds the reports that the Pushgateway's counters lack, and countedAt
	// when those were last written, or when the process began to push.
	uncounted history
	countedAt time.Time
	// since is when the run before this process began. It is zero until the group has been read.
	since time.Time
}

var labelName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)

// NewPusher checks the settings. Its errors never repeat the URL, which may
// hold a password.
func NewPusher(gateway Gateway) (*Pusher, error) {
	address, err := url.Parse(gateway.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" || address.RawQuery+address.Fragment != "" {
		return nil, errors.New("the Pushgateway URL must look like http://host:9091")
	}
	if address.User != nil {
		gateway.Transport.Username = address.User.Username()
		gateway.Transport.Password, _ = address.User.Password()
		address.User = nil
	}
	gateway.URL = strings.TrimRight(address.String(), "/")

	group := map[string]string{"job": gateway.Job}
	for name, value := range gateway.Labels {
		if !labelName.MatchString(name) || name == "job" || name == "scope" || name == "outcome" || slices.Contains(routeLabels, name) {
			return nil, fmt.Errorf("%q cannot be a push label: it is reserved, or not a Prometheus label name", name)
		}
		group[name] = value
	}
	if gateway.Scope != "" {
		group["scope"] = gateway.Scope
	}
	for name, value := range group {
		// These would vanish from the URL's path, and change the group.
		if strings.Trim(value, ".") == "" {
			return nil, fmt.Errorf("push label %s needs a value", name)
		}
	}
	roundTripper, err := transport.New(&gateway.Transport)
	if err != nil {
		return nil, fmt.Errorf("set up the Pushgateway client: %w", err)
	}
	return &Pusher{gateway: gateway, group: group, client: &http.Client{
		Transport: roundTripper,
		// A redirect can turn the PUT into a GET that succeeds, and takes the credentials along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// countInterval is how often a watch adds to the counters before it ends. It is longer
// than two Jobs overlap, so they never do that at the same time.
const countInterval = time.Minute

// Push replaces the group's metrics by those of a run's last report. A Pushgateway does
// not add up, so it reads the counters, which another run may have raised, and adds to them.
func (p *Pusher) Push(ctx context.Context, results report.Report) error {
	p.uncounted = p.uncounted.plus(historyOf(results))
	p.countedAt = time.Now()
	stored, err := p.read(ctx, results)
	if err != nil {
		results.Err = fmt.Errorf("read the last values from the Pushgateway: %w", err)
		_ = p.postGauges(ctx, results)
		return results.Err
	}
	totals := stored.plus(p.uncounted)
	if err := p.retry(ctx, p.pusher().Gatherer(gather(results, &totals, p.since)).PushContext); err != nil {
		return fmt.Errorf("push to the Pushgateway: %w", err)
	}
	p.uncounted = history{}
	return nil
}

// Update is Push for a report of a watch that goes on. Most calls leave the counters
// for later: the only way to read a group is to download them all.
func (p *Pusher) Update(ctx context.Context, results report.Report) error {
	p.countedAt = cmp.Or(p.countedAt, time.Now())
	if time.Since(p.countedAt) >= countInterval {
		return p.Push(ctx, results)
	}
	p.uncounted = p.uncounted.plus(historyOf(results))
	if p.since.IsZero() {
		if _, err := p.read(ctx, results); err != nil {
			results.Err = fmt.Errorf("read the last values from the Pushgateway: %w", err)
			return errors.Join(results.Err, p.postGauges(ctx, results))
		}
	}
	return p.postGauges(ctx, results)
}

// postGauges leaves the counters as they are.
func (p *Pusher) postGauges(ctx context.Context, results report.Report) error {
	gauges := withEmptyGauges(gather(results, nil, cmp.Or(p.since, results.Ended.Add(-results.Duration))))
	if err := p.retry(ctx, p.pusher().Gatherer(gauges).AddContext); err != nil {
		return fmt.Errorf("push to the Pushgateway: %w", err)
	}
	return nil
}

func (p *Pusher) pusher() *push.Pusher {
	pusher := push.New(p.gateway.URL, p.gateway.Job).Client(pathFixer{p.client})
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
		p.since = results.Ended.Add(-results.Duration)
		if last[lastRunName] > 0 {
			p.since = time.UnixMilli(int64((last[lastRunName] - last[durationName]) * 1000))
		}
	}
	return history{last[passesName], last[errorsName], last[lastSuccessName]}, nil
}

// LastSuccess returns when a run of the group last succeeded, or the zero time.
func (p *Pusher) LastSuccess(ctx context.Context) (time.Time, error) {
	last, err := p.lastValues(ctx)
	if last[lastSuccessName] == 0 {
		return time.Time{}, err
	}
	return time.UnixMilli(int64(last[lastSuccessName] * 1000)), nil
}

func (p *Pusher) lastValues(ctx context.Context) (last map[string]float64, err error) {
	err = p.retry(ctx, func(ctx context.Context) (err error) {
		last, err = readGroup(ctx, p.client, p.gateway.URL, p.group)
		return err
	})
	return last, err
}

// pathFixer corrects the push library's escaping. It writes a space in a label as
// "+", which in a path stays a plus sign and so names another group.
type pathFixer struct{ *http.Client }

func (c pathFixer) Do(request *http.Request) (_ *http.Response, err error) {
	request.URL.RawPath = strings.ReplaceAll(request.URL.EscapedPath(), "+", "%20")
	if request.URL.Path, err = url.PathUnescape(request.URL.RawPath); err != nil {
		return nil, err
	}
	return c.Client.Do(request)
}

// The push library reports a status only as text.
var lastingStatus = regexp.MustCompile(`^unexpected status code (3..|40[^8]|41.) `)

// retry gives each of a push's two steps half of the time.
func (p *Pusher) retry(ctx context.Context, step func(context.Context) error) (last error) {
	ctx, cancel := context.WithTimeout(ctx, p.gateway.Timeout/2)
	defer cancel()
	delays := backoff.WithMaxRetries(backoff.NewExponentialBackOff(backoff.WithInitialInterval(200*time.Millisecond)), 3)
	_ = backoff.Retry(func() error {
		if last = step(ctx); last != nil && lastingStatus.MatchString(last.Error()) {
			return backoff.Permanent(last)
		}
		return last
	}, backoff.WithContext(delays, ctx))
	return last
}
