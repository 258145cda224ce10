package kube

import (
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
func send(ctx context.Context, grace time.Duration, request *rest.Request, into runtime.Object) error {
	if ctx.Err() != nil {
		return Stopped(ctx, nil)
	}
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()

	sent := time.Now()
	result := request.Do(limited)
	body, raw := result.Raw()
	undecoded, wantsBody := into.(*runtime.Unknown)
	switch waited := time.Since(sent); {
	// Being cut off must not hide a request that had been hanging.
	case raw != nil && limited.Err() != nil && waited > webhookTimeout:
		return fmt.Errorf("%w after %s", errNoAnswer, waited.Round(time.Second))
	case errors.Is(raw, context.Canceled):
		return context.Cause(ctx)
	case raw != nil:
		return delayedError{result.Error(), max(RetryAfter(raw), RetryAfter(result.Error()))}
	case into == nil:
		return result.Error()
	case wantsBody:
		undecoded.Raw = body
		return nil
	default:
		return withoutOverflow(result.Into(into))
	}
}
