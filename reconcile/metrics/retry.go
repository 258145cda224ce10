package metrics

import (
	"context"
	"regexp"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	maxRetries = 3
	firstDelay = 200 * time.Millisecond
)

// lastingStatus matches the error for a status that a retry would not change. The push
// library reports a status only as text.
var lastingStatus = regexp.MustCompile(`^unexpected status code (3..|40[^8]|41.) `)

// retry returns the error of the last attempt. A push has two steps, a read and a
// write, so each gets half of the timeout.
func (p *Pusher) retry(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, p.gateway.Timeout/2)
	defer cancel()
	var last error
	attempt := func() error {
		last = step(ctx)
		if last != nil && lastingStatus.MatchString(last.Error()) {
			return backoff.Permanent(last)
		}
		return last
	}
	delays := backoff.NewExponentialBackOff(backoff.WithInitialInterval(firstDelay))
	limited := backoff.WithContext(backoff.WithMaxRetries(delays, maxRetries), ctx)
	// When time runs out, Retry returns the context's error, which says less than the last attempt's.
	_ = backoff.Retry(attempt, limited)
	return last
}
