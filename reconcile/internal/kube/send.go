package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

const (
	// requestTimeout leaves room for three admission webhooks.
	requestTimeout = 3 * webhookTimeout
	// webhookTimeout is Kubernetes' default, and that of our policies.
	webhookTimeout = 10 * time.Second
	// writeGrace lets a write that is in flight when the run stops tell what happened.
	writeGrace = 2 * time.Second
)

var errNoAnswer = errors.New("the request timed out")

// send makes one attempt, which may outlive ctx by the grace.
func (c *Client) send(ctx context.Context, grace time.Duration, request *rest.Request, into runtime.Object) error {
	if ctx.Err() != nil {
		return Stopped(ctx, nil)
	}
	sent := time.Now()
	timeout := cmp.Or(c.timeout, requestTimeout)
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	stopWaiting := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	defer stopWaiting()

	result := request.Do(limited)
	waited := time.Since(sent)
	body, err := result.Raw()
	undecoded, wantsBody := into.(*runtime.Unknown)
	cutOff := err != nil && limited.Err() != nil
	switch {
	case cutOff && waited >= min(timeout, webhookTimeout):
		// A request that had been hanging has timed out, even if the end of the run cut it off.
		return fmt.Errorf("%w after %s", errNoAnswer, waited.Round(time.Second))
	case errors.Is(err, context.Canceled):
		return context.Cause(ctx)
	case err != nil:
		// The raw error has the Retry-After header, and the decoded one the reply's Status.
		delay := max(RetryAfter(err), RetryAfter(result.Error()))
		return delayedError{error: result.Error(), delay: delay}
	case into == nil:
		return result.Error()
	case wantsBody:
		undecoded.Raw = body
		return nil
	default:
		return withoutOverflow(result.Into(into))
	}
}
